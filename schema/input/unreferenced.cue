package input

// A manifest lies in or under a kustomization's folder, or in a Flux repository,
// and nothing lists it. It looks deployed, and never reaches a cluster.
//
//     resources: [deployment.yaml]    # service.yaml lies beside it
//
// Such files are not judged. There is one finding for each folder of them; the
// config key `ignore` leaves out those that are examples or spare parts.
rules: "input/unreferenced": {
	summary:  "Every manifest is applied by something"
	fix:      "List it in a kustomization, pass it as PATH, or ignore it in the config."
	severity: "info"
}
