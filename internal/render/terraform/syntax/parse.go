// Package syntax parses HCL that nobody vouches for: the library's parser
// recurses without a limit, so nesting is measured before it can do harm.
package syntax

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Error is why a text cannot be parsed. It quotes no value.
type Error struct {
	Line int
	Msg  string
	// Limit is set if the text may be valid, but is past a limit.
	Limit bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Msg) }

// File is a parsed configuration file.
type File struct {
	Body *hclsyntax.Body
	// Reads are the paths given to file, templatefile and the like, anywhere in it.
	Reads []hclsyntax.Expression
}

type lexer func(src []byte, filename string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// Parse reads a file in HCL's native syntax.
func Parse(src []byte) (*File, *Error) {
	node, reads, err := parse(src, hclsyntax.LexConfig, func(src []byte) (hclsyntax.Node, hcl.Diagnostics) {
		file, diags := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
		return file.Body.(*hclsyntax.Body), diags
	})
	if err != nil {
		return nil, err
	}
	return &File{Body: node.(*hclsyntax.Body), Reads: reads}, nil
}

// Template reads the text of a template file.
func Template(src []byte) (hclsyntax.Expression, *Error) {
	node, _, err := parse(src, hclsyntax.LexTemplate, func(src []byte) (hclsyntax.Node, hcl.Diagnostics) {
		return hclsyntax.ParseTemplate(src, "", hcl.InitialPos)
	})
	if err != nil {
		return nil, err
	}
	return node.(hclsyntax.Expression), nil
}

func parse(src []byte, lex lexer, run func(src []byte) (hclsyntax.Node, hcl.Diagnostics)) (node hclsyntax.Node, reads []hclsyntax.Expression, err *Error) {
	defer func() {
		if recover() != nil {
			node, reads, err = nil, nil, &Error{Line: 1, Msg: "the HCL parser failed on it"}
		}
	}()
	// Lexing is half the cost of parsing. A short text with too few brackets and operators to
	// endanger the stack is lexed a second time only if its tree turns out to be deep.
	harmless := len(src) <= firstLook/2 && punctuation(src) <= maxChain
	if !harmless {
		tokens, err := checkNesting(src, lex)
		if err != nil {
			return nil, nil, err
		}
		src = joinTexts(src, tokens, longText)
	}
	node, diags := run(src)
	var seen survey
	if !diags.HasErrors() {
		_ = hclsyntax.Walk(node, &seen) // a survey reports nothing
	}
	if harmless && (diags.HasErrors() || seen.deepest > MaxNesting) {
		if _, err := checkNesting(src, lex); err != nil {
			return nil, nil, err
		}
	}
	if diags.HasErrors() {
		return nil, nil, describe(src, diags)
	}
	return node, seen.reads, nil
}

// sourceRange is how a diagnostic names another place in a file that has no name.
var sourceRange = regexp.MustCompile(`\B:(\d+),\d+-[\d,]*\d`)

var spacedHeredoc = regexp.MustCompile(`^<<-?\w+[ \t]`)

func describe(src []byte, diags hcl.Diagnostics) *Error {
	first := diags[0]
	line := 1
	if first.Subject != nil {
		line = max(1, first.Subject.Start.Line)
		if spacedHeredoc.Match(src[min(first.Subject.Start.Byte, len(src)):]) {
			return &Error{Line: line, Msg: "a space follows the marker that opens a heredoc"}
		}
	}
	msg := strings.ToLower(first.Summary[:1]) + first.Summary[1:]
	// A detail may quote the text, which may be a password; short quotes are punctuation.
	detail, _, _ := strings.Cut(first.Detail, "\n")
	detail = sourceRange.ReplaceAllString(detail, "line $1")
	for i, part := range strings.Split(detail, `"`) {
		if i%2 == 1 && len(part) > 2 {
			return &Error{Line: line, Msg: msg}
		}
	}
	if detail, _, _ = strings.Cut(detail, ". "); detail != "" {
		msg += ": " + strings.ToLower(detail[:1]) + strings.TrimSuffix(detail[1:], ".")
	}
	return &Error{Line: line, Msg: msg}
}

// survey finds the depth of a tree and the files that it names.
type survey struct {
	depth, deepest int
	reads          []hclsyntax.Expression
}

func (s *survey) Enter(node hclsyntax.Node) hcl.Diagnostics {
	s.depth++
	s.deepest = max(s.deepest, s.depth)
	if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && len(call.Args) > 0 && (call.Name == "file" || call.Name == "templatefile") {
		s.reads = append(s.reads, call.Args[0])
	}
	return nil
}

func (s *survey) Exit(hclsyntax.Node) hcl.Diagnostics {
	s.depth--
	return nil
}

// Encrypted reports whether git-crypt or SOPS wrote the file.
func Encrypted(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\x00GITCRYPT")) ||
		bytes.Contains(data, []byte("ENC[AES256_GCM,")) && sopsKey.Match(data)
}

// sopsKey is the metadata of SOPS in YAML, JSON, dotenv and INI.
var sopsKey = regexp.MustCompile(`(?m)^sops:|"sops"\s*:|^sops_mac\s*=|^\[sops\]`)
