package helm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Helm's engine cannot be stopped, and bounds neither loops nor output. So calls
// to these functions of the guard are written into each template before it runs.
const (
	stepFunc  = "_step"  // opens each file, loop body and definition, with the size of its text
	printFunc = "_print" // ends each pipeline that is printed
	holdFunc  = "_hold"  // ends each pipeline that is assigned
	textFunc  = "_text"  // wraps the text given to tpl, to meter that too
	sizeFunc  = "_size"  // wraps the value given to toYaml and its like
	yamlFunc  = "_yaml"  // wraps the text given to fromYaml
)

const templateSpace = " \t\r\n"

var (
	assignment = regexp.MustCompile(`^\$[\pL\pN_]*\s*:?=`)
	meterCalls = regexp.MustCompile(`\{\{` + stepFunc + ` \d+( -)?\}\}| \| (` + printFunc + `|` + holdFunc + `)|` + textFunc + ` |(` + sizeFunc + `|` + yamlFunc + `) (\| )?`)
)

// unmeter takes the guard's calls out of a message that quotes a template.
func unmeter(message string) string { return meterCalls.ReplaceAllString(message, "") }

// block is an action that awaits its end.
type block struct {
	keyword string
	// part is the place that is kept for its step, which closes with closer.
	part   int
	closer string
	// text, content and depth are the counts at its start.
	text, content, depth int
}

// The parser recurses for each open block and each `else if`, until its stack overflows.
// A template that is past maxBlockDepth is replaced with one that fails.
const (
	maxBlockDepth = 10_000
	tooDeep       = `{{ fail "the template's blocks are nested past the limit of 10,000 levels" }}`
)

// meter returns a template that gives the same output on the same lines, and reports to the guard.
func meter(source string) string {
	if !strings.Contains(source, "{{") {
		return source
	}
	parts := []string{""}
	var open []block
	// text counts the bytes outside actions; content counts whatever is neither space nor comment.
	var text, content, depth int
	for {
		if depth > maxBlockDepth {
			return tooDeep
		}
		start := strings.Index(source, "{{")
		if start < 0 {
			break
		}
		opener, body, closer, ok := cutAction(source[start:])
		if !ok {
			break
		}
		text += start
		content += len(strings.TrimSpace(source[:start]))
		parts = append(parts, source[:start], opener)
		source = source[start+len(opener)+len(body)+len(closer):]
		if strings.HasPrefix(body, "/*") {
			parts = append(parts, body, closer)
			continue
		}
		code := strings.Trim(body, templateSpace)
		keyword := code[:wordLength(code)]
		parts = append(parts, wrapOperands(body), pipelineEnd(keyword, code), closer)
		switch keyword {
		case "if", "with", "range", "define", "block":
			open = append(open, block{keyword, len(parts), closer, text, content + 1, depth})
			parts = append(parts, "")
			depth++
		case "else":
			depth++
		case "end":
			if last := len(open) - 1; last >= 0 {
				// An empty definition must stay so, or it would replace an earlier one.
				if b := open[last]; b.keyword == "range" || b.keyword != "if" && b.keyword != "with" && content > b.content {
					parts[b.part] = stepCall(text-b.text, b.closer)
				}
				open, depth = open[:last], open[last].depth
			}
		}
		content++
	}
	parts[0] = stepCall(text+len(source), "}}")
	return strings.Join(append(parts, source), "")
}

func stepCall(size int, closer string) string {
	if closer != "}}" {
		closer = " -}}"
	}
	return "{{" + stepFunc + " " + strconv.Itoa(size) + closer
}

func pipelineEnd(keyword, code string) string {
	if code == "" || slices.Contains([]string{"if", "else", "with", "range", "define", "block", "template", "end", "break", "continue"}, keyword) {
		return ""
	}
	call := printFunc
	if code[0] == '$' && assignment.MatchString(code) {
		call = holdFunc
	}
	if strings.HasSuffix(code, "|") {
		return " " + call
	}
	return " | " + call
}

// cutAction splits the action at the start of s. Its delimiters include their trim markers.
func cutAction(s string) (opener, body, closer string, ok bool) {
	start := len("{{")
	if len(s) > 3 && s[2] == '-' && isSpace(s[3]) {
		start += 2
	}
	at := start
	if strings.HasPrefix(s[at:], "/*") {
		length := strings.Index(s[at+2:], "*/")
		if length < 0 {
			return "", "", "", false
		}
		at += length + 4
	}
	for ; at < len(s); at += tokenLength(s[at:]) {
		switch {
		case strings.HasPrefix(s[at:], "}}"):
			return s[:start], s[start:at], "}}", true
		case isSpace(s[at]) && strings.HasPrefix(s[at+1:], "-}}"):
			return s[:start], s[start:at], s[at : at+4], true
		}
	}
	return "", "", "", false
}

// wrappers guard the first operand of Helm's own functions, which can be replaced but not called.
var wrappers = map[string]string{
	"tpl": textFunc, "toYaml": sizeFunc, "mustToYaml": sizeFunc, "toYamlPretty": sizeFunc, "toToml": sizeFunc, "mustToToml": sizeFunc,
	"toJson": sizeFunc, "mustToJson": sizeFunc, "toPrettyJson": sizeFunc, "mustToPrettyJson": sizeFunc, "toRawJson": sizeFunc, "mustToRawJson": sizeFunc,
	"fromYaml": yamlFunc, "fromYamlArray": yamlFunc,
}

// wrapOperands turns `tpl TEXT DATA` into `tpl (_text TEXT) DATA`, and `X | toYaml` into `X | _size | toYaml`.
func wrapOperands(body string) string {
	var out strings.Builder
	// wrapped has the depth in parentheses of each operand that is being wrapped.
	var wrapped []int
	// pending is the wrapper of the next operand, and previous the last token that is no space.
	var pending, previous string
	depth := 0
	for body != "" {
		token := body[:tokenLength(body)]
		body = body[len(token):]
		ends := isSpace(token[0]) || token == "|" || token == ")"
		if last := len(wrapped) - 1; ends && last >= 0 && wrapped[last] == depth {
			out.WriteByte(')')
			wrapped = wrapped[:last]
		}
		if pending != "" && !ends {
			out.WriteString("(" + pending + " ")
			wrapped = append(wrapped, depth)
		}
		if !isSpace(token[0]) {
			pending = ""
			switch wrapper := wrappers[token]; {
			case wrapper != "" && wrapper != textFunc && previous == "|":
				out.WriteString(wrapper + " | ")
			case body != "" && isSpace(body[0]):
				pending = wrapper
			}
			previous = token
		}
		switch token {
		case "(":
			depth++
		case ")":
			depth--
		}
		out.WriteString(token)
	}
	return out.String() + strings.Repeat(")", len(wrapped))
}

// tokenLength measures a quoted text, a word, a field or a variable; anything else is one byte.
func tokenLength(s string) int {
	switch quote := s[0]; quote {
	case '"', '\'', '`':
		for i := 1; i < len(s); i++ {
			if s[i] == quote {
				return i + 1
			}
			if s[i] == '\\' && quote != '`' {
				i++
			}
		}
		return len(s)
	case '.', '$':
		return 1 + wordLength(s[1:])
	default:
		return max(1, wordLength(s))
	}
}

func wordLength(s string) int {
	for i := range len(s) {
		if c := s[i]; c != '_' && c < 0x80 && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(s)
}

func isSpace(c byte) bool { return strings.IndexByte(templateSpace, c) >= 0 }
