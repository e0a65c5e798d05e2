package input

// kubectl takes the last of two equal keys and drops the first without a word.
//
//     env: [{name: A, value: "1"}]
//     env: [{name: B, value: "2"}]    # A is gone
//
// A repeated apiVersion or kind means that the `---` between two objects is
// missing, so that only the second is applied.
rules: "input/duplicate-key": {
	summary:  "No mapping has a key twice"
	fix:      "Remove one of the two, or merge them."
	severity: "error"
}
