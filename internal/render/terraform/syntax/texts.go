package syntax

import (
	"bytes"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// longText is the number of pieces from which a text is worth joining beforehand.
const longText = 200

// text is a string, a heredoc or a template file. Its parts are places in the tokens.
type text struct {
	// indented is set for <<-, which removes the indentation that all lines share.
	indented bool
	pieces   []int
}

// joinTexts rewrites each text that has more than long pieces, keeping its value and its lines.
// The lexer cuts a text at each newline, $ and %, and the parser joins the pieces in quadratic time.
func joinTexts(src []byte, tokens hclsyntax.Tokens, long int) []byte {
	edits := map[int]string{}
	open := []text{{}}
	finish := func() {
		if t := open[len(open)-1]; len(t.pieces) > long {
			t.join(tokens, edits)
		}
		open = open[:len(open)-1]
	}
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc:
			open = append(open, text{indented: bytes.HasPrefix(token.Bytes, []byte("<<-"))})
		case hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc:
			finish()
		case hclsyntax.TokenStringLit, hclsyntax.TokenQuotedLit:
			open[len(open)-1].pieces = append(open[len(open)-1].pieces, i)
		}
	}
	for len(open) > 0 {
		finish()
	}
	if len(edits) == 0 {
		return src
	}
	var out []byte
	copied := 0
	for i, token := range tokens {
		if edit, ok := edits[i]; ok {
			out = append(append(out, src[copied:token.Range.Start.Byte]...), edit...)
			copied = token.Range.End.Byte
		}
	}
	return append(out, src[copied:]...)
}

var (
	// hideSigns spells $ and % so that the lexer does not cut a quoted string at them.
	hideSigns = strings.NewReplacer("$${", `\u0024{`, "%%{", `\u0025{`, "$", `\u0024`, "%", `\u0025`)
	quote     = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
)

// join makes one piece of each run of pieces. In a heredoc or a file, that is
// an interpolated string, and a comment that keeps the later lines in their place.
func (t text) join(tokens hclsyntax.Tokens, edits map[int]string) {
	if tokens[t.pieces[0]].Type == hclsyntax.TokenQuotedLit {
		for _, at := range t.pieces {
			edits[at] = hideSigns.Replace(string(tokens[at].Bytes))
		}
		return
	}
	var run strings.Builder
	lines := 0
	for i, value := range t.values(tokens) {
		at := t.pieces[i]
		run.WriteString(hideSigns.Replace(quote.Replace(value)))
		lines += bytes.Count(tokens[at].Bytes, []byte("\n"))
		end := "}"
		switch tokens[at+1].Type {
		case hclsyntax.TokenStringLit:
			edits[at] = ""
			continue
		case hclsyntax.TokenCHeredoc:
			// The marker must start a line. "~" takes the newline before it out of the value.
			end, lines = "~}\n", lines-1
		}
		edits[at] = `${"` + run.String() + `"/*` + strings.Repeat("\n", lines) + "*/" + end
		run.Reset()
		lines = 0
	}
}

// values returns the pieces less the spaces that "~" and "<<-" remove.
func (t text) values(tokens hclsyntax.Tokens) []string {
	values := make([]string, len(t.pieces))
	var starts []int
	shared := math.MaxInt
	if first := t.pieces[0]; !t.indented || tokens[first-1].Type != hclsyntax.TokenOHeredoc {
		shared = 0
	}
	startsLine := shared > 0
	for i, at := range t.pieces {
		value, next := string(tokens[at].Bytes), tokens[at+1]
		opens := next.Type == hclsyntax.TokenTemplateInterp || next.Type == hclsyntax.TokenTemplateControl
		if at > 0 && tokens[at-1].Type == hclsyntax.TokenTemplateSeqEnd && tokens[at-1].Bytes[0] == '~' {
			value = strings.TrimLeftFunc(value, unicode.IsSpace)
		}
		if opens && bytes.HasSuffix(next.Bytes, []byte("~")) {
			value = strings.TrimRightFunc(value, unicode.IsSpace)
		}
		endsLine := strings.HasSuffix(value, "\n")
		if rest := strings.TrimLeftFunc(value, unicode.IsSpace); startsLine && (rest != "" || !endsLine) {
			starts, shared = append(starts, i), min(shared, utf8.RuneCountInString(value[:len(value)-len(rest)]))
		}
		if endsLine && opens {
			shared = 0
		}
		values[i], startsLine = value, endsLine
	}
	for _, i := range starts {
		for range shared {
			_, size := utf8.DecodeRuneInString(values[i])
			values[i] = values[i][size:]
		}
	}
	return values
}
