# The commonest Pod Security checks, for conftest: less work than clustervet does on the same input.
package main

enforced[doc.contents.metadata.name] := doc.contents.metadata.labels["pod-security.kubernetes.io/enforce"] if {
	some doc in input
	doc.contents.kind == "Namespace"
}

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
