package syntax

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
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

func TestJoiningKeepsTextAndLines(t *testing.T) {
	bits := []string{
		" ", "  ", "\t", "\n", "\n  ", "\n    ", "\r\n  ", "é", "word", "$", "%", "$x", "$${a}", "%%{a}", "$${~", `\\`, `\"`, "*/", "~",
		`${"x"}`, `${~ "x"}`, `${"x" ~}`, "${\n1\n}", "%{if true}a%{endif}", "%{~ for x in [1, 2] ~}\n  ${x}\n  %{ endfor ~}", "${<<-IN\n  in\n   ner\n  IN\n}",
	}
	read := func(src []byte) (string, bool) {
		file, diags := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
		if diags.HasErrors() {
			return diags.Error(), false
		}
		attrs := file.Body.(*hclsyntax.Body).Attributes
		v, _ := attrs["a"].Expr.Value(nil)
		text, _ := convert.Convert(v, cty.String)
		return fmt.Sprintf("%#v, then line %d", text, attrs["b"].SrcRange.Start.Line), true
	}
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		var body string
		for range 1 + random.IntN(10) {
			body += bits[random.IntN(len(bits))]
		}
		for _, form := range []string{"a = <<-X\n   %s\n  X\nb = 1\n", "a = <<-X\n%s\nX\nb = 1\n", "a = <<X\n%s\nX\nb = 1\n", "a = \"%s\"\nb = 1\n"} {
			src := fmt.Appendf(nil, form, body)
			want, ok := read(src)
			if !ok {
				continue
			}
			valid++
			tokens, _ := hclsyntax.LexConfig(src, "", hcl.InitialPos)
			if got, _ := read(joinTexts(src, tokens, 0)); got != want {
				t.Fatalf("%q: got %s, want %s", src, got, want)
			}
		}
	}
	if valid < 2000 {
		t.Errorf("only %d texts were valid", valid)
	}
}

func TestLongTemplate(t *testing.T) {
	expr, err := Template([]byte("\ufeff" + strings.Repeat("  \"$x\" 5% ${1}\n", 30_000)))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := expr.Value(nil); got.AsString() != strings.Repeat("  \"$x\" 5% 1\n", 30_000) {
		t.Errorf("got %.40q", got.AsString())
	}
}

func TestErrorNamesTheEarlierLine(t *testing.T) {
	if _, err := Parse([]byte("\na = 1\na = 2\n")); err == nil || !strings.HasSuffix(err.Msg, "already set at line 2") {
		t.Errorf("got %v", err)
	}
}

func TestSpaceAfterAHeredocMarker(t *testing.T) {
	if _, err := Parse([]byte("\na = <<-EOT \n  b\n  EOT\n")); err == nil || err.Line != 2 || !strings.Contains(err.Msg, "heredoc") {
		t.Errorf("got %v", err)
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
			joinTexts([]byte(src), tokens, 0)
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
