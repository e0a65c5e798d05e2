package views

// `keel` is what Keel will do to a Deployment, StatefulSet, DaemonSet or CronJob,
// after Kyverno's mutate rules. Every such workload has it, updated or not.
// A value that the input does not show leaves a rule that reads it unchecked.
//
//	keel: views.#Keel
//	findings: [for c in keel.containers if c.action == "move-to-any-tag" {
//		message: "Keel may move \(c.image) to any tag"
//		path:    c.path
//	}]
#Keel: {
	// The value of keel.sh/policy that Keel reads; "" if there is none.
	policy: string

	// Whether that is a policy under which Keel updates.
	active: bool

	// Where it comes from: "annotation", "label", "ClusterPolicy/NAME",
	// "Policy/NAMESPACE/NAME", or "" if there is none.
	source: string

	// Whether Keel reads match-tag as on. Only the policy force uses it.
	matchTag: bool

	// Whether a semver policy keeps to the tag's -suffix.
	matchPreRelease: bool

	// "" if the policy is not active.
	trigger: "poll" | "webhook" | ""

	// "" where Keel's default applies.
	pollSchedule: string

	// The init containers, then the containers.
	containers: [...{
		name: string
		init: bool

		// The image as written, and the path of that field.
		image: string
		path:  string

		// Whether the tag neither starts with N.N.N nor holds a hash, as latest or 3.1-alpine.
		floating: bool

		// Whether the policy is active and selects this container.
		tracked: bool

		action: "nothing" | "roll-on-digest" | "move-within-bound" | "move-to-any-tag"

		// The bound of a move, why nothing happens, or the approvals needed.
		detail: string
	}]
}
