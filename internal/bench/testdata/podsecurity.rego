# The commonest Pod Security checks, for conftest: less work than clustervet does on the same input.
package main

# A complete rule is evaluated once; a partial one would be searched again for each workload.
namespaces := [doc.contents.metadata | some doc in input; doc.contents.kind == "Namespace"]

enforced := {meta.name: meta.labels["pod-security.kubernetes.io/enforce"] | some meta in namespaces}

fails_baseline(pod) if pod.hostPID

fails_baseline(pod) if pod.hostNetwork

fails_baseline(pod) if pod.volumes[_].hostPath

fails_baseline(pod) if pod.containers[_].securityContext.privileged

fails(pod, level) if {
	level != "privileged"
	fails_baseline(pod)
}

fails(pod, "restricted") if not pod.securityContext.runAsNonRoot

fails(pod, "restricted") if {
	some container in pod.containers
	not locked(container.securityContext)
}

locked(context) if {
	context.allowPrivilegeEscalation == false
	"ALL" in context.capabilities.drop
}

deny contains sprintf("%s/%s is refused", [meta.namespace, meta.name]) if {
	some doc in input
	meta := doc.contents.metadata
	fails(doc.contents.spec.template.spec, enforced[meta.namespace])
}
