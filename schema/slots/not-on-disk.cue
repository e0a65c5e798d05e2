package slots

// The wave `present` says that a release is on disk. If it is not, it was deleted
// or renamed and the declaration describes a platform that no longer installs.
//
//	- {slot: 6, name: spire, wave: present}    # and no release is called spire
//
// Restore the release, give the entry another wave, or remove it.
rules: "slots/not-on-disk": {
	summary:     "A slot of wave present has its release"
	fix:         "Restore the release, or change the entry's wave or remove the entry."
	severity:    "warning"
	scope:       "cluster"
	slotEntries: _

	findings: [for e in slotEntries if e.wave == "present" {
		e.at
		message: "slot \(e.slot) is of wave present, but the kit has no release \(e.at.object.name)"
	}]
}
