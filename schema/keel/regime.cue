package keel

import "strings"

// A workload is updated under other settings than those that all are meant to
// have. Its own annotation beats the one that Kyverno would add with +(), so one
// old line exempts it from the common policy without a word.
//
//	keel: {regime: {policy: force, matchTag: true}}     # clustervet.yaml
//	---
//	metadata: {annotations: {keel.sh/policy: minor}}
//
// Change the setting, or waive the finding with the reason for the exception.
//
// `keel.regime` takes policy, matchTag, trigger and pollSchedule, and the rule is
// silent without it. Workloads that Keel does not update are left alone.
rules: "keel/regime": {
	summary:  "Every workload that Keel updates has the settings of keel.regime"
	fix:      "Change the workload's Keel settings to those of keel.regime."
	severity: "error"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelSetup: _
	let w = keelSetup
	let s = w.settings
	let protected = _protected & {workload: w}
	when: len(w.regime) > 0 && (s.active || s.mode == "unknown") && !protected.byConfig && !protected.byPolicy

	let fields = [
		if w.regime.policy != _|_ {
			name: "policy", key: s.keys.policy, found: s.keys.policy.value, required: w.regime.policy
		},
		if s.active && w.regime.matchTag != _|_ {
			name: "matchTag", key: s.keys.matchTag, found: "\(s.matchTag)", required: "\(w.regime.matchTag)"
		},
		if s.active && w.regime.trigger != _|_ {
			name: "trigger", key: s.keys.trigger, found: s.trigger, required: w.regime.trigger
		},
		if s.active && w.regime.pollSchedule != _|_ {
			name: "pollSchedule", key: s.keys.pollSchedule, required: w.regime.pollSchedule
			found: [if s.pollSchedule == "" {"Keel's default"}, s.pollSchedule][0]
		},
	]
	let differing = [for f in fields if f.key.known && f.found != f.required {f}]
	let entries = [for f in differing {
		(_entry & {hcl: w.hcl, key: [if f.key.set {f.key.key}, if f.name == "matchTag" {"keel.sh/match-tag"}, "keel.sh/\(f.name)"][0], value: f.required}).text
	}]
	findings: [if len(differing) > 0 {
		path:    differing[0].key.path
		related: differing[0].key.related
		message: "breaks keel.regime: " + strings.Join([for f in differing {
			let from = [if f.key.set && !f.key.own {" (from \(f.key.source))"}, ""][0]
			"\(f.name) is \(f.found)\(from), and must be \(f.required)"
		}], "; ")
		fix: "Set \(strings.Join(entries, ", ")) in the annotations, beside the policy; or waive this, with the reason for the exception."
	}]
	unchecked: (_unknownKeys & {keys: [for f in fields {f.key}]}).list
}
