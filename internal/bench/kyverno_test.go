package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

const policyCount = 100

// BenchmarkKyverno shows what 100 Kyverno policies add to 10,000 workloads. No
// run should take more than three times as long as the one with none.
func BenchmarkKyverno(b *testing.B) {
	binary, f := build(b), writeFleet(b, fleetSize, manyFiles)
	for _, c := range []struct {
		name string
		// rules are used in turn, with the policy's number in place of NUMBER.
		rules []string
	}{
		{"none", nil},
		{"mixed", []string{validating, generating, securing, targeting}},
		{"labels", []string{labelling}},
		{"keel", []string{enrolling}},
		{"keel-by-namespace", []string{enrollingRestricted}},
		{"keel-by-label", []string{enrollingOne, enrolling}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var policies strings.Builder
			for i := 0; i < policyCount && c.rules != nil; i++ {
				policies.WriteString(strings.ReplaceAll(policyYAML+c.rules[i%len(c.rules)], "NUMBER", fmt.Sprint(i)))
			}
			writeFile(b, filepath.Join(f.dir, "policies.yaml"), policies.String())
			check(b, binary, f)
		})
	}
}

const policyYAML = `
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: policy-NUMBER}
spec:
  rules:
  - name: rule-NUMBER`

const validating = `
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate: {failureAction: Enforce, pattern: {metadata: {labels: {app: "?*"}}}}`

const generating = `
    match: {any: [{resources: {kinds: [Deployment], selector: {matchLabels: {app: shop-NUMBER}}}}]}
    generate: {apiVersion: v1, kind: ConfigMap, name: extra, namespace: tenant-0, data: {}}`

const securing = `
    match: {any: [{resources: {kinds: [Pod], namespaces: [sandbox-NUMBER]}}]}
    mutate: {patchStrategicMerge: {spec: {+(securityContext): {runAsNonRoot: true}}}}`

const targeting = `
    match: {any: [{resources: {kinds: [ConfigMap], names: [shop-NUMBER]}}]}
    mutate:
      targets: [{apiVersion: apps/v1, kind: Deployment, name: shop-NUMBER}]
      patchStrategicMerge: {metadata: {labels: {reloaded: "true"}}}`

const labelling = `
    match: {any: [{resources: {kinds: [Deployment]}}]}
    mutate: {patchStrategicMerge: {metadata: {labels: {+(owner): platform, seen-by-NUMBER: "true"}}}}`

const keelPatch = `
    mutate:
      patchStrategicMerge:
        metadata:
          annotations: {+(keel.sh/policy): minor, +(keel.sh/trigger): poll, +(keel.sh/pollSchedule): "@every 1h"}`

const enrolling = `
    match: {any: [{resources: {kinds: [Deployment]}}]}` + keelPatch

const enrollingRestricted = `
    match: {any: [{resources: {kinds: [Deployment], namespaceSelector: {matchLabels: {pod-security.kubernetes.io/enforce: restricted}}}}]}
    exclude: {any: [{resources: {namespaces: [sandbox-NUMBER]}}]}` + keelPatch

const enrollingOne = `
    match: {any: [{resources: {kinds: [Deployment], selector: {matchLabels: {app: shop-NUMBER}}}}]}` + keelPatch
