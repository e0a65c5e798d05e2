package policy

// A node that already has the image does not pull it again, so pods that ask for
// latest end up on different versions. This comment is what `clustervet explain` prints.
rules: "example/pinned-image": {
	summary:  "No image has the tag latest"
	fix:      "Name a version or a digest."
	severity: "warning"
	kinds: ["*"]

	// The rule skips what has no pod. `object: _` would give it the whole manifest.
	pod: _
	findings: [for c in pod.containers if c.image != _|_ if c.image =~ ":latest$" {
		message: "the image \(c.image) is not pinned"
		path:    "\(c.path).image"
	}]
}
