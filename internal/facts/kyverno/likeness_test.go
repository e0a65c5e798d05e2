package kyverno

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/clustervet/clustervet/internal/facts/truth"
)

func TestAlikeObjectsGetTheAnswersThatTheyWouldAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 40 {
		documents := []string{webNamespace}
		for i := range 30 {
			documents = append(documents, workload(pick("web", "web", "db", "kube-system"), fmt.Sprint(pick("api", "job"), i),
				pick("", "labels: {tier: a}", "labels: {tier: b}", "labels: {k: a}", "labels: {tier: <unknown>}", "labels: <unknown>", "annotations: {note: a}")))
		}
		for i := range 3 {
			resources := func() string {
				return pick(`names: ["api*"]`, "name: job7", "namespaces: [web]", "selector: {matchLabels: {tier: a}}", `selector: {matchLabels: {"t*": b}}`,
					"selector: {matchExpressions: [{key: k, operator: Exists}]}", "annotations: {note: a}", "namespaceSelector: {matchLabels: {team: a}}")
			}
			targets := pick("", "", "", `targets: [{kind: Deployment, name: "job*"}],`, `targets: [{kind: Deployment, name: "{{request.object.metadata.name}}"}],`,
				"targets: [{kind: Deployment, selector: {matchLabels: {tier: b}}}],")
			documents = append(documents, clusterPolicy(fmt.Sprint("p", i), "", fmt.Sprintf("%s %s mutate: {%s patchStrategicMerge: {metadata: {labels: {%s}}}}",
				matching(resources()), pick("", "exclude: {resources: {"+resources()+"}},"), targets, pick("k: a", "+(k): b", "tier: a"))))
		}
		objects := objectsOf(t, documents...)
		m := modelOf(t, objects)
		for _, o := range objects {
			alone := m.Effective(o)
			alone.shared = &changesByKey{}
			if got, want := m.Effective(o).Label("k"), alone.Label("k"); got != want {
				t.Fatalf("%s: %s, but alone %s, under %s", o.Ref, shown(got), shown(want), documents[len(documents)-3:])
			}
		}
	}
}

func TestAnAbsorbedWriteChangesNothing(t *testing.T) {
	var writes []*Write
	for bits := range 16 {
		writes = append(writes, &Write{Key: "k", Value: fmt.Sprint(bits & 1), IfAbsent: bits&2 != 0, Unknown: bits&4 != 0, Conditional: bits&8 != 0})
	}
	earlier, later := &Rule{}, &Rule{}
	for _, a := range writes {
		for _, b := range writes {
			sum := a.change(earlier, truth.Yes).with(b.change(earlier, truth.Yes))
			for _, w := range writes {
				for _, applies := range []truth.Value{truth.Yes, truth.Unknown} {
					got := sum.with(w.change(later, applies))
					if sum.absorbs(w) && (got.entry() != sum.entry() || got.overwrites != sum.overwrites || got.firm != sum.firm) {
						t.Errorf("%+v absorbs %+v, yet becomes %+v", sum, *w, got)
					}
				}
			}
		}
	}
}
