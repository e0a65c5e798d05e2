package slots

// A release waits for something that the declaration does not show. The real
// order is then longer than the one that people read, and a failure of that
// dependency holds up a release that seems to have nothing to do with it.
//
//	- {slot: 34, name: velero, depends_on: []}
//
//	kind: HelmRelease
//	metadata: {name: velero}
//	spec:
//	  dependsOn: [{name: seaweedfs}]
//
// Declare the edge, or take it out of the release.
rules: "slots/extra-edge": {
	summary:   "Every entry of dependsOn is declared"
	fix:       "Add the dependency to the declaration, or take it out of spec.dependsOn."
	severity:  "error"
	scope:     "cluster"
	slotEdges: _

	let extra = [for e in slotEdges if e.written && !e.declared {e}]
	findings: [for e in extra if !e.variable {
		e.release
		message: "depends on \(e.to), but the declaration does not say so"
		fix:     "Add \(e.to) to depends_on (\(e.entry.file):\(e.entry.line)), or take it out of spec.dependsOn."
		related: [{file: e.entry.file, line: e.entry.line, note: "the entry"}]
	}]
	unchecked: [for e in extra if e.variable {
		e.release
		reason: "depends on \(e.to), whose value is not known"
		cause:  "a Flux reference holds an unresolved variable"
		fix:    "Give the variable in flux.substitute."
	}]
}
