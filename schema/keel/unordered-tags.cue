package keel

// Under glob: and regexp:, polling takes the alphabetically last tag that matches.
// Commit hashes have no order, so Keel moves to whichever build happens to sort
// last, and then stays there through every new one (keel-hq/keel#643).
//
//	metadata:
//	  annotations: {keel.sh/policy: "glob:build-*", keel.sh/trigger: poll}
//	...
//	      containers: [{name: api, image: example/api:build-9f2c41d}]
//
// Put a timestamp or a zero-padded build number before the hash. A regexp can also
// name the part to sort by, as the group compare.
rules: "keel/unordered-tags": {
	summary:  "The tags that a pattern selects sort in the order of their builds"
	fix:      "Put a timestamp or a padded build number before the hash."
	severity: "warning"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelSetup: _
	let s = keelSetup.settings
	let policy = s.keys.policy
	when: (s.mode == "glob" || s.mode == "regexp") && s.polled && !policy.compare || s.mode == "unknown"

	findings: [for c in keelSetup.containers if c.moves && c.tag.hashFirst {
		path:    c.path
		related: policy.related
		message: "the tag of \(c.image) is ordered by a hash: under \(policy.value) Keel moves the container \(c.name) to the alphabetically last tag, not the newest"
	}]
	unchecked: (_unknownActions & {settings: s, containers: [for c in keelSetup.containers if c.tag.hashFirst || !c.known {c}]}).list
}
