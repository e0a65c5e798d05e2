package podsecurity

import (
	"list"
	"strings"
)

// From 1.25 the checks on Linux features pass a Windows pod.
_onWindows: {pod: _, out: pod.minor >= 25 && (*pod.spec.os.name | "") == "windows"}

checks: privilegeEscalation: {
	input: _
	let bad = [for c in input.containers if (*c.securityContext.allowPrivilegeEscalation | true) {c}]
	when: !(_onWindows & {pod: input}).out
	output: [if len(bad) > 0 {
		reason: "allowPrivilegeEscalation != false"
		detail: "\((_named & {noun: "container", of: bad}).out) must set securityContext.allowPrivilegeEscalation=false"
		path:   "\(bad[0].path).securityContext.allowPrivilegeEscalation"
	}]
}

checks: droppedCapabilities: {
	input: _
	let keeping = [for c in input.containers if !list.Contains(*c.securityContext.capabilities.drop | [], "ALL") {c}]
	let adding = _adding & {containers: input.containers, allowed: ["NET_BIND_SERVICE"]}
	let faults = [
		if len(keeping) > 0 {"\((_named & {noun: "container", of: keeping}).out) must set securityContext.capabilities.drop=[\"ALL\"]"},
		if len(adding.bad) > 0 {adding.detail},
	]
	when: !(_onWindows & {pod: input}).out
	output: [if len(faults) > 0 {
		reason: "unrestricted capabilities"
		detail: strings.Join(faults, "; ")
		path:   "\([for c in keeping {c.path}, for c in adding.bad {c.path}][0]).securityContext.capabilities"
	}]
}

checks: procMountAlways: {
	input: _
	output: (_procMount & {containers: input.containers}).out
}

allowedVolumeTypes: ["configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret"]

// A volume with none of these or the allowed ones is an emptyDir.
restrictedVolumeTypes: [
	"hostPath", "gcePersistentDisk", "awsElasticBlockStore", "gitRepo", "nfs", "iscsi", "glusterfs",
	"rbd", "flexVolume", "cinder", "cephfs", "flocker", "fc", "azureFile", "vsphereVolume",
	"quobyte", "azureDisk", "photonPersistentDisk", "portworxVolume", "scaleIO", "storageos",
]

checks: volumeTypes: {
	input: _
	let bad = [
		for v in input.volumes if len([for t in allowedVolumeTypes if v.sources[t] != _|_ {t}]) == 0
		let has = [for t in restrictedVolumeTypes if (*v.sources[t] | false) {t}]
		if len(has) > 0 {name: v.name, path: v.path, type: has[0]},
	]
	let types = (_sortedSet & {values: [for v in bad {v.type}]}).out
	let subject = "\((_named & {noun: "volume", of: bad}).out) \((_uses & {n: len(bad)}).out)"
	output: [if len(bad) > 0 {
		reason: "restricted volume types"
		detail: "\(subject) restricted volume type\((_s & {n: len(types)}).out) \((_quoted & {values: types}).out)"
		path:   "\(bad[0].path).\(bad[0].type)"
	}]
}

checks: runAsNonRoot: {
	input: _
	let who = _who & {
		pods: [if !(*input.spec.securityContext.runAsNonRoot | true) {path: input.path}]
		containers: [for c in input.containers if !(*c.securityContext.runAsNonRoot | true) {c}]
	}
	let silent = [if input.spec.securityContext.runAsNonRoot == _|_ for c in input.containers if c.securityContext.runAsNonRoot == _|_ {c}]
	when: !(_inUserNamespace & {pod: input}).out
	output: [
		if len(who.parts) > 0 {
			reason: "runAsNonRoot != true"
			detail: "\(who.out) must not set securityContext.runAsNonRoot=false"
			path:   "\(who.path).runAsNonRoot"
		},
		if len(who.parts) == 0 && len(silent) > 0 {
			reason: "runAsNonRoot != true"
			detail: "pod or \((_named & {noun: "container", of: silent}).out) must set securityContext.runAsNonRoot=true"
			path:   "\(silent[0].path).securityContext.runAsNonRoot"
		},
	]
}

checks: runAsUser: {
	input: _
	let who = _who & {
		pods: [if (*input.spec.securityContext.runAsUser | 1) == 0 {path: input.path}]
		containers: [for c in input.containers if (*c.securityContext.runAsUser | 1) == 0 {c}]
	}
	when: !(_inUserNamespace & {pod: input}).out
	output: [if len(who.parts) > 0 {
		reason: "runAsUser=0"
		detail: "\(who.out) must not set runAsUser=0"
		path:   "\(who.path).runAsUser"
	}]
}

checks: seccompRequired: {
	input: _
	let unconfined = (_seccomp & {pod: input}).out
	let silent = [if input.spec.securityContext.seccompProfile == _|_ for c in input.containers if c.securityContext.seccompProfile == _|_ {c}]
	when: !(_onWindows & {pod: input}).out
	output: [
		for violation in unconfined {violation},
		if len(unconfined) == 0 && len(silent) > 0 {
			reason: "seccompProfile"
			detail: "pod or \((_named & {noun: "container", of: silent}).out) must set securityContext.seccompProfile.type to \"RuntimeDefault\" or \"Localhost\""
			path:   "\(silent[0].path).securityContext.seccompProfile"
		},
	]
}
