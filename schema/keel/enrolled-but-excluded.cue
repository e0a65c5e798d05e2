package keel

// A Namespace has the label that enrolls it, but the Kyverno policy that adds
// Keel's annotations still excludes it. Enrolling takes both changes. With only
// the label, Kyverno skips the workloads and Keel never hears of them, so their
// images stay as they are while the label says otherwise.
//
//	kind: Namespace
//	metadata: {name: vault, labels: {keel.sh/enrolled: "true"}}
//	---
//	kind: ClusterPolicy
//	...
//	    exclude: {any: [{resources: {namespaces: [keel, vault]}}]}
//
// Take the namespace out of the exclusion, or remove the label.
//
// It is a warning if the namespace is in `keel.excluded`, or if a rule with
// mutate.targets patches its workloads all the same.
rules: "keel/enrolled-but-excluded": {
	summary:  "A namespace that is labelled for Keel is not excluded by the policy that enrolls it"
	fix:      "Take the namespace out of the policy's exclude, or remove the label."
	severity: "error"
	kinds: ["core/Namespace"]
	keelNamespace: _
	let ns = keelNamespace
	let by = (_heldBack & {namespace: ns}).by
	when: len(by) > 0 || ns.covered == "unknown"

	findings: [if len(by) > 0 {
		let policy = by[0].policy
		let fault = "is labelled for Keel, but \(policy) excludes it"
		related: by[0].related
		[
			if ns.excluded {
				severity: "warning"
				message:  "\(fault), as keel.excluded asks; the label says otherwise"
				fix:      "Remove the label, so that dropping the exclusion does not enroll \(ns.name) by accident."
			},
			if ns.reached {
				severity: "warning"
				message:  "\(fault); its workloads get a policy only because mutate.targets ignores the exclusion"
				fix:      "Take \(ns.name) out of the exclude of \(policy), or remove the label and narrow the targets."
			},
			{
				message: "\(fault), so its workloads get no keel.sh/policy"
				fix:     "Take \(ns.name) out of the exclude of \(policy), or remove the label."
			},
		][0]
	}]
	unchecked: [if ns.conventional && !ns.enrolled && ns.covered == "unknown" {
		reason: "whether a Kyverno policy enrolls this labelled namespace cannot be told from the input"
		cause:  "a namespace's enrollment in Keel is unknown"
		fix:    "Have the policy match and exclude by namespaces and labels alone."
	}]
}
