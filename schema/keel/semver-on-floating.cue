package keel

// A semver policy bounds an update by the current tag, so that tag must be the
// version that runs. On latest, or no tag, Keel skips the bound and takes the highest
// version, a new major one too (keel-hq/keel#480). Under patch, 8-alpine counts as
// 8.0.0-alpine and becomes 8.0.6-alpine, which is older than what ran.
//
//	metadata:
//	  annotations: {keel.sh/policy: patch}
//	...
//	      containers: [{name: cache, image: redis:8-alpine}]
//
// Pin the full version that runs now. To follow the floating tag instead, use force
// with match-tag.
rules: "keel/semver-on-floating": {
	summary:  "A semver policy starts from a full version"
	fix:      "Pin the full version that runs now."
	severity: "warning"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelSetup: _
	let s = keelSetup.settings
	when: s.mode == "semver" || s.mode == "unknown"

	let policy = s.keys.policy
	let remedy = "Pin the full version that runs now, or follow the tag with the policy force and keel.sh/match-tag."
	findings: [
		for c in keelSetup.containers if c.action == "move-to-any-tag" {
			path:    c.path
			related: policy.related
			message: "the policy \(policy.value) is no bound on latest: Keel moves the container \(c.name) from \(c.image) to any version, a new major one too"
			fix:     remedy
		},
		// More digits are a date or a build number, which floats nowhere.
		for c in keelSetup.containers if policy.value == "patch" && c.moves && c.tag.numbers == 1 if c.tag.digits <= 3 {
			path:    c.path
			related: policy.related
			message: "the policy patch takes \(c.image) for \(c.tag.major).0.0: Keel moves the container \(c.name) to the last \(c.tag.major).0.x, which may be older than what runs"
			fix:     remedy
		},
	]
	unchecked: (_unknownActions & {settings: s, containers: [for c in keelSetup.containers if c.tag.latest || c.tag.numbers == 1 || !c.known {c}]}).list
}
