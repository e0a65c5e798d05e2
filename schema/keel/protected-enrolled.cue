package keel

// Keel will update a workload in a namespace that it must leave alone. The usual
// cause is a Kyverno rule with mutate.targets. Its match and exclude choose only
// what triggers it; one trigger anywhere patches every target, and targets with no
// namespace are in all of them. The exclude list reads as a protection and is none.
//
//	exclude: {any: [{resources: {namespaces: [dbaas]}}]}
//	mutate:
//	  targets: [{apiVersion: apps/v1, kind: StatefulSet}]
//	  patchStrategicMerge: {metadata: {annotations: {+(keel.sh/policy): force}}}
//
// Remove the targets, or give each a namespace. That does not take back the
// annotations that live objects already have. A workload's own annotation
// keel.sh/policy: never does.
//
// `keel.excluded` lists the protected namespaces, as globs. Without it, the
// policy's own exclude is the list. A protected Namespace with no workload in the
// input is reported itself, as its chart may not have been rendered.
rules: "keel/protected-enrolled": {
	summary:  "Keel updates nothing in a protected namespace"
	fix:      "Give the workload its own annotation keel.sh/policy: never."
	severity: "error"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob", "core/Namespace"]
	keelSetup: _
	let w = keelSetup
	let policy = w.settings.keys.policy
	let protected = _protected & {workload: w}
	when: (protected.byConfig || protected.byPolicy) && !w.namespace.occupied

	let never = (_entry & {hcl: w.hcl, key: "keel.sh/policy", value: "never"}).text
	let who = [if w.kind == "Namespace" {"any Deployment here gets"}, "has"][0]
	let how = [if policy.targets {", through mutate.targets, which its exclude does not narrow"}, ""][0]
	let why = [if protected.byConfig {"is in keel.excluded"}, "is in that policy's exclude"][0]
	let narrow = "Remove mutate.targets from \(policy.source), or give each target a namespace."
	let remedy = [
		if policy.targets && w.namespace.excludedBySource {narrow},
		if policy.targets {"\(narrow) Then exclude \(w.namespace.name) there, unless its match leaves it out."},
		"Exclude \(w.namespace.name) in \(policy.source), or remove the Namespace's label.",
	][0]
	findings: [if w.settings.active {
		path:    policy.path
		related: policy.related
		message: "\(who) the Keel policy \(policy.value) from \(w.settings.origin)\(how); \(w.namespace.name) \(why)"
		fix: [
			if policy.own {"Change the \(policy.place) to \(never)."},
			"\(remedy) Annotations already injected stay on live objects: remove them, or give each workload its own annotation \(never).",
		][0]
	}]
	unchecked: (_unknownKeys & {keys: [policy]}).list
}
