package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"text/template"
	"time"
)

func TestRunawayTemplatesCostOneRelease(t *testing.T) {
	const output, nesting, steps = "input/build-failed: *limit of 100 MiB", "input/build-failed: *limit on nesting", "unchecked: *limit of 1,000,000*"
	for name, test := range map[string]struct{ template, want string }{
		"repeat":           {`{{ repeat 99999999999 "x" }}`, output},
		"indent":           {`{{ nindent 99999999999 "x" }}`, output},
		"printed in loop":  {`{{ $x := repeat 50000000 "x" }}{{ range until 9999 }}{{ $x }}{{ end }}`, output},
		"text in loop":     {`{{ range 999999 }}` + strings.Repeat("x", 1<<20) + `{{ end }}`, output},
		"doubling":         {`{{ $x := "x" }}{{ range 99 }}{{ $x = print $x $x }}{{ end }}`, output},
		"include":          {`{{ include "again" . }}`, nesting},
		"template":         {`{{ template "app/templates/probe.yaml" . }}`, nesting},
		"tpl":              {`{{ tpl .Values.again . }}`, nesting},
		"empty loop":       {`{{ range 999999999999 }}{{ end }}`, steps},
		"list":             {`{{ until 999999999999 }}`, steps},
		"value in itself":  {`{{ $d := dict }}{{ set $d "d" $d }}`, "input/build-failed: *holds itself"},
		"copy of the same": {`{{ $d := dict }}{{ $_ := set $d "d" $d | deepCopy }}`, "input/build-failed: *holds itself"},
		"value doubling":   {`{{ $x := repeat 99999 "x" }}{{ range 99 }}{{ $x = list $x $x }}{{ end }}{{ $x | toYaml }}`, output},
		"aliases":          {`{{ printf "a: &a %s\nb: [%s]" (repeat 99999 "x") (repeat 9999 "*a,") | fromYaml }}`, "input/build-failed: *limit of 16 MiB*"},
		"panic":            {`{{ div 1 0 }}`, "input/build-failed: *divide by zero"},
	} {
		t.Run(name, func(t *testing.T) {
			files := probe("{{ if .Values.again }}" + test.template + "{{ end }}a: b")
			files["templates/_helpers.tpl"] = `{{ define "again" }}{{ include "again" . }}{{ end }}`
			f := newFixture(t, files, `again: "{{ tpl .Values.again . }}"`)
			f.want(t, test.want)
			f.install.Values = nil
			f.want(t, "a: b")
		})
	}
}

func TestDeepTemplate(t *testing.T) {
	for _, block := range []string{"{{ if 1 }}", "{{ else if 1 }}"} {
		newFixture(t, probe("{{ if 1 }}"+strings.Repeat(block, maxBlockDepth)), "").want(t, "input/build-failed: *limit of 10,000 levels*")
	}
}

func TestCancelledRelease(t *testing.T) {
	f := newFixture(t, probe(`{{ range 99999 }}{{ derivePassword 1 "long" "a" "b" "c" }}{{ end }}`), "")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if got := verdict(f.Install(ctx, &f.install, f.target)); !strings.HasPrefix(got, "unchecked") || !strings.Contains(got, "interrupted") {
		t.Errorf("got %s", got)
	}
}

type label struct{ Text string }

func (l *label) String() string { return "label " + l.Text }

// FuzzMeter checks that metering does not change what a template gives.
func FuzzMeter(f *testing.F) {
	for _, seed := range []string{
		"a {{- .list -}} \n b {{ .absent }} {{ .box.Label }} {{ 3 }} {{-3}} {{ '}' }} {{ `}}\n` }} {{ \"\\\"}}\" }}",
		"{{ range $i, $v := .list -}}\n  {{ $v }}{{ if eq $i 1 }}{{ break }}{{ end }}\n{{- else }}none{{ end }}",
		"{{ range .list\n-}}  x{{ continue }}{{ end }}{{/* {{ range }} */}}{{- /* \" */ -}} y",
		`{{ $x := 1 }}{{ $x = 2 }}{{ $x }}{{ $y:=.absent }}{{ $y }}{{ $x | }}{{ .list | len|print }}`,
		`{{ define "a" }}one{{ end }}{{ define "a" }} {{/* empty */}} {{ end }}{{ template "a" . }}{{ block "b" . -}} two {{ end }}`,
		`{{ tpl "a b" . }}{{ . | tpl (tpl (print "x" ")") .)}}{{ if tpl .tpl $ }}{{ "tpl x" }}{{ end }}{{ (tpl (.box).Label.Text 1) }}`,
		`{{ toYaml .list }}{{ .absent | toYaml | print }}{{ toYaml nil }}{{ toYaml 3 }}{{ tpl (toYaml (.list|toYaml)) . }}`,
		`{{ with .absent }}a{{ else with .list }}b{{ else }}c{{ end }} }} {{`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		data := map[string]any{"list": []any{1, "b", nil}, "tpl": "c", "box": &struct{ Label label }{label{"d"}}}
		run := func(source string) (string, error) {
			g := &guard{ctx: t.Context()}
			funcs := g.funcs()
			funcs["tpl"] = func(text string, _ any) string { return "<" + unmeter(text) + ">" }
			funcs["toYaml"] = func(v any) string { return fmt.Sprint(v) }
			var out strings.Builder
			err := g.run(func() error {
				parsed, err := template.New("").Option("missingkey=zero").Funcs(funcs).Parse(source)
				if err != nil {
					return err
				}
				return parsed.Execute(&out, data)
			})
			return out.String(), err
		}
		metered := meter(source)
		got, gotErr := run(metered)
		if errors.Is(gotErr, errSteps) || errors.Is(gotErr, errOutput) || errors.Is(gotErr, errRecursion) {
			return
		}
		if want, err := run(source); err == nil && (gotErr != nil || got != want) {
			t.Errorf("%q gives %q, %v; want %q", metered, got, gotErr, want)
		}
	})
}
