package podsecurity

import (
	"list"
	"strconv"
	"strings"
)

// A check follows the one of k8s.io/pod-security-admission that has its text, and
// gives at most one violation. Its input is the pod as it is created:
//
//	minor        the policy version, 1.N
//	path, spec   the pod's spec and where it is in the object
//	containers   init, regular and ephemeral, each with its path
//	volumes      each with its name, its path and its sources, as {hostPath: true}
//	added        the capabilities that any container adds, sorted
//	annotations  those about AppArmor and seccomp; annotationsPath is where they are

let confined = ["RuntimeDefault", "Localhost"]

checks: appArmor: {
	input: _
	let profile = input.spec.securityContext.appArmorProfile
	let inPod = [if profile != _|_ let t = *profile.type | "" if !list.Contains(confined, t) {path: input.path, type: t}]
	let inContainers = [
		for c in input.containers if c.securityContext.appArmorProfile != _|_
		let t = *c.securityContext.appArmorProfile.type | "" if !list.Contains(confined, t) {name: c.name, path: c.path, type: t},
	]
	let annotated = list.SortStrings([
		for k, v in input.annotations if strings.HasPrefix(k, "container.apparmor.security.beta.kubernetes.io/")
		if v !~ "^(|runtime/default)$|^localhost/" {"\(k)=\(strconv.Quote(v))"},
	])
	let who = _who & {pods: inPod, containers: inContainers}
	let setters = list.Concat([who.parts, [if len(annotated) > 0 {"annotation\((_s & {n: len(annotated)}).out)"}]])
	let found = list.Concat([(_sortedSet & {values: [for x in list.Concat([inPod, inContainers]) {x.type}]}).out, annotated])
	output: [if len(found) > 0 {
		reason: "forbidden AppArmor profile\((_s & {n: len(found)}).out)"
		detail: "\(strings.Join(setters, " and ")) must not set AppArmor profile type to \((_quoted & {values: found}).out)"
		if len(annotated) > 0 {path: input.annotationsPath}
		if len(annotated) == 0 {path: "\(who.path).appArmorProfile.type"}
	}]
}

defaultCapabilities: [
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
	"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
]

// The containers that add a capability other than the allowed ones. To the API server a null item is "".
_adding: {
	containers: _
	allowed: [...]
	bad: [
		for c in containers if c.securityContext.capabilities.add != _|_
		let extra = [for name in c.securityContext.capabilities.add if !list.Contains(allowed, name) {*(name & string) | ""}]
		if len(extra) > 0 {name: c.name, path: c.path, added: extra},
	]
	let names = (_quotedSet & {of: [for c in bad for name in c.added {name}]}).out
	detail: "\((_named & {noun: "container", of: bad}).out) must not include \(names) in securityContext.capabilities.add"
}

checks: addedCapabilities: {
	input: _
	let adding = _adding & {containers: input.containers, allowed: defaultCapabilities}
	when: len([for name in input.added if !list.Contains(defaultCapabilities, name) {name}]) > 0
	output: [{
		reason: "non-default capabilities"
		detail: adding.detail
		path:   "\(adding.bad[0].path).securityContext.capabilities.add"
	}]
}

checks: hostNamespaces: {
	input: _
	let shared = [
		if (*input.spec.hostNetwork | false) {"hostNetwork"},
		if (*input.spec.hostPID | false) {"hostPID"},
		if (*input.spec.hostIPC | false) {"hostIPC"},
	]
	output: [if len(shared) > 0 {
		reason: "host namespaces"
		detail: strings.Join([for field in shared {"\(field)=true"}], ", ")
		path: "\(input.path).\(shared[0])"
	}]
}

checks: hostPathVolumes: {
	input: _
	let bad = [for v in input.volumes if (*v.sources.hostPath | false) {v}]
	output: [if len(bad) > 0 {
		reason: "hostPath volumes"
		detail: (_named & {noun: "volume", of: bad}).out
		path: "\(bad[0].path).hostPath"
	}]
}

