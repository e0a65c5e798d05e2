package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const (
	fluxReleases = 100
	fluxCharts   = 10
)

// BenchmarkFlux renders and judges a Flux repository with a Kustomization and a
// HelmRelease for each app. Where they are installed, kustomize and helm only render it.
func BenchmarkFlux(b *testing.B) {
	root := writeFluxRepository(b)
	binary := build(b)

	b.Run("clustervet", func(b *testing.B) {
		measure(b, root, func(run runner) {
			var report struct {
				Summary struct{ Objects, Unchecked int }
			}
			if err := json.Unmarshal(run(binary, "check", ".", "--offline", "--fail-on", "never", "-o", "json"), &report); err != nil {
				b.Fatal(err)
			}
			// Each app has a Kustomization, a Namespace, a HelmRelease and the chart's four objects.
			if report.Summary.Objects != 7*fluxReleases || report.Summary.Unchecked != 0 {
				b.Fatalf("not everything was rendered: %+v", report.Summary)
			}
		})
	})

	_, noKustomize := exec.LookPath("kustomize")
	if _, noHelm := exec.LookPath("helm"); noHelm != nil || noKustomize != nil {
		return
	}
	b.Run("kustomize+helm", func(b *testing.B) {
		measure(b, root, func(run runner) {
			for i := range fluxReleases {
				app := fmt.Sprint("app", i)
				run("kustomize", "build", "apps/"+app)
				run("helm", "template", app, fmt.Sprint("charts/chart", i%fluxCharts), "-n", app, "--set", fmt.Sprint("tag=1.", i, ".0"))
			}
		})
	})
}

func writeFluxRepository(b *testing.B) string {
	root := b.TempDir()
	write := func(dir, archive string) {
		if err := txtar.Write(txtar.Parse([]byte(archive)), filepath.Join(root, dir)); err != nil {
			b.Fatal(err)
		}
	}
	for i := range fluxCharts {
		write(fmt.Sprint("charts/chart", i), fmt.Sprintf("-- Chart.yaml --\napiVersion: v2\nname: chart%d\nversion: 1.0.0\n%s", i, fluxChart))
	}
	for i := range fluxReleases {
		write(".", fmt.Sprintf(fluxApp, i, i%fluxCharts))
	}
	return root
}

const fluxApp = `-- clusters/main/app%[1]d.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app%[1]d, namespace: flux-system}
spec:
  path: ./apps/app%[1]d
  sourceRef: {kind: GitRepository, name: flux-system}
-- apps/app%[1]d/kustomization.yaml --
namespace: app%[1]d
resources: [release.yaml]
-- apps/app%[1]d/release.yaml --
apiVersion: v1
kind: Namespace
metadata:
  name: app%[1]d
  labels: {pod-security.kubernetes.io/enforce: baseline}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app%[1]d}
spec:
  chart:
    spec:
      chart: ./charts/chart%[2]d
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values: {tag: 1.%[1]d.0}
`

const fluxChart = `-- values.yaml --
tag: 1.0.0
host: "{{ .Release.Name }}.example.com"
ports: {http: 8080, metrics: 9090}
resources: {limits: {memory: 256Mi}, requests: {cpu: 100m}}
securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
-- templates/_helpers.tpl --
{{- define "labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | trunc 63 }}
{{- end }}
{{- define "metadata" -}}
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "labels" . | nindent 4 }}
{{- end }}
-- templates/account.yaml --
apiVersion: v1
kind: ServiceAccount
{{ include "metadata" . }}
-- templates/config.yaml --
apiVersion: v1
kind: ConfigMap
{{ include "metadata" . }}
data:
  host: {{ tpl .Values.host . | quote }}
-- templates/service.yaml --
apiVersion: v1
kind: Service
{{ include "metadata" . }}
spec:
  selector: {{- include "labels" . | nindent 4 }}
  ports:
  {{- range $name, $port := .Values.ports }}
  - {name: {{ $name }}, port: {{ $port }}}
  {{- end }}
-- templates/deployment.yaml --
apiVersion: apps/v1
kind: Deployment
{{ include "metadata" . }}
spec:
  selector:
    matchLabels: {{- include "labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum | quote }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
      - name: main
        image: example.com/{{ .Chart.Name }}:{{ .Values.tag }}
        resources: {{- toYaml .Values.resources | nindent 10 }}
        securityContext: {{- toYaml .Values.securityContext | nindent 10 }}
`
