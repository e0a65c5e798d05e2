package kyverno

import "strings"

// Kyverno's resourceFilters or its webhook's namespaceSelector hide a part of what
// the rule is about, and the rest works, so nobody notices. Either the rule names
// a namespace that Kyverno does not see beside one that it does:
//
//	match:
//	  any:
//	  - resources: {kinds: [ConfigMap], namespaces: [shop, kube-system]}
//
// or its triggers or its clone source are hidden, and only the hourly pass of
// generateExisting or mutateExistingOnPolicyUpdate does the work, up to an hour late.
//
// Lift the filter and the selector that the finding names, or take the namespace
// out of the rule so that it promises no more than it does.
//
// Config: kyverno.namespace, kyverno.version, kyverno.resourceFilters and
// kyverno.webhookNamespaceSelector.
rules: "kyverno/partly-invisible": {
	summary:  "Kyverno sees, at once, every namespace that a rule names"
	fix:      "Lift the filter and the webhook selector that hide the objects, or take them out of the rule."
	severity: "warning"
	kinds: [
		"kyverno.io/ClusterPolicy", "kyverno.io/Policy",
		"policies.kyverno.io/ValidatingPolicy", "policies.kyverno.io/NamespacedValidatingPolicy",
		"policies.kyverno.io/MutatingPolicy", "policies.kyverno.io/NamespacedMutatingPolicy",
		"policies.kyverno.io/GeneratingPolicy", "policies.kyverno.io/NamespacedGeneratingPolicy",
		"policies.kyverno.io/ImageValidatingPolicy", "policies.kyverno.io/NamespacedImageValidatingPolicy",
	]
	kyvernoSight: _

	let kyverno = kyvernoSight.install
	_judged: [for r in kyvernoSight.rules {#Verdicts & {rule: r, install: kyverno, outcome: "partly"}}]

	findings: [for j in _judged if len(j.sure) > 0 {
		let effect = {
			triggers: "runs only in the hourly background pass: Kyverno does not see"
			sources:  "updates its copies only in the hourly background pass: Kyverno does not see changes to"
			named:    "covers less than it names: Kyverno does not see"
		}
		let words = [for s in j.sure {#Blindness & {of: s.hidden, install: kyverno}}]
		let parts = [for i, s in j.sure {"\(effect[s.about]) \(words[i].what), because \(words[i].why)"}]
		message: "\((#RuleName & {of: j.rule.name}).out) \(strings.Join(parts, "; it also "))"
		path:    j.sure[0].hidden.path
		fix:     words[0].remedy
		related: [for p in kyverno.places {file: p.file, line: p.line, note: "Kyverno's install"}]
	}]

	unchecked: [for j in _judged for i, p in j.possible if i == 0 {p}]
}
