package kyverno

import "list"

// The object that a rule clones is not where the rule looks for it, and one of
// that kind and name is in another namespace. Kyverno accepts the policy and
// generates nothing; only its background controller's log says why.
//
//	clone: {namespace: default, name: registry}    # the Secret is in shared
//
// Correct clone.namespace. A Secret also counts as present if a Certificate, an
// ExternalSecret or a SealedSecret makes it. A source that is nowhere in the input
// may be made by hand, so it is listed as unchecked.
rules: "kyverno/clone-source-missing": {
	summary:  "The source of a clone is where the rule looks for it"
	fix:      "Correct clone.namespace, or create the source there."
	severity: "warning"
	kinds: ["kyverno.io/ClusterPolicy", "kyverno.io/Policy"]
	kyvernoClones: _

	findings: [for r in kyvernoClones.rules
		for c in list.Take([for c in r.clones if c.exists == "no" && len(c.elsewhere) > 0 {c}], 1) {
			let others = (#And & {of: [for e in c.elsewhere {"\"\(e.namespace)\""}]}).out
			message: "\((#RuleName & {of: r.name}).out) clones \(c.kind) \"\(c.from.name)\" from the namespace \"\(c.from.namespace)\", but the input has it only in \(others)"
			path:    "\(c.path).namespace"
			fix:     "Set clone.namespace to \(c.elsewhere[0].namespace), or create the \(c.kind) where the rule looks for it."
			related: [for e in c.elsewhere {file: e.file, line: e.line, note: "in \(e.namespace)"}]
		},
	]

	unchecked: [for r in kyvernoClones.rules
		for c in list.Take([for c in r.clones if !c.list && c.from.literal && (c.exists == "unknown" || c.exists == "no" && len(c.elsewhere) == 0) {c}], 1) {
			reason: "\((#RuleName & {of: r.name}).out) clones \(c.kind) \"\(c.from.name)\" from the namespace \"\(c.from.namespace)\", and the input does not show it"
			cause:  "the source of a Kyverno clone is not in the input"
			fix:    "Check the folder that declares it too, or make sure that the cluster has it."
			path:   c.path
		},
	]
}
