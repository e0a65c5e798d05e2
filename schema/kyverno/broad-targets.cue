package kyverno

import "strings"

// In a rule with mutate.targets, match and exclude choose only the trigger. What
// is patched is whatever the targets select, in filtered and excluded namespaces
// too. Here one Deployment with the label gets every Deployment patched:
//
//	match:
//	  any:
//	  - resources: {kinds: [Deployment], selector: {matchLabels: {tier: web}}}
//	mutate:
//	  targets:
//	  - {apiVersion: apps/v1, kind: Deployment}
//
// Aim the target at the trigger:
//
//	name: "{{request.object.metadata.name}}"
//	namespace: "{{request.object.metadata.namespace}}"
//
// or repeat the namespace or the selector (Kyverno 1.13 and later) on the target.
//
// Config: kyverno.version.
rules: "kyverno/broad-targets": {
	summary:  "mutate.targets patches no more than match suggests"
	fix:      "Give the target name: \"{{request.object.metadata.name}}\" and namespace: \"{{request.object.metadata.namespace}}\", or repeat the match's namespace or selector on it."
	severity: "warning"
	kinds: ["kyverno.io/ClusterPolicy", "kyverno.io/Policy"]
	kyvernoTargets: _

	findings: [for r in kyvernoTargets.rules if !r.choosy
		let broad = [for t in r.targets
			if !t.byName && !t.computed && !t.preconditions
			if len(t.branches) > 0 && len([for b in t.branches if b.byName {b}]) == 0
			let narrower = [for b in t.branches if b.byNamespace && !t.byNamespace || b.byMetadata && !t.byMetadata {b}]
			if len(narrower) == len(t.branches) || t.excluded && !t.byNamespace && !t.byMetadata {t},
		]
		if len(broad) > 0 {
			let reach = strings.Join([for scope in [false, true]
				let patched = [for t in broad if t.byNamespace == scope {"\([if t.byMetadata {"selected "}, ""][0])\(t.kind)"}]
				if len(patched) > 0 {
					"every \((#And & {of: patched}).out) in \([if scope {"the target's namespace"}, "the cluster"][0])"
				},
			], " and ")
			message: "\((#RuleName & {of: r.name}).out) patches \(reach) as soon as one object matches: match and exclude choose only the trigger, and do not narrow mutate.targets"
			path:    broad[0].path
		},
	]
}