checks: hostPorts: {
	input: _
	let bad = [
		for c in input.containers if c.ports != _|_
		let open = [for i, p in c.ports if (*p.hostPort | 0) != 0 {index: i, number: p.hostPort}]
		if len(open) > 0 {name: c.name, path: c.path, ports: open},
	]
	let numbers = (_sortedSet & {values: [for c in bad for p in c.ports {"\(p.number)"}]}).out
	when: len(bad) > 0
	output: [{
		reason: "hostPort"
		detail: "\((_named & {noun: "container", of: bad}).out) \((_uses & {n: len(bad)}).out) hostPort\((_s & {n: len(numbers)}).out) \(strings.Join(numbers, ", "))"
		path:   "\(bad[0].path).ports[\(bad[0].ports[0].index)].hostPort"
	}]
}

// Each path is spelt out, so that an unknown port or period of a probe is not read.
checks: probeHosts: {
	input: _
	let bad = [
		for c in input.containers
		for h in [
			{at: "livenessProbe.httpGet", host: *c.livenessProbe.httpGet.host | ""},
			{at: "livenessProbe.tcpSocket", host: *c.livenessProbe.tcpSocket.host | ""},
			{at: "readinessProbe.httpGet", host: *c.readinessProbe.httpGet.host | ""},
			{at: "readinessProbe.tcpSocket", host: *c.readinessProbe.tcpSocket.host | ""},
			{at: "startupProbe.httpGet", host: *c.startupProbe.httpGet.host | ""},
			{at: "startupProbe.tcpSocket", host: *c.startupProbe.tcpSocket.host | ""},
			{at: "lifecycle.postStart.httpGet", host: *c.lifecycle.postStart.httpGet.host | ""},
			{at: "lifecycle.postStart.tcpSocket", host: *c.lifecycle.postStart.tcpSocket.host | ""},
			{at: "lifecycle.preStop.httpGet", host: *c.lifecycle.preStop.httpGet.host | ""},
			{at: "lifecycle.preStop.tcpSocket", host: *c.lifecycle.preStop.tcpSocket.host | ""},
		] if h.host != "" {name: c.name, host: h.host, path: "\(c.path).\(h.at).host"},
	]
	let names = (_sortedSet & {values: [for x in bad {x.name}]}).out
	let hosts = (_sortedSet & {values: [for x in bad {x.host}]}).out
	let subject = "container\((_s & {n: len(names)}).out) \((_quoted & {values: names}).out) \((_uses & {n: len(names)}).out)"
	when: len(bad) > 0
	output: [{
		reason: "probe or lifecycle host"
		detail: "\(subject) probe or lifecycle host\((_s & {n: len(hosts)}).out) \((_quoted & {values: hosts}).out)"
		path:   bad[0].path
	}]
}

checks: privileged: {
	input: _
	let bad = [for c in input.containers if (*c.securityContext.privileged | false) {c}]
	output: [if len(bad) > 0 {
		reason: "privileged"
		detail: "\((_named & {noun: "container", of: bad}).out) must not set securityContext.privileged=true"
		path:   "\(bad[0].path).securityContext.privileged"
	}]
}

// From 1.35 a pod in a user namespace may be root, and may unmask /proc at the baseline level.
_inUserNamespace: {pod: _, out: pod.minor >= 35 && !(*pod.spec.hostUsers | true)}

_procMount: {
	containers: _
	let bad = [for c in containers if (*c.securityContext.procMount | "Default") != "Default" {c}]
	let mounts = (_quotedSet & {of: [for c in bad {c.securityContext.procMount}]}).out
	out: [if len(bad) > 0 {
		reason: "procMount"
		detail: "\((_named & {noun: "container", of: bad}).out) must not set securityContext.procMount to \(mounts)"
		path:   "\(bad[0].path).securityContext.procMount"
	}]
}

checks: procMount: {
	input: _
	when: !(_inUserNamespace & {pod: input}).out
	output: (_procMount & {containers: input.containers}).out
}

