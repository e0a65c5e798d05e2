package keel

import "strings"

// ignore_changes keeps the live image of container[0], container[1] and so on. A
// Kyverno strategic merge that lists containers by name moves those that it patches
// to the front. The next apply then pairs each declared container with the image of
// the live one in its position, and two containers have each other's images.
//
//	ignore_changes = [spec[0].template[0].spec[0].container[0].image]
//	---
//	patchStrategicMerge:
//	  spec: {containers: [{name: "{{ element.name }}", imagePullPolicy: Always}]}
//
// Write the key as the anchor (name), or patch with patchesJson6902. Keel's policy
// makes no difference: Keel writes only a container's own repository back to it.
rules: "keel/image-swap": {
	summary:  "Images that Terraform ignores by position stay in their positions"
	fix:      "Have the Kyverno patch select containers with the anchor (name)."
	severity: "warning"
	kinds: ["apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/CronJob"]
	keelPositions: _
	let p = keelPositions
	when: p.mixed != "no"

	let policy = p.patchers[0].policy
	findings: [if p.mixed == "yes" && !p.planned {
		related: p.patchers[0].related
		message: "ignore_changes keeps \(strings.Join(p.entries, " and ")) by position, and \(policy) may reorder the containers by patching them by name: an apply can then give one container another's image"
		fix:     "In \(policy), write the containers' key name as the anchor (name), or patch with patchesJson6902."
	}]
	unchecked: [
		if p.planned {
			_planned
			reason: "\(policy) may reorder the containers, and a plan does not show whether ignore_changes keeps their images by position"
		},
		if p.mixed == "unknown" && !p.planned {
			reason: "ignore_changes keeps images by position and \(policy) may reorder the containers, but whether their repositories differ is unknown"
			cause:  "a container's image is unknown"
			fix:    "Give the value in the config, with terraform.vars."
		},
	]
}
