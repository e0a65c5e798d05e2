package kyverno

// The clone's source is also its destination. Kyverno skips such a rule without
// an event or a report, and `kyverno test` counts that as a pass.
//
//	generate:
//	  kind: ConfigMap
//	  namespace: shared
//	  name: settings
//	  clone: {namespace: shared, name: settings}
//
// generate.namespace and generate.name say where the copy goes; clone says where
// it comes from. For a copy in each new Namespace, write
// namespace: "{{request.object.metadata.name}}".
rules: "kyverno/self-clone": {
	summary:  "A clone's destination is not its source"
	fix:      "Set generate.namespace to where the copy belongs, such as \"{{request.object.metadata.name}}\" for a Namespace trigger."
	severity: "error"
	kinds: ["kyverno.io/ClusterPolicy", "kyverno.io/Policy"]
	kyvernoClones: _

	findings: [for r in kyvernoClones.rules
		for i, c in [for c in r.clones if c.from.literal && c.to.literal && c.from.namespace == c.to.namespace && (c.list || c.from.name == c.to.name) {c}]
		if i == 0 {
			let what = [
				if c.list {"the objects of its cloneList from the namespace \"\(c.from.namespace)\" into the same namespace"},
				if c.from.namespace == "" {"\(c.kind) \(c.from.name) onto itself"},
				"\(c.kind) \(c.from.namespace)/\(c.from.name) onto itself",
			][0]
			message: "\((#RuleName & {of: r.name}).out) clones \(what), which Kyverno skips without a word"
			path:    c.path
		},
	]
}
