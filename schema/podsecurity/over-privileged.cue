package podsecurity

// The Namespace's enforce label is looser than any of its workloads needs, often
// left over from one that has gone. Nothing fails; a pod that should be refused
// would be admitted.
//
//     labels:
//       pod-security.kubernetes.io/enforce: privileged    # for one web server
//
// The rule is quiet wherever pods may exist that the input does not show: beside
// an unchecked object, an unrendered release, a custom resource, a program that
// creates pods, or a ServiceAccount that may.
rules: "podsecurity/over-privileged": {
	summary:  "A Namespace's enforce level is no looser than its workloads need"
	fix:      "Raise the enforce label."
	severity: "info"
	kinds: ["core/Namespace"]
	tenancy: _

	let ns = tenancy.namespace
	let unseen = [for _, sign in tenancy.unseen if sign {sign}]
	when: ns.labelled && len(unseen) == 0 && rank[tenancy.strictest] > rank[ns.enforce]
	findings: [{
		message: "enforces \(ns.enforce), but every workload in it passes \(tenancy.strictest)"
		path:    "metadata.labels[\"\(prefix)enforce\"]"
		fix:     "Set \(prefix)enforce: \(tenancy.strictest)."
	}]
}