checks: seLinux: {
	input: _
	let allowed = ["", "container_t", "container_init_t", "container_kvm_t", if input.minor >= 31 {"container_engine_t"}]
	let set = [
		if input.spec.securityContext.seLinuxOptions != _|_ {pod: true, path: input.path, options: input.spec.securityContext.seLinuxOptions},
		for c in input.containers if c.securityContext.seLinuxOptions != _|_ {
			{pod: false, name: c.name, path: c.path, options: c.securityContext.seLinuxOptions}
		},
	]
	let bad = [
		for x in set let t = *x.options.type | "" let u = (*x.options.user | "") != "" let r = (*x.options.role | "") != ""
		if u || r || !list.Contains(allowed, t) {setter: x, type: t, user: u, role: r},
	]
	let types = (_sortedSet & {values: [for x in bad if !list.Contains(allowed, x.type) {x.type}]}).out
	let who = _who & {pods: [for x in bad if x.setter.pod {x.setter}], containers: [for x in bad if !x.setter.pod {x.setter}]}
	let faults = [
		if len(types) > 0 {"type\((_s & {n: len(types)}).out) \((_quoted & {values: types}).out)"},
		if len([for x in bad if x.user {x}]) > 0 {"user may not be set"},
		if len([for x in bad if x.role {x}]) > 0 {"role may not be set"},
	]
	output: [if len(bad) > 0 {
		reason: "seLinuxOptions"
		detail: "\(who.out) set forbidden securityContext.seLinuxOptions: \(strings.Join(faults, "; "))"
		path:   "\(who.path).seLinuxOptions"
	}]
}

checks: seccompAnnotations: {
	input: _
	let read = ["seccomp.security.alpha.kubernetes.io/pod", for c in input.containers {"container.seccomp.security.alpha.kubernetes.io/\(c.name)"}]
	let bad = (_sortedSet & {values: [
		for k in read if input.annotations[k] != _|_
		if input.annotations[k] !~ "^(runtime|docker)/default$|^localhost/" {"\(k)=\(strconv.Quote(input.annotations[k]))"},
	]}).out
	when: len(input.annotations) > 0
	output: [if len(bad) > 0 {
		reason: "seccompProfile"
		detail: "forbidden annotation\((_s & {n: len(bad)}).out) \(strings.Join(bad, ", "))"
		path:   input.annotationsPath
	}]
}

_seccomp: {
	pod: _
	let profile = pod.spec.securityContext.seccompProfile
	let inPod = [if profile != _|_ let t = *profile.type | "" if !list.Contains(confined, t) {path: pod.path, type: t}]
	let inContainers = [
		for c in pod.containers if c.securityContext.seccompProfile != _|_
		let t = *c.securityContext.seccompProfile.type | "" if !list.Contains(confined, t) {name: c.name, path: c.path, type: t},
	]
	let who = _who & {pods: inPod, containers: inContainers}
	let types = [for x in list.Concat([inPod, inContainers]) {x.type}]
	out: [if len(types) > 0 {
		reason: "seccompProfile"
		detail: "\(who.out) must not set securityContext.seccompProfile.type to \((_quotedSet & {of: types}).out)"
		path:   "\(who.path).seccompProfile.type"
	}]
}

checks: seccomp: {
	input: _
	output: (_seccomp & {pod: input}).out
}

// Each with the first policy version that allows it.
safeSysctls: {
	"kernel.shm_rmid_forced":              0
	"net.ipv4.ip_local_port_range":        0
	"net.ipv4.tcp_syncookies":             0
	"net.ipv4.ping_group_range":           0
	"net.ipv4.ip_unprivileged_port_start": 0
	"net.ipv4.ip_local_reserved_ports":    27
	"net.ipv4.tcp_keepalive_time":         29
	"net.ipv4.tcp_fin_timeout":            29
	"net.ipv4.tcp_keepalive_intvl":        29
	"net.ipv4.tcp_keepalive_probes":       29
	"net.ipv4.tcp_rmem":                   32
	"net.ipv4.tcp_wmem":                   32
	"net.ipv4.tcp_slow_start_after_idle":  37
	"net.ipv4.tcp_notsent_lowat":          37
}

checks: sysctls: {
	input: _
	let safe = [for name, since in safeSysctls if since <= input.minor {name}]
	let bad = [for s in *input.spec.securityContext.sysctls | [] let name = *s.name | "" if !list.Contains(safe, name) {name}]
	output: [if len(bad) > 0 {
		reason: "forbidden sysctls"
		detail: strings.Join(bad, ", ")
		path:   "\(input.path).securityContext.sysctls"
	}]
}

checks: hostProcess: {
	input: _
	let who = _who & {
		pods: [if (*input.spec.securityContext.windowsOptions.hostProcess | false) {path: input.path}]
		containers: [for c in input.containers if (*c.securityContext.windowsOptions.hostProcess | false) {c}]
	}
	output: [if len(who.parts) > 0 {
		reason: "hostProcess"
		detail: "\(who.out) must not set securityContext.windowsOptions.hostProcess=true"
		path:   "\(who.path).windowsOptions.hostProcess"
	}]
}
