package slots

// People find a release by the number of its file. When that is not its slot, the
// file or the declaration has been renumbered without the other.
//
//	kit/11-platform.yaml
//	- {slot: 13, name: platform}
//
// Rename the file, or correct the slot. A file whose name does not start with a
// slot id and one of `-`, `_` or `.` is not compared.
rules: "slots/file-prefix": {
	summary:      "A release's file starts with its slot"
	fix:          "Rename the file, or correct the slot."
	severity:     "warning"
	scope:        "cluster"
	slotReleases: _

	findings: [for r in slotReleases if r.slot != _|_ && r.prefix != _|_ if r.slot != r.prefix {
		r.at
		message: "has slot \(r.slot), but its file's name starts with \(r.prefix)"
	}]
}
