package views

// What a package of rules gets when it declares `cluster: _` outside any rule.
#Cluster: {
	// "" for a cluster that nothing names.
	name: string

	// The config as it applies to this cluster, with profile and kubeVersion filled in.
	config: {...}

	// The Namespace objects, by name.
	namespaces: [string]: {...}

	// Every object, by namespace, kind and name. Cluster-scoped ones are under "".
	byNamespace: [string]: [string]: [string]: {...}
}
