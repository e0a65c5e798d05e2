package kyverno

import "list"

// Kyverno drops a request that its resourceFilters match, and the API server
// sends it none from a namespace that fails the webhook's namespaceSelector. By
// default that hides Kyverno's own namespace, kube-system, Nodes, Events and
// ReplicaSets. A rule whose every trigger is hidden is accepted, shows as ready,
// passes `kyverno test`, and never runs. With `synchronize: true` and a hidden
// clone source, the first copy is made and never updated.
//
// With Kyverno installed in the namespace `platform`:
//
//	match:
//	  any:
//	  - resources: {kinds: [Secret], namespaces: [platform]}
//
// Give Kyverno a namespace of its own, or lift the filter and the selector that
// the finding names. A validate rule that only audits is not reported, since the
// background scan still sees its objects; nor is a mutate target or a one-off clone.
//
// Config: kyverno.namespace, kyverno.version, kyverno.resourceFilters and
// kyverno.webhookNamespaceSelector.
rules: "kyverno/invisible-subject": {
	summary:  "Kyverno sees the objects that a rule is about"
	fix:      "Move the objects out of the hidden namespace, or lift the filter and the webhook selector that hide them."
	severity: "error"
	kinds: [
		"kyverno.io/ClusterPolicy", "kyverno.io/Policy",
		"policies.kyverno.io/ValidatingPolicy", "policies.kyverno.io/NamespacedValidatingPolicy",
		"policies.kyverno.io/MutatingPolicy", "policies.kyverno.io/NamespacedMutatingPolicy",
		"policies.kyverno.io/GeneratingPolicy", "policies.kyverno.io/NamespacedGeneratingPolicy",
		"policies.kyverno.io/ImageValidatingPolicy", "policies.kyverno.io/NamespacedImageValidatingPolicy",
	]
	kyvernoSight: _

	let kyverno = kyvernoSight.install
	_judged: [for r in kyvernoSight.rules {#Verdicts & {rule: r, install: kyverno, outcome: "invisible"}}]

	findings: [for j in _judged for i, s in j.sure if i == 0 {
		let words = #Blindness & {of: s.hidden, install: kyverno}
		let effect = {
			triggers: "never runs: Kyverno does not see"
			sources:  "makes the first copy and never updates it: Kyverno does not see changes to"
		}
		message: "\((#RuleName & {of: j.rule.name}).out) \(effect[s.about]) \(words.what), because \(words.why)"
		path:    s.hidden.path
		fix:     words.remedy
		related: [for p in kyverno.places {file: p.file, line: p.line, note: "Kyverno's install"}]
	}]

	unchecked: [for j in _judged if len(j.sure) == 0 for u in list.Take([
		for p in j.possible {p},
		if j.rule.undecided && (j.rule.action != "validate" || j.rule.enforces != "no") {
			gaps.policy
			reason: "\((#RuleName & {of: j.rule.name}).out) matches by a value that is not known"
			path:   j.rule.path
		},

		// With no install at all, missing-permission lists such a rule.
		if (j.rule.action == "generate" || j.rule.targets) && kyverno.gateGap != "" && kyverno.gateGap != kyverno.accessGap {
			gaps[kyverno.gateGap]
			reason: "\(gaps[kyverno.gateGap].cause), so it is not known what \((#RuleName & {of: j.rule.name}).out) sees"
			path:   j.rule.path
		},
	], 1) {u}]
}
