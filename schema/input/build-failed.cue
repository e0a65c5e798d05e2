package input

// kustomize, Flux, Helm or Terraform would stop: a file or path is missing,
// kustomizations include each other, a patch finds no object, or a template
// fails. Flux then keeps the last good state and says so only in the status of
// its Kustomization or HelmRelease, so the merged change never arrives.
//
//     resources:
//       - deployment.yml    # the file is deployment.yaml
//
// The message is the tool's own reason. Nothing that the build would have made is
// judged until it is mended.
rules: "input/build-failed": {
	summary:  "kustomize, Flux and Helm can build what they are given"
	fix:      "Correct what the message names."
	severity: "error"
}
