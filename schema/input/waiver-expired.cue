package input

// A waiver holds through the day of its `expires`, in UTC. After that it waives
// nothing, and the findings that it covered count again.
//
//     waivers:
//       - {rule: keel/floating-tag, reason: until the next release, expires: 2020-01-31}
//
// `--now DATE` shows what a later day will bring.
rules: "input/waiver-expired": {
	summary:  "No waiver is past its date"
	fix:      "Fix what it waived and remove it, or set a later date."
	severity: "warning"
}
