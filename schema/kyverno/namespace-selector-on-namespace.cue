package kyverno

// namespaceSelector tests the namespace that an object is in, and a Namespace is
// in none. Kyverno accepts the block and never lets it hold: in match the rule
// does nothing, and in exclude it spares nothing. (Up to Kyverno 1.10.1 the
// selector was ignored instead, and the block held for every Namespace.)
//
//	resources:
//	  kinds: [Namespace]
//	  namespaceSelector: {matchLabels: {tenant: "true"}}
//
// Write selector, which tests the Namespace's own labels.
rules: "kyverno/namespace-selector-on-namespace": {
	summary:  "Namespaces are chosen with selector, not namespaceSelector"
	fix:      "Write selector in place of namespaceSelector."
	severity: "error"
	kinds: ["kyverno.io/ClusterPolicy", "kyverno.io/Policy"]
	kyvernoSelectors: _

	_wrong: [for r in kyvernoSelectors.rules {[for b in r.blocks if len(b.kinds) == 1 if b.kinds[0] == "Namespace" {b}]}]
	when: len([for blocks in _wrong for b in blocks {b.side}]) > 0

	findings: [for i, r in kyvernoSelectors.rules for j, b in _wrong[i] if j == 0 {
		message: "\((#RuleName & {of: r.name}).out) has a namespaceSelector on Namespaces, which are in no namespace: that entry of \(b.side) never holds (up to Kyverno 1.10.1, it holds whatever the labels)"
		path:    b.path
	}]
}
