package slots

import "strings"

// Releases that wait for each other never install. The declared edges and those
// in spec.dependsOn are looked at together, so a ring shows before its releases
// are written, and also when each side holds only a part of it.
//
//	- {slot: 37, name: knative, depends_on: [kserve]}
//	- {slot: 38, name: kserve, depends_on: [knative]}
//
// In the message `->` reads "waits for". What only waits behind the ring is not
// reported. Take one edge out.
rules: "slots/cycle": {
	summary:   "The order has no ring"
	fix:       "Take one edge out of the ring, in the declaration and in the release."
	severity:  "error"
	scope:     "cluster"
	slotRings: _

	findings: [for ring in slotRings {
		ring.at
		message: "waits for itself: \(strings.Join(ring.names, " -> "))"
	}]
}
