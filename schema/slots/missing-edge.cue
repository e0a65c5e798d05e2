package slots

// Flux reads only spec.dependsOn. An edge that is declared and not written there
// orders nothing: the two releases race, and which one wins differs from one new
// cluster to the next.
//
//	- {slot: 9, name: keycloak, depends_on: [cilium, gateway-api]}
//
//	kind: HelmRelease
//	metadata: {name: keycloak}
//	spec:
//	  dependsOn: [{name: cilium}]
//
// Add the dependency to the release, or take it out of the declaration.
rules: "slots/missing-edge": {
	summary:   "Every declared edge is in the release's dependsOn"
	fix:       "Add the dependency to spec.dependsOn, or take it out of the declaration."
	severity:  "error"
	scope:     "cluster"
	slotEdges: _

	let missing = [for e in slotEdges if e.release != _|_ && e.declared && !e.written {e}]
	findings: [for e in missing if !e.variable {
		e.release
		message: "is declared to depend on \(e.to), but spec.dependsOn does not name it"
		fix:     "Add `- name: \(e.to)` to spec.dependsOn, or take it out of depends_on."
		related: [{file: e.entry.file, line: e.entry.line, note: "the entry"}]
	}]
	unchecked: [for e in missing if e.variable {
		e.release
		reason: "is declared to depend on \(e.to), which may be the value of a variable in spec.dependsOn"
		cause:  "a Flux reference holds an unresolved variable"
		fix:    "Give the variable in flux.substitute."
	}]
}
