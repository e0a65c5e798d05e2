package keel

// The workload says keel.sh/policy: never, and Keel updates it all the same. Keel
// does not read the pod template, an annotation beats a label, and a Kyverno
// patch without the +() anchor overwrites what you wrote.
//
//	kind: Deployment                     # in a namespace that Kyverno enrolls
//	spec:
//	  template:
//	    metadata: {labels: {keel.sh/policy: never}}
//
// Put it in the workload's own annotations, and have the Kyverno policy write
// +(keel.sh/policy), which adds the key only where it is absent.
rules: "keel/opt-out-ignored": {
	summary:  "A workload that says keel.sh/policy: never is not updated"
	fix:      "Put keel.sh/policy: never in the workload's own annotations."
	severity: "error"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelSetup: _
	let w = keelSetup
	when: w.declares

	let policy = w.settings.keys.policy
	let optOuts = [
		for keys in [w.own.annotations, w.own.labels, w.template.annotations, w.template.labels]
		let k = keys["keel.sh/policy"] if k.value == "never" {k},
	]
	let never = (_entry & {hcl: w.hcl, key: "keel.sh/policy", value: "never"}).text
	findings: [if len(optOuts) > 0 && w.settings.active {
		let k = optOuts[0]
		let fault = "has the \(k.place) keel.sh/policy: never, but Keel updates it under \(policy.value), from \(w.settings.origin)"
		path:    k.path
		related: policy.related
		[
			if k.place == "annotation" || k.place == "label" && policy.place == "label" {
				message: "\(fault), whose patch overwrites the key"
				fix:     "Write the key as +(keel.sh/policy) in \(policy.source), so that it is added only where it is absent."
			},
			if k.place == "label" {
				message: "\(fault): an annotation beats a label"
				fix:     "Set \(never) in the workload's own annotations."
			},
			{
				message: "\(fault): Keel does not read the pod template"
				fix:     "Set \(never) in the workload's own annotations."
			},
		][0]
	}]
	unchecked: (_unknownKeys & {keys: [if len(optOuts) > 0 {policy}]}).list
}
