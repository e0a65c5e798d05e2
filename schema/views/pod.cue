// Package views describes the facts that a rule may declare beside its own
// fields. `pod: _` is enough; `pod: views.#Pod` also catches a misspelt field.
package views

#Views: {
	// The manifest, as it would be applied.
	object?: _

	// For every kind that makes pods.
	pod?: #Pod

	// For a Namespace and whatever lies in one.
	podSecurity?: #PodSecurity

	// For the kinds that Keel watches.
	keel?: _
}

// The pod template of a workload, or a Pod itself, as written.
#Pod: {
	// Where spec is in the object, such as spec.template.spec.
	path: string
	metadata: {...}
	spec: {...}

	// The init, regular and ephemeral containers, in that order.
	containers: [...#Container]
}

// A container's own fields, and two more.
#Container: {
	// Where it is in the object, such as spec.template.spec.containers[0].
	path: string
	list: "initContainers" | "containers" | "ephemeralContainers"
	...
}

// Where each kind holds its pod template. In a path, [] is every item of a list.
// controller creates the pods, and an operator completes a partial template.
podTemplates: [...{group: string, kind: string, path: string, controller: *"" | string, partial: *false | bool}]
podTemplates: [
	{group: "", kind: "Pod", path: ""},
	{group: "", kind: "PodTemplate", path: "template"},
	{group: "", kind: "ReplicationController", path: "spec.template", controller: "replication-controller"},
	{group: "apps", kind: "Deployment", path: "spec.template", controller: "replicaset-controller"},
	{group: "apps", kind: "ReplicaSet", path: "spec.template", controller: "replicaset-controller"},
	{group: "apps", kind: "StatefulSet", path: "spec.template", controller: "statefulset-controller"},
	{group: "apps", kind: "DaemonSet", path: "spec.template", controller: "daemon-set-controller"},
	{group: "batch", kind: "Job", path: "spec.template", controller: "job-controller"},
	{group: "batch", kind: "CronJob", path: "spec.jobTemplate.spec.template", controller: "job-controller"},
	{group: "argoproj.io", kind: "Rollout", path: "spec.template"},
	{group: "keda.sh", kind: "ScaledJob", path: "spec.jobTargetRef.template"},
	{group: "elasticsearch.k8s.elastic.co", kind: "Elasticsearch", path: "spec.nodeSets[].podTemplate", partial: true},
]
