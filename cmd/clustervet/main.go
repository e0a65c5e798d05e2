// Command clustervet says what a GitOps repository will silently break in its clusters.
package main

import "github.com/clustervet/clustervet/internal/cli"

func main() { cli.Main() }
