package podsecurity

// The pods fail the cluster's default enforce level, and the input does not show
// their Namespace. They will be refused, with a FailedCreate event as the only
// trace, unless that Namespace has a label that admits them.
//
//     helm template agent ./chart | clustervet check - --profile talos -n logs
//
// Declare the Namespace, or state its labels in the config:
//
//     podSecurity:
//       namespaces:
//         logs: {enforce: privileged}
//
// Config: profile, podSecurity.namespaces.
rules: "podsecurity/namespace-unknown": {
	summary:  "A workload that needs a looser level has a known Namespace"
	fix:      "Declare the Namespace, or state its labels under podSecurity.namespaces."
	severity: "warning"
	kinds: ["*"]
	admission: _
	when:      admission.outcome == "labels-unknown"

	let ns = admission.namespace
	let settle = "\((_relabel & {of: ns, level: admission.admittedAt}).out); if it is made elsewhere, state its labels under podSecurity.namespaces."
	findings: [{
		message: "unless the Namespace \(ns.name), which is not in the input, has a looser label, the pod violates \((_refusal & {of: admission.enforce}).out)"
		path:    admission.enforce.path
		fix:     "\(settle) \((_origin & {of: ns}).out)\((_providerNote & {of: admission.enforce, added: admission.providerAdded}).out)"
	}]
	unchecked: [{
		reason: "the labels of the Namespace \(ns.name) are unknown, and the pod fails the cluster's default level"
		cause:  "a Namespace is not in the input"
		fix:    "Declare the Namespace, or state its labels under podSecurity.namespaces."
	}]
}
