package input

// A document is meant as an object but lacks its apiVersion, its kind, or both
// metadata.name and metadata.generateName. It cannot be applied, and no other
// rule sees it.
//
//     kind: ConfigMap
//     metadata: {name: settings}
rules: "input/invalid-object": {
	summary:  "Every object has an apiVersion, a kind and a name"
	fix:      "Add the missing field."
	severity: "error"
}
