package kyverno

import "strings"

// In kubectl's strategic merge a null deletes a key, but it never gets as far as
// Kyverno's. Client-side apply drops it from the stored policy, so the rule runs
// and removes nothing; with server-side apply it arrives, and Kyverno refuses the policy.
//
//	patchStrategicMerge:
//	  metadata:
//	    annotations: {example.com/old: null}
//
// Remove the key with a JSON patch, in which / is written ~1:
//
//	patchesJson6902: |-
//	  - {op: remove, path: /metadata/annotations/example.com~1old}
rules: "kyverno/null-removes-nothing": {
	summary:  "A patch does not try to remove a label or annotation with null"
	fix:      "Remove the key with patchesJson6902, in a rule of its own."
	severity: "error"
	kinds: ["kyverno.io/ClusterPolicy", "kyverno.io/Policy"]
	kyvernoNulls: _

	findings: [for r in kyvernoNulls.rules {
		let keys = (#And & {of: [for n in r.nulls {"the \(strings.TrimSuffix(n.field, "s")) \(n.key)"}]}).out
		let operations = [for n in r.nulls {
			"{op: remove, path: \(n.under)/\(strings.Replace(strings.Replace(n.key, "~", "~0", -1), "/", "~1", -1))}"
		}]
		message: "\((#RuleName & {of: r.name}).out) sets \(keys) to null, which removes nothing: client-side apply drops the null, and with server-side apply Kyverno refuses the policy"
		path:    r.nulls[0].path
		fix:     "Take the null out, and add a rule with patchesJson6902: \"[\(strings.Join(operations, ", "))]\"."
	}]
}
