package keel

// The workload is safe only while a background patch holds. match-tag comes from a
// Kyverno rule with mutate.targets, which runs some time after admission, while the
// policy force and polling survive an apply. Keel scans every few seconds, and in
// between it sees bare force: it moves the workload to another tag, often the oldest.
//
//	lifecycle {
//	  ignore_changes = [
//	    metadata[0].annotations["keel.sh/policy"],
//	    metadata[0].annotations["keel.sh/trigger"],
//	  ] # the next apply removes keel.sh/match-tag
//	}
//
// Declare keel.sh/match-tag in the workload, keep it in ignore_changes with the
// other two, or have Kyverno add it at admission, in a rule with no targets.
rules: "keel/match-tag-gap": {
	summary:  "match-tag is there whenever force and poll are"
	fix:      "Set keel.sh/match-tag in the workload's own annotations."
	severity: "warning"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelSetup: _
	let w = keelSetup
	let s = w.settings
	let matchTag = s.keys.matchTag
	when: s.mode == "force" && s.matchTag && s.polled && matchTag.targets

	let left = w.applied
	let entry = (_entry & {hcl: w.hcl, key: matchTag.key, value: "true"}).text
	let ignored = [
		if w.owners.terraform != _|_ if w.owners.terraform.typed && left.keys.policy.targets {
			"Add metadata[0].\(matchTag.place)s[\"\(matchTag.key)\"] to lifecycle.ignore_changes, or set"
		},
		"Set",
	][0]
	let bare = left.mode == "force" && left.polled && !left.matchTag && left.keys.matchTag.known
	findings: [if bare {
		path:    left.keys.policy.path
		related: matchTag.related
		message: "an apply leaves force and poll without keel.sh/match-tag, which \(matchTag.source) adds only later, through mutate.targets; until then Keel may move the image to any tag"
		fix:     "\(ignored) \(entry) in the workload's own \(matchTag.place)s."
	}]
	unchecked: [
		for u in (_unknownKeys & {keys: left.missing}).list {u},
		if w.owners.terraform != _|_ if w.owners.terraform.planned && !bare && !left.matchTag {
			_planned
			reason: "\(matchTag.source) adds keel.sh/match-tag only after an apply, and a plan does not show whether ignore_changes keeps force and poll without it"
		},
	]
}
