package kyverno

import (
	"strings"
	"testing"
)

// FuzzParseKind checks that each part of a selector is a wildcard or a piece of the text.
func FuzzParseKind(f *testing.F) {
	for _, seed := range []string{"", "Pod", "Pod.status", "*/scale", "v1/Pod/exec", "apps/v1/Deployment", "a.io/v1/A.status", "a/b/c/d/e", "/./"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		k := parseKind(text)
		for _, part := range []string{k.group, k.version, k.kind, k.sub} {
			if part != "*" && !strings.Contains(text, part) || strings.Contains(part, "/") {
				t.Errorf("%q gives %+v", text, k)
			}
		}
	})
}
