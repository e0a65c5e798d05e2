package input

// The API server cannot decode the object, most often because YAML read an
// unquoted value as a number or a boolean.
//
//     env:
//       - {name: PORT, value: 8080}    # must be "8080"
//
// Checked are labels, annotations, a ConfigMap's data, env values, and the fields
// that built-in rules read. The field counts as unknown for the other rules. Use
// kubeconform to validate whole objects.
rules: "input/wrong-type": {
	summary:  "Fields have the type that the API server expects"
	fix:      "Write the value with the type that the message names; quote a string."
	severity: "error"
}
