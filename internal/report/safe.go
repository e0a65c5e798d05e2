package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe makes text from the input fit for one line of a terminal or a CI log.
// Control characters, and what a CI runner would take for a command, become escapes.
func Safe(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if isControl(r) || r == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	line := logCommands.Replace(b.String())
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		return strings.Replace(line, ":", `\x3a`, 1)
	}
	return line
}

// SafeLines is Safe for text whose line breaks and tabs are kept.
func SafeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Safe(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// GitHub's and Azure's runners obey these anywhere in a line.
var (
	logCommands       = strings.NewReplacer("##[", `#\x23[`, "##vso[", `#\x23vso[`)
	quotedLogCommands = strings.NewReplacer("##[", `#\u0023[`, "##vso[", `#\u0023vso[`)
)

// isControl includes the characters that reorder or break a line, and those that XML forbids.
func isControl(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xfffe || r == 0xffff
}

// WriteJSON prints value as indented JSON that is safe on a terminal and in a CI log.
func WriteJSON(w io.Writer, value any) error {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return writeEscaped(w, plain.String())
}

// writeEscaped is for JSON or YAML in which all that is unsafe stands between double quotes.
func writeEscaped(w io.Writer, text string) error {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if r != '\n' && r != '\t' && isControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	_, err := quotedLogCommands.WriteString(w, out.String())
	return err
}
