// Package schema ships the CUE that the binary evaluates: the shapes of a rule,
// the config and the report, and one package for each pack of rules.
package schema

import "embed"

// Module is the import path of the CUE in this folder.
const Module = "github.com/clustervet/clustervet/schema"

// FS holds the CUE files under the names that they have here.
//
//go:embed *.cue */*.cue
var FS embed.FS
