package syntax

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// shapes nest n levels deep, each in its own way.
var shapes = map[string]func(n int) string{
	"lists":   func(n int) string { return "a = " + strings.Repeat("[", n) + strings.Repeat("]", n) },
	"parens":  func(n int) string { return "a = " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) },
	"objects": func(n int) string { return "a = " + strings.Repeat("{a=", n) + "1" + strings.Repeat("}", n) },
	"blocks":  func(n int) string { return strings.Repeat("b {\n", n) + strings.Repeat("}\n", n) },
	"strings": func(n int) string { return "a = " + strings.Repeat(`"${`, n) + "1" + strings.Repeat(`}"`, n) },
	"choices": func(n int) string { return "a = " + strings.Repeat("x ? 1 : ", n) + "2" },
	"signs":   func(n int) string { return "a = " + strings.Repeat("!", n+1) + "x" },
	"choices over lines": func(n int) string {
		return "a = {for k in x : k => " + strings.Repeat("x ? 1 : # why\n", n-1) + "2}"
	},
	"directives": func(n int) string {
		return `a = "` + strings.Repeat("%{if x}", n-1) + strings.Repeat("%{endif}", n-1) + `"`
	},
}

func TestNestingLimit(t *testing.T) {
	for name, shape := range shapes {
		if _, err := Parse([]byte(shape(MaxNesting))); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		for _, n := range []int{MaxNesting + 1, 50_000} {
			if _, err := Parse([]byte(shape(n))); err == nil || !strings.Contains(err.Msg, "limit of 256") {
				t.Errorf("%s at %d: got %v", name, n, err)
			}
		}
	}
}

func TestBreadthIsNotDepth(t *testing.T) {
	src := "a = [" + strings.Repeat("x ? -1 : [2],", 11_000) + "]\nb = {\n" + strings.Repeat("k = x ? 1 : 2 # why\n", 11_000) + "}\n" +
		`c = "` + strings.Repeat("([{", 1000) + `"`
	if _, err := Parse([]byte(src)); err != nil {
		t.Error(err)
	}
	if _, err := Parse([]byte("a = 1" + strings.Repeat("+1", 20_000))); err == nil || !strings.Contains(err.Msg, "10,000") {
		t.Errorf("a chain of operators: got %v", err)
	}
}

func TestCuttingKeepsTheText(t *testing.T) {
	lines := []string{"    plain", "", "  ", "      cost $", "    100%", "    $${not} %%{this}", "    é\r", `    ${~ "x" ~}  `}
	var body strings.Builder
	for i := range 6000 {
		line := lines[i%(len(lines)-1)]
		if i%67 == 66 && i > 2000 {
			line = lines[len(lines)-1]
		}
		body.WriteString(line + "\n")
	}
	src := []byte("a = <<-EOT\n" + body.String() + "    EOT\nb = 1\n")
	got, err := Parse(src)
	if err != nil {
		t.Fatal(err)
	}
	plain, _ := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
	want := plain.Body.(*hclsyntax.Body).Attributes
	gotText, _ := got.Body.Attributes["a"].Expr.Value(nil)
	wantText, _ := want["a"].Expr.Value(nil)
	if gotText.AsString() != wantText.AsString() || got.Body.Attributes["b"].SrcRange.Start.Line != want["b"].SrcRange.Start.Line {
		t.Error("cutting changed the text or the lines")
	}
	if parts := func(a *hclsyntax.Attribute) int { return len(a.Expr.(*hclsyntax.TemplateExpr).Parts) }; parts(got.Body.Attributes["a"]) <= parts(want["a"]) {
		t.Error("the text was not cut")
	}
}

func TestErrorsHaveALineAndNoValue(t *testing.T) {
	for src, line := range map[string]int{
		"a = 1\nb = \n":                    2,
		"a = 1\n\nblock {\n":               3,
		"a = \"hunter2\nb = 1\n":           1,
		"a = 1\nb = \"x\" hunter2\n":       2,
		"a = 1\nb = \"%{hunter2}\"\n":      2,
		"a = 1\nb = [1 hunter2]\n":         2,
		"a = 1\nb = { x = 1 y hunter2 }\n": 2,
	} {
		if _, err := Parse([]byte(src)); err == nil || err.Line != line || strings.Contains(err.Msg, "hunter2") {
			t.Errorf("%q: got %v, want line %d", src, err, line)
		}
	}
}

func TestEncrypted(t *testing.T) {
	for text, want := range map[string]bool{
		"\x00GITCRYPT\x00abc":                            true,
		`{"data": "ENC[AES256_GCM,data:x]", "sops": {}}`: true,
		"a: ENC[AES256_GCM,data:x]\nsops:\n  mac: x\n":   true,
		"# values look like ENC[AES256_GCM,...]\na = 1":  false,
	} {
		if got := Encrypted([]byte(text)); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, shape := range shapes {
		f.Add(shape(3))
	}
	f.Add("a = <<X\n${file(\"b\")}\nX\n")
	f.Add(")]}/*")
	f.Fuzz(func(t *testing.T, src string) {
		tokens, err := checkNesting([]byte(src), hclsyntax.LexConfig)
		if err == nil {
			_, _ = cutTexts([]byte(src), tokens)
		}
		if file, err := Parse([]byte(src)); (file == nil) == (err == nil) || err != nil && (err.Line < 1 || err.Msg == "") {
			t.Errorf("got %v and %v", file, err)
		}
	})
}

func BenchmarkLongHeredoc(b *testing.B) {
	src := fmt.Appendf(nil, "a = <<X\n%sX\n", strings.Repeat("a line of a long dashboard\n", 50_000))
	for b.Loop() {
		if _, err := Parse(src); err != nil {
			b.Fatal(err)
		}
	}
}
