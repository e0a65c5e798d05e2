package input

// Two declarations have the same group, kind, namespace and name, and differ. Of
// two plain files the later wins. Two Flux Kustomizations, releases or Terraform
// roots overwrite each other's fields on every apply, and each reports success.
//
//     # a.yaml and b.yaml
//     kind: ConfigMap
//     metadata: {name: settings, namespace: shop}
//
// Equal copies are one object, and no finding.
rules: "input/duplicate-object": {
	summary:  "An object is declared once in a cluster"
	fix:      "Keep one of the two, or rename one."
	severity: "warning"
}
