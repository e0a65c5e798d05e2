package kyverno

import "strings"

// A kind that does not exist matches nothing, and Kyverno takes it for a CRD that
// is yet to come. In a classic policy, kinds are singular and case-sensitive, and
// a group needs its version:
//
//	kinds: [deployments, apps/StatefulSet, batch/v1/DaemonSet]
//
// for Deployment, apps/v1/StatefulSet and apps/v1/DaemonSet. In a CEL policy,
// resources are plural and in lower case, and must be in one of the apiGroups:
//
//	- {apiGroups: [""], resources: [Pod, deployments]}
//
// The finding gives the right spelling. A kind that resembles no built-in one is
// not reported, nor is one that a CRD in the input defines.
rules: "kyverno/misspelt-kind": {
	summary:  "The kinds that a rule matches exist"
	fix:      "Write the kind as the API spells it."
	severity: "error"
	kinds: [
		"kyverno.io/ClusterPolicy", "kyverno.io/Policy",
		"policies.kyverno.io/ValidatingPolicy", "policies.kyverno.io/NamespacedValidatingPolicy",
		"policies.kyverno.io/MutatingPolicy", "policies.kyverno.io/NamespacedMutatingPolicy",
		"policies.kyverno.io/GeneratingPolicy", "policies.kyverno.io/NamespacedGeneratingPolicy",
		"policies.kyverno.io/ImageValidatingPolicy", "policies.kyverno.io/NamespacedImageValidatingPolicy",
	]
	kyvernoKinds: _

	findings: [for r in kyvernoKinds.rules {
		let faults = [for e in r.entries {
			let why = {
				spelling: "it is spelt \(e.nearest)"
				version:  "a group needs its version, as in \(e.nearest)"
				group:    "\(e.nearest) is in the API group \"\(e.group)\""
			}
			"\({match: "matches", exclude: "excludes"}[e.side]) nothing by \"\(e.written)\": \(why[e.differs])"
		}]
		let steps = [for e in r.entries {[
			if r.cel && e.differs == "group" {"list \(e.nearest) under apiGroups: [\"\(e.group)\"]"},
			"write \(e.nearest) for \(e.written)",
		][0]}]
		message: "\((#RuleName & {of: r.name}).out) \(strings.Join(faults, "; and "))"
		path:    r.entries[0].path
		fix:     "In the policy, \((#And & {of: steps}).out)."
	}]
}
