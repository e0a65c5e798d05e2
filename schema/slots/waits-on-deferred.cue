package slots

// A release landed before one that it depends on. The declaration and dependsOn
// agree, so nothing has drifted; yet Flux waits for ever for a release that does
// not exist, and so does everything behind this one.
//
//	- {slot: 11, name: powerdns, wave: later}                   # no file yet
//	- {slot: 12, name: external-dns, depends_on: [powerdns]}    # on disk
//
// Land the two together. In `clustervet check` a release elsewhere in the cluster,
// or one in flux.external, will do.
rules: "slots/waits-on-deferred": {
	summary:   "No release waits for a slot that has no release yet"
	fix:       "Add the release that it waits for, or hold this one back too."
	severity:  "error"
	scope:     "cluster"
	slotEdges: _

	let waiting = [for e in slotEdges if e.written && e.hasEntry && !e.exists {e}]
	findings: [for e in waiting if !e.partial {
		e.release
		message: "waits for ever for \(e.to), which is declared but has no release"
		fix:     "Add the release \(e.to), or hold this one back until it is there."
	}]
	unchecked: [for e in waiting if e.partial {
		e.release
		reason: "waits for \(e.to), which may be in a part of the kit that was not read"
		cause:  "a Flux reference may lead into content that was not rendered"
		fix:    "Keep a copy of that part in the repository."
	}]
}
