package keel

// The entries of `unchecked` for keys whose values the input does not show.
_unknownKeys: {
	keys: _
	list: [for k in keys if !k.known {
		path: k.path
		if k.own {
			reason: "the \(k.place) \(k.key) is unknown"
			cause:  "a Keel setting is unknown"
			fix:    "Give the value in the config, with flux.substitute or terraform.vars."
		}
		if !k.own {
			reason: "whether \(k.source) sets \(k.key) here, or to what, is unknown"
			cause:  "a Kyverno policy may set a Keel setting"
			fix:    "Check the Namespace together with the workload, or set \(k.key) in the workload's own annotations."
		}
	}]
}

// The same for those of the containers whose action is unknown. A rule passes
// only the containers for which it might fire.
_unknownActions: {
	settings:   _
	containers: _
	let open = [for c in containers if c.action == "unknown" {c}]
	list: [
		if len(open) > 0 for u in (_unknownKeys & {keys: settings.missing}).list {u},
		if len(settings.missing) == 0 for c in open {
			path:   c.path
			reason: "what Keel does to the container \(c.name) cannot be told: \(c.detail)"
			cause:  "Keel's action depends on an unknown value"
			fix:    "Give the value in the config, with flux.substitute or terraform.vars."
		},
	]
}

// Part of an entry of `unchecked` for what turns on ignore_changes.
_planned: {
	cause: "a plan does not show ignore_changes"
	fix:   "Check the .tf files too."
}

// How to give a workload or a Namespace a label or annotation, in the language that declares it.
_entry: {
	hcl:   bool
	key:   string
	value: string
	text: [if hcl {"\"\(key)\" = \"\(value)\""}, "\(key): \"\(value)\""][0]
}

// Where a key is to be changed: in the workload, or in the policy that injects it.
_where: {
	key: _
	text: [if key.own {"in the workload's \(key.place)s"}, "in \(key.source)"][0]
}

// Whether Keel must leave the workload alone. Without keel.excluded, the
// exclusions of the policy that enrolls it say what was meant.
_protected: {
	workload: _
	let namespace = workload.namespace
	byConfig: namespace.excluded
	byPolicy: !namespace.anyExcluded && !namespace.enrolled && namespace.excludedBySource && workload.settings.keys.policy.targets
}

// Whether a namespace asks to be enrolled, and only a policy's exclude prevents it.
_heldBack: {
	namespace: _
	by: [
		if namespace.declared && namespace.covered == "no"
		if namespace.conventional || len([for i in namespace.injectors if i.labelled {i.policy}]) > 0
		for i in namespace.injectors if i.matches && i.excludes {i},
	]
}
