package kyverno

import (
	"slices"
	"testing"

	"github.com/clustervet/clustervet/internal/facts/truth"
)

// shown is "absent", "unknown", or the value and the policy that gave it.
func shown(e Entry) string {
	switch {
	case e.Present == truth.No:
		return "absent"
	case e.Present == truth.Unknown:
		return "unknown"
	case e.Rule == nil:
		return e.Value + " own"
	case e.ThroughTargets():
		return e.Value + " targets"
	}
	return e.Value + " admission"
}

func TestEffectiveLabel(t *testing.T) {
	all := matching("kinds: [Deployment]")
	flagged := matching("kinds: [Deployment], selector: {matchLabels: {flag: up}}")
	one := func(rules ...string) []string { return []string{clusterPolicy("p", "", rules...)} }
	two := func(a, b string) []string { return []string{clusterPolicy("p", "", a), clusterPolicy("q", "", b)} }
	targeting := func(target, labels string) string {
		return "mutate: {targets: [{apiVersion: apps/v1, kind: Deployment, " + target + "}], patchStrategicMerge: {metadata: {labels: {" + labels + "}}}}"
	}
	const itself = `namespace: "{{ request.object.metadata.namespace }}", name: "{{request.object.metadata.name}}"`
	for _, c := range []struct {
		name, own string
		policies  []string
		want      string
	}{
		{"set", "k: old", one(all + labelling("k: v")), "v admission"},
		{"set to the same", "k: v", one(all + labelling("k: v")), "v own"},
		{"added", "", one(all + labelling("+(k): v")), "v admission"},
		{"empty is present", `k: ""`, one(all + labelling("+(k): v")), " own"},
		{"null", "k: old", one(all + labelling("k: null")), "old own"},
		{"variable", "", one(all + labelling(`k: "{{ x }}"`)), "unknown"},
		{"variable not added", "k: old", one(all + labelling(`+(k): "{{ x }}"`)), "old own"},
		{"computed key", "", one(all + labelling(`"{{ x }}": v`)), "unknown"},
		{"computed key elsewhere", "", one(all + labelling(`"team/{{ x }}": v`)), "absent"},
		{"unknown own", "k: <unknown>", one(all + labelling("+(k): v")), "unknown"},
		{"anchor", "", one(all + labelling("(a): b, k: v")), "unknown"},
		{"foreach", "", one(all + "mutate: {foreach: [{patchStrategicMerge: {metadata: {labels: {k: v}}}}]}"), "unknown"},
		{"JSON patch", "k: old", one(all + `mutate: {patchesJson6902: "[{op: remove, path: /metadata/labels/k}]"}`), "unknown"},
		{"JSON patch of all", "k: old", one(all + `mutate: {patchesJson6902: "- op: add\n  path: /metadata/labels\n  value: {{ x }}"}`), "unknown"},
		{"JSON patch elsewhere", "k: old", one(all + `mutate: {patchesJson6902: "- op: add\n  path: /spec/{{ i }}/k\n  value: {{ x }}"}`), "old own"},
		{"a rule on Pods", "", one(matching("kinds: [Pod]") + labelling("k: v")), "absent"},
		{"in order", "", one(all+labelling("k: a"), all+labelling("+(k): b"), all+labelling("k: c")), "c admission"},
		{"sees the earlier rule", "", one(all+labelling("flag: up"), flagged+labelling("k: v")), "v admission"},
		{"does not see the later rule", "", one(flagged+labelling("k: v"), all+labelling("flag: up")), "absent"},
		{"applyRules", "", []string{clusterPolicy("p", "applyRules: One,", all+labelling("a: b"), all+labelling("k: v"))}, "absent"},
		{"not at admission", "", []string{clusterPolicy("p", "admission: false,", all+labelling("k: v"))}, "absent"},
		{"policies conflict", "", two(all+labelling("+(k): a"), all+labelling("+(k): b")), "unknown"},
		{"policies conflict over the own value", "k: a", two(all+labelling("k: a"), all+labelling("k: b")), "unknown"},
		{"policies agree", "", two(all+labelling("+(k): a"), all+labelling("k: a")), "a admission"},
		{"setting beats adding", "", two(all+labelling("+(k): a"), all+labelling("k: b")), "b admission"},
		{"may see another policy", "", two(all+labelling("flag: up"), flagged+labelling("k: v")), "unknown"},
		{"another policy that does not apply", "", two(matching("name: db")+labelling("flag: up"), flagged+labelling("k: v")), "absent"},
		{"a label that the Namespace is given", "", two(matching("kinds: [Namespace]")+labelling("flag: up"),
			matching("namespaceSelector: {matchLabels: {flag: up}}")+labelling("k: v")), "v admission"},
		{"another object triggers", "", one(matching("name: db") + targeting("", "k: v")), "v targets"},
		{"a Pod triggers", "", one(matching("kinds: [Pod]") + targeting("", "k: v")), "v targets"},
		{"nothing triggers", "", one(matching("name: absent") + targeting("", "k: v")), "absent"},
		{"a hidden trigger", "", one(matching("name: dns") + targeting("", "k: v")), "absent"},
		{"not a target", "", one(all + targeting("namespace: data", "k: v")), "absent"},
		{"not selected", "", one(all + targeting("selector: {matchLabels: {a: b}}", "k: v")), "absent"},
		{"its own trigger", "", one(matching("name: api") + targeting(itself, "k: v")), "v targets"},
		{"another's own trigger", "", one(matching("name: db") + targeting(itself, "k: v")), "absent"},
		{"a computed target", "", one(all + targeting(`name: "{{ x }}"`, "k: v")), "unknown"},
		{"admission comes first", "", two(all+targeting("", "+(k): late"), all+labelling("+(k): early")), "early admission"},
	} {
		// The order of the policies must not matter.
		for range 2 {
			objects := objectsOf(t, slices.Concat([]string{
				workload("web", "api", "labels: {"+c.own+"}"), workload("data", "db", ""), workload("kube-system", "dns", ""), webNamespace,
			}, c.policies)...)
			if got := shown(modelOf(t, objects).Effective(objects[0]).Label("k")); got != c.want {
				t.Errorf("%s: %q, want %q", c.name, got, c.want)
			}
			slices.Reverse(c.policies)
		}
	}
}

func TestHiddenObjectsChangeOnlyAsTargets(t *testing.T) {
	m := modelOf(t, objectsOf(t, workload("web", "api", ""), clusterPolicy("p", "",
		matching("kinds: [Deployment]")+labelling("X/early: v, x/unwanted: v"),
		matching("kinds: [Deployment]")+"mutate: {targets: [{kind: Deployment}], patchStrategicMerge: {metadata: {labels: {x/late: v}}}}")))
	for _, c := range []struct {
		metadata *Metadata
		want     []string
	}{
		{m.Effective(Deployment("web")), []string{"X/early", "x/late"}},
		{m.Admitted(Deployment("web")), []string{"X/early"}},
		{m.Effective(Deployment("kyverno")), []string{"x/late"}},
	} {
		got := c.metadata.Select(Labels, func(key string) bool { return key != "x/unwanted" })
		if len(got) != len(c.want) || slices.ContainsFunc(c.want, func(key string) bool { return got[key].Value != "v" }) {
			t.Errorf("in %s: %v, want %v", c.metadata.subject.namespace.glob, got, c.want)
		}
	}
}
