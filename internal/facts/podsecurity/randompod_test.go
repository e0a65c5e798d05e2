package podsecurity

import (
	"math/rand/v2"
	"strconv"
)

// object is a part of a manifest. A nil value is an absent field.
type object = map[string]any

type dice struct{ *rand.Rand }

// maybe picks one of the values once in n times.
func (d dice) maybe(n int, values ...any) any {
	if d.IntN(n) > 0 {
		return nil
	}
	return values[d.IntN(len(values))]
}

func (d dice) some(most int, item func() any) []any {
	items := []any{}
	for range d.IntN(most + 1) {
		items = append(items, item())
	}
	return items
}

func (d dice) name() string { return []string{"web", "b", "a", "side-car", `q"uote`}[d.IntN(5)] }

func (d dice) profile() any {
	return d.maybe(3, object{"type": d.maybe(1, "RuntimeDefault", "RuntimeDefault", "Localhost", "Unconfined", "Other", nil)})
}

func (d dice) securityContext() object {
	return object{
		"runAsNonRoot":    d.maybe(2, true, true, false),
		"runAsUser":       d.maybe(3, 0, 1, 1000),
		"seccompProfile":  d.profile(),
		"appArmorProfile": d.maybe(2, d.profile()),
		"windowsOptions":  d.maybe(8, object{"hostProcess": d.maybe(1, true, false)}),
		"seLinuxOptions": d.maybe(6, object{
			"type": d.maybe(2, "", "container_t", "container_engine_t", "spc_t", "unconfined_t"),
			"user": d.maybe(4, "", "root"), "role": d.maybe(4, "", "sysadm_r"), "level": "s0",
		}),
	}
}

func (d dice) handler() any {
	return d.maybe(8, object{d.maybe(1, "httpGet", "tcpSocket").(string): object{"port": 80, "host": d.maybe(1, "", "b.example", "a.example")}})
}

func (d dice) container() any {
	capability := func() any { return d.maybe(1, "ALL", "all", "CHOWN", "CAP_CHOWN", "NET_BIND_SERVICE", "NET_RAW") }
	context := d.securityContext()
	context["privileged"] = d.maybe(5, true, false)
	context["allowPrivilegeEscalation"] = d.maybe(1, nil, true, false, false)
	context["procMount"] = d.maybe(6, "Default", "Unmasked")
	context["capabilities"] = d.maybe(2, object{"add": d.maybe(2, d.some(2, capability)), "drop": d.maybe(1, []any{"ALL"}, d.some(2, capability))})
	return object{
		"name":            d.name(),
		"securityContext": d.maybe(1, nil, context, context, context),
		"ports":           d.maybe(3, d.some(3, func() any { return object{"containerPort": 80, "hostPort": d.maybe(2, 0, 443, 10250, 80)} })),
		"livenessProbe":   d.handler(),
		"readinessProbe":  d.handler(),
		"startupProbe":    d.handler(),
		"lifecycle":       d.maybe(2, object{"postStart": d.handler(), "preStop": d.handler()}),
	}
}

func randomPod(random *rand.Rand) object {
	d := dice{random}
	annotations := object{}
	for range d.IntN(3) {
		key := d.maybe(1, appArmorPrefix+d.name(), "seccomp.security.alpha.kubernetes.io/pod", "container.seccomp.security.alpha.kubernetes.io/"+d.name())
		annotations[key.(string)] = d.maybe(1, "", "runtime/default", "docker/default", "localhost/mine", "unconfined", "a\"b\n")
	}
	context := d.securityContext()
	context["sysctls"] = d.maybe(3, d.some(3, func() any {
		return object{"value": "1", "name": d.maybe(1, "kernel.msgmax", "net/ipv4/tcp_syncookies", "net.ipv4.tcp_syncookies",
			"net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_rmem", "net.ipv4.tcp_notsent_lowat")}
	}))
	volume := func() any {
		source := d.maybe(1, "hostPath", "hostPath", "nfs", "gitRepo", "storageos", "emptyDir", "csi", "image", "secret")
		return object{"name": d.name() + strconv.Itoa(d.IntN(3)), source.(string): object{}}
	}
	return object{
		"metadata": object{"annotations": annotations},
		"spec": object{
			"hostNetwork": d.maybe(5, true, false), "hostPID": d.maybe(6, true, false), "hostIPC": d.maybe(6, true, false),
			"hostUsers":           d.maybe(3, true, false),
			"os":                  d.maybe(4, object{"name": "windows"}, object{"name": "linux"}),
			"securityContext":     d.maybe(1, nil, context, context),
			"volumes":             d.some(3, volume),
			"initContainers":      d.some(1, d.container),
			"containers":          append(d.some(1, d.container), d.container()),
			"ephemeralContainers": d.maybe(4, d.some(1, d.container)),
		},
	}
}
