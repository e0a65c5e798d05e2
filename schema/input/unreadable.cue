package input

// A file that was given as PATH, looks like a manifest or is Terraform cannot be
// read, cannot be parsed, or is past a limit. What it holds is missing from the
// run, so a clean report would mean little: the exit status is 2, and the other
// files are still judged.
//
//     metadata:
//     <TAB>name: web
//
// This rule cannot be waived or switched off. To leave a file out, list it under
// `ignore` in the config.
rules: "input/unreadable": {
	summary:  "Every manifest can be read and parsed"
	fix:      "Correct the file, or list it under ignore in the config."
	severity: "error"
}
