package kustomize

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// application is a workload that refers to objects of its own, of a neighbour, and of all.
func application(name, neighbour, namespace string) string {
	return strings.NewReplacer("NAME", name, "NEIGHBOUR", neighbour, "SPACE", namespace).Replace(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, namespace: SPACE, labels: {app: NAME}}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      serviceAccountName: NEIGHBOUR
      containers:
      - name: main
        image: example.com/app:1
        envFrom: [{configMapRef: {name: NEIGHBOUR}}, {configMapRef: {name: settings}}, {secretRef: {name: token}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, namespace: SPACE}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME, namespace: SPACE}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NAME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: NEIGHBOUR, namespace: SPACE}]
`)
}

// randomFleet is three bases under one overlay, each with a random choice of fields.
func randomFleet(random *rand.Rand) string {
	const bases, each = 3, 16
	var archive strings.Builder
	some := func(fields ...string) {
		for _, field := range fields {
			if random.IntN(2) == 0 {
				archive.WriteString(field + "\n")
			}
		}
	}
	anyApp := func() string { return fmt.Sprintf("app-%d-%d", random.IntN(bases), random.IntN(each)) }
	for base := range bases {
		fmt.Fprintf(&archive, "-- base%d/apps.yaml --\n", base)
		for app := range each {
			archive.WriteString("---" + application(fmt.Sprintf("app-%d-%d", base, app), anyApp(), "one"))
		}
		fmt.Fprintf(&archive, "-- base%d/kustomization.yaml --\nresources: [apps.yaml]\n", base)
		if base == 0 {
			archive.WriteString("configMapGenerator: [{name: settings, namespace: one, literals: [a=1]}]\n")
		}
		some(fmt.Sprintf("namespace: space-%d", random.IntN(2)), fmt.Sprintf("namePrefix: p%d-", base), "commonAnnotations: {from: base}",
			fmt.Sprintf("replicas: [{name: app-%d-3, count: 4}]", base))
	}
	archive.WriteString("-- top/kustomization.yaml --\nresources: [../base0, ../base1, ../base2]\n")
	some("namespace: top", "nameSuffix: -s", "components: [../extra]", "labels: [{pairs: {tier: gold}, includeSelectors: true}]",
		"images: [{name: example.com/app, newTag: '2'}]", "secretGenerator: [{name: token, namespace: one, literals: [b=2]}]",
		"configMapGenerator: [{name: settings, namespace: one, behavior: merge, literals: [c=3]}]")
	fmt.Fprintf(&archive, `patches:
- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: one}, spec: {paused: true}}'
- target: {kind: Deployment, name: app-1-.*}
  patch: '[{"op": "add", "path": "/spec/template/spec/volumes", "value": [{"name": "v", "configMap": {"name": "%s"}}]}]'
- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: one}, $patch: delete}'
-- extra/kustomization.yaml --
kind: Component
patches:
- target: {labelSelector: app}
  patch: '{kind: Any, metadata: {name: any, annotations: {from: component}}}'
`, anyApp(), anyApp(), anyApp())
	return archive.String()
}

func TestBatchesEqualOneBuild(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b := unpack(t, randomFleet(rand.New(rand.NewPCG(seed, 1))))
			p := b.newPlanner(t.Context(), nil)
			p.top(b.request("top"))
			if batches := p.split(16); len(batches) < 2 {
				t.Fatalf("%d batches", len(batches))
			}
			b.batchSize = 16
			if !agreesWithLibrary(t, b, "top") {
				t.Error("the build fails")
			}
		})
	}
}

func TestEntangledPlansAreBuiltWhole(t *testing.T) {
	for field, whole := range map[string]bool{
		"namePrefix: a-": false,
		"replacements: [{source: {kind: ServiceAccount, name: a1}, targets: [{select: {kind: Deployment}, fieldPaths: [metadata.labels.app]}]}]": true,
		`patches: [{target: {name: a1}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "b"}]'}]`:                                  true,
	} {
		b := unpack(t, fleet(10, field))
		p := b.newPlanner(t.Context(), nil)
		p.top(b.request("."))
		if got := p.split(4) == nil; got != whole {
			t.Errorf("with %s, built whole = %t", field, got)
		}
	}
}

func fleet(workloads int, fields string) string {
	var archive strings.Builder
	archive.WriteString("-- kustomization.yaml --\nresources: [apps.yaml]\n" + fields + "\n-- apps.yaml --\n")
	for i := range workloads {
		name := fmt.Sprintf("a%d", i)
		archive.WriteString("---" + application(name, name, fmt.Sprintf("team-%d", i/10)))
	}
	return archive.String()
}

func BenchmarkBuild(b *testing.B) {
	for _, fields := range []string{"", "namePrefix: edge-"} {
		for _, workloads := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%d workloads %s", workloads, fields), func(b *testing.B) {
				first := unpack(b, fleet(workloads, fields))
				for b.Loop() {
					if result := New(first.repo, nil).Build(b.Context(), first.request(".")); len(result.Manifests) != 4*workloads {
						b.Fatal(len(result.Manifests), result.Failure)
					}
				}
			})
		}
	}
}
