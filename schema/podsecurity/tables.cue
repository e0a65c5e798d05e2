package podsecurity

prefix: "pod-security.kubernetes.io/"
modes: ["enforce", "audit", "warn"]

// The six labels, less the prefix. They are the keys of the cluster's defaults too.
keys: [for mode in modes for suffix in ["", "-version"] {mode + suffix}]

// A higher rank is stricter.
rank: {privileged: 0, baseline: 1, restricted: 2}

// Whether the API server accepts value for one of the six keys.
_accepts: {
	key:   string
	value: string
	out: [
		if key =~ "-version$" {value =~ #"^(latest|v1\.(0|[1-9][0-9]*))$"#},
		rank[value] != _|_,
	][0]
}

_allowedFor: {
	key: string
	out: [if key =~ "-version$" {"latest or a version such as v1.34"}, "privileged, baseline or restricted"][0]
}

// What each distribution configures. Every version is latest.
profiles: {
	kubernetes: {
		defaults: {enforce: "privileged", audit: "privileged", warn: "privileged"}
		exempt: []
	}
	talos: {
		defaults: {enforce: "baseline", audit: "restricted", warn: "restricted"}
		exempt: ["kube-system"]
	}
	// RKE2 has exempted either of the last two, depending on its version.
	"rke2-cis": {
		defaults: {enforce: "restricted", audit: "restricted", warn: "restricted"}
		exempt: ["kube-system", "tigera-operator", "compliance-operator-system", "cis-operator-system"]
	}
}

// Every cluster has these, without labels.
builtinNamespaces: ["default", "kube-system", "kube-public", "kube-node-lease"]

// Programs that create pods of their own, which the baseline level refuses.
runtimePrograms: [...#RuntimeProgram]
runtimePrograms: [{
	name:      "local-path-provisioner"
	needs:     "hostPath volumes for its helper pods"
	report:    "rancher/local-path-provisioner#283"
	imagePath: "rancher/local-path-provisioner"
}, {
	name:      "The Tailscale operator"
	needs:     "privileged containers for proxies with kernel networking"
	report:    "tailscale/tailscale#12079"
	imagePath: "tailscale/k8s-operator"
}, {
	name:   "Rook"
	needs:  "hostPath volumes for the Ceph daemons"
	report: "rook/rook#11755"
	resource: {group: "ceph.rook.io", kind: "CephCluster", unless: "spec.external.enable"}
}, {
	name:   "Istio without its CNI plugin"
	needs:  "the capabilities NET_ADMIN and NET_RAW for the istio-init container that it injects"
	report: "istio/istio#35894"
	injection: {label: "istio-injection", value: "enabled", deployment: "istiod*", unlessDaemonSet: "istio-cni-node"}
}]

// The least that an unknown value in a pod could ask for; one that is not listed
// is left out. What the pod still violates then is certain.
harmless: {
	let unprivileged = {runAsNonRoot: true, seccompProfile: type: "RuntimeDefault", appArmorProfile: type: "RuntimeDefault"}
	spec: {hostUsers: false, os: name: "windows", securityContext: {unprivileged, sysctls: [{name: "kernel.shm_rmid_forced"}]}}
	containers: [{securityContext: {unprivileged, allowPrivilegeEscalation: false, capabilities: drop: ["ALL"]}}]
}
