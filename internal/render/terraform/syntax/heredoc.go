package syntax

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	// cutEvery is how many pieces of text the parser is left to join.
	cutEvery = 64
	// maxPieces bounds a text that has no line at which it can be cut.
	maxPieces = 20_000
)

// cutTexts puts an empty interpolation at the end of some lines of each long heredoc or
// template. The parser joins the lines between two interpolations in quadratic time.
func cutTexts(src []byte, tokens hclsyntax.Tokens) ([]byte, *Error) {
	var out []byte
	copied, pieces := 0, 0
	for i, token := range tokens {
		if token.Type != hclsyntax.TokenStringLit && token.Type != hclsyntax.TokenQuotedLit {
			pieces = 0
			continue
		}
		if pieces++; pieces > maxPieces {
			return nil, &Error{token.Range.Start.Line, "a text has more blank lines or $ and % signs in a row than the limit of 20,000"}
		}
		// A blank line does not count for indentation, a last one may be trimmed by "~", and "$${" is an escape.
		line := bytes.TrimRight(token.Bytes, "\r\n")
		if pieces < cutEvery || len(line) == len(token.Bytes) || len(bytes.TrimSpace(line)) == 0 ||
			tokens[i+1].Type != hclsyntax.TokenStringLit || bytes.ContainsAny(line[len(line)-1:], "$%") {
			continue
		}
		end := token.Range.Start.Byte + len(line)
		out = append(append(out, src[copied:end]...), `${""}`...)
		copied, pieces = end, 0
	}
	if out == nil {
		return src, nil
	}
	return append(out, src[copied:]...), nil
}
