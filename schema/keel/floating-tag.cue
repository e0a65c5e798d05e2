package keel

// Keel restarts the workload whenever the tag's digest changes, and a floating tag
// such as latest, alpine or 8.4 changes with every release. Whatever upstream
// pushes is deployed, with no commit and nothing to roll back to.
//
//	metadata:
//	  annotations: {keel.sh/policy: force, keel.sh/match-tag: "true"}
//	...
//	      containers: [{name: proxy, image: nginx:1-alpine}]
//
// Pin a full version, or accept the image: `keel.floating` lists repo (any tag) or
// repo:tag, where * is any run of characters.
rules: "keel/floating-tag": {
	summary:  "A floating tag that Keel follows is one that you accept"
	fix:      "Pin a full version, or list the image under keel.floating."
	severity: "warning"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelSetup: _
	when:      keelSetup.settings.mayRoll

	let exposed = [for c in keelSetup.containers if c.tag.floating && !c.accepted || !c.known {c}]
	findings: [for c in exposed if c.action == "roll-on-digest" {
		path:    c.path
		message: "the container \(c.name) follows the floating tag of \(c.image): Keel deploys whatever is pushed to it"
		fix:     "Pin a full version, or accept it by adding \"\(c.image)\" to keel.floating in the config."
	}]
	unchecked: (_unknownActions & {settings: keelSetup.settings, containers: exposed}).list
}
