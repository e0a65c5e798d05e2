package keel

// Keel reads only the top-level metadata of a Deployment, StatefulSet, DaemonSet or
// CronJob. A policy on the pod template (keel-hq/keel#288), or on a Pod, ReplicaSet,
// Job or Argo Rollout, does nothing. pollSchedule and initContainers count only as
// annotations.
//
//	kind: Deployment
//	spec:
//	  template:
//	    metadata: {annotations: {keel.sh/policy: minor}}
//
// Move the key to the workload's own annotations. A pod template that repeats the
// workload's keys does no harm.
rules: "keel/misplaced-setting": {
	summary:  "Keel's settings stand where Keel reads them"
	fix:      "Move the key to the workload's own annotations."
	severity: "error"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob", "core/Pod", "apps/ReplicaSet", "batch/Job", "argoproj.io/Rollout"]
	keelSetup: _
	let w = keelSetup
	when: w.declares || w.effective.labels["keel.sh/pollSchedule"].set || w.effective.labels["keel.sh/initContainers"].set

	let read = w.settings.keys
	let onTemplate = [w.template.annotations, w.template.labels]

	let policies = [
		for keys in [if !w.watched {w.own.annotations}, if !w.watched {w.own.labels}, for t in onTemplate {t}]
		for k in [keys["keel.sh/policy"], keys["keel.observer/policy"]]
		if k.set && k.known && k.value != "never" && k.value != "" {k},
	]
	let hasOwnPolicy = len([
		for keys in [w.own.annotations, w.own.labels]
		for k in [keys["keel.sh/policy"], keys["keel.observer/policy"]] if k.set {k.key},
	]) > 0

	// For each setting that Keel does not find: where it is written instead.
	let elsewhere = [
		if !read.trigger.set {[for keys in onTemplate {keys["keel.sh/trigger"]}]},
		if !read.pollSchedule.set {[w.effective.labels["keel.sh/pollSchedule"], for keys in onTemplate {keys["keel.sh/pollSchedule"]}]},
		if !read.initContainers.set {[w.effective.labels["keel.sh/initContainers"], for keys in onTemplate {keys["keel.sh/initContainers"]}]},
	]
	let strays = [
		if w.watched && !hasOwnPolicy && len(policies) > 0 if policies[0].value != read.policy.value {policies[0]},
		if w.watched && w.settings.active for places in elsewhere
		let written = [for k in places if k.set && k.known {k}] if len(written) > 0 {written[0]},
	]

	findings: [
		if !w.watched && !w.owned && len(policies) > 0 {
			path:    policies[0].path
			message: "has the \(policies[0].place) \(policies[0].key), but Keel does not watch a \(w.kind)"
			fix:     "Remove the key, or run this as a Deployment, StatefulSet, DaemonSet or CronJob."
		},
		for k in strays {
			let why = [if k.place == "label" {"Keel reads it only as an annotation"}, "Keel does not read the pod template"][0]
			path:    k.path
			related: k.related
			message: "the \(k.place) \(k.key) does nothing: \(why)"
			fix:     "Move it to the workload's own annotations: \((_entry & {hcl: w.hcl, key: k.key, value: k.value}).text)."
		},
	]
}
