package keel

// Keel leaves init containers alone unless it is asked. One that shares its image
// with a container, as a migration does, stays on the old tag while the container
// moves on (keel-hq/keel#427): the new code then starts on the old schema.
//
//	metadata:
//	  annotations: {keel.sh/policy: minor}
//	...
//	      initContainers: [{name: migrate, image: example/web:1.5.1}]
//	      containers: [{name: web, image: example/web:1.5.1}]
//
// Set the annotation keel.sh/initContainers: "true". If the init container is meant
// to stay, leave it out of keel.sh/monitorContainers.
rules: "keel/init-skew": {
	summary:  "An init container is updated with the container whose image it shares"
	fix:      "Set the annotation keel.sh/initContainers: \"true\"."
	severity: "warning"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelSetup: _
	let w = keelSetup
	when: w.settings.mayMove && !w.settings.initContainers && len([for c in w.containers if c.init {c.name}]) > 0

	let entry = (_entry & {hcl: w.hcl, key: "keel.sh/initContainers", value: "true"}).text
	findings: [for c in w.containers if c.init && !c.tracked && c.action == "nothing" && c.monitored == "yes" && c.movingTwin != "" {
		path:    c.path
		message: "the init container \(c.name) stays on \(c.image) while Keel moves the container \(c.movingTwin) to other tags: keel.sh/initContainers is not on"
		fix:     "Add \(entry) to the workload's annotations."
	}]
	unchecked: (_unknownActions & {settings: w.settings, containers: w.containers}).list
}
