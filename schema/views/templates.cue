package views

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
