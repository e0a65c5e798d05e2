package slots

// The release has its file and its entry, but the folder's kustomization.yaml
// does not list the file. Flux applies the build, so the release never reaches
// the cluster and nothing reports it missing.
//
//	resources:
//	  - 01-cilium.yaml    # and 28-reloader.yaml lies beside it
//
// List the file. The rule needs the kit folder: slots.dir, or --kit-dir.
rules: "slots/unlisted": {
	summary:      "Every release in the kit folder is in its build"
	fix:          "List the file under resources in kustomization.yaml."
	severity:     "error"
	scope:        "cluster"
	slotReleases: _

	findings: [for r in slotReleases if r.leftOutOf != _|_ {
		r.at
		message: "is not in the build of \(r.leftOutOf), so it is never applied"
	}]
}
