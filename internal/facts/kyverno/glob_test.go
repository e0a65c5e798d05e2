package kyverno

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		pattern, other string
		want           bool
	}{
		{"*", "", true}, {"?*", "", false}, {"?", "é", true}, {"a*b*c", "abbcbc", true}, {"Pod", "pod", false},
		{"team-*", "team-a*", true}, {"team-a*", "team-*", false}, {"a?", "a*", false}, {"a*", "a?", true}, {"ab", "a?", false},
	} {
		if got := covers(c.pattern, c.other); got != c.want {
			t.Errorf("covers(%q, %q) = %v", c.pattern, c.other, got)
		}
	}
}

// On plain text, covers agrees with a regular expression.
func FuzzCovers(f *testing.F) {
	f.Add("a*b?", "axxbé")
	f.Add("*?*", "")
	f.Add("*é", "èé")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if wild(name) || !utf8.ValidString(pattern) || !utf8.ValidString(name) {
			return
		}
		expr := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		re, err := regexp.Compile("(?s)^" + expr + "$")
		if err == nil && covers(pattern, name) != re.MatchString(name) {
			t.Errorf("covers(%q, %q) differs from %s", pattern, name, re)
		}
	})
}

func TestParseKind(t *testing.T) {
	for written, want := range map[string]kindSelector{
		"Pod":                      {"*", "*", "Pod", ""},
		"*/*":                      {"*", "*", "*", "*"},
		"*/scale":                  {"*", "*", "*", "scale"},
		"*/Pod":                    {"*", "*", "Pod", ""},
		"v2beta1/Scaler":           {"*", "v2beta1", "Scaler", ""},
		"Pod.exec":                 {"*", "*", "Pod", "exec"},
		"apps/Deployment":          {"*", "*", "apps", "Deployment"},
		"v1/Pod/exec":              {"*", "v1", "Pod", "exec"},
		"example.com/v1/Widget":    {"example.com", "v1", "Widget", ""},
		"apps/v1/Deployment.scale": {"apps", "v1", "Deployment", "scale"},
		"a/b/c/d/e":                {},
	} {
		if got := parseKind(written); got != want {
			t.Errorf("%s: %#v, want %#v", written, got, want)
		}
	}
}

// Whatever a filter says, it covers the requests that it spells out.
func FuzzParseFilters(f *testing.F) {
	f.Add("[*/*,kube-system,*] [Node/?*,*,*][Event]")
	f.Add("[[a,b,c,d]] [] [,")
	f.Fuzz(func(t *testing.T, source string) {
		for _, filter := range parseFilters(source) {
			if !strings.Contains(source, filter.text) || !filter.covers(requests{filter.kind, filter.namespace, filter.name}) {
				t.Errorf("%q gives %#v", source, filter)
			}
		}
	})
}
