package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// layout is how a fleet is laid out on disk.
type layout string

const (
	manyFiles    layout = "files"
	oneFile      layout = "one-file"
	oneNamespace layout = "one-namespace"
	kustomized   layout = "kustomize"
	// prefixed needs the kustomize library, which a kustomization that only lists and labels does not.
	prefixed layout = "kustomize-prefix"
)

var kustomizationHead = map[layout]string{kustomized: "labels: [{pairs: {fleet: bench}}]", prefixed: "namePrefix: edge-"}

const workloadsPerFile = 10

// fleet is a generated repository, and the number of its workloads that Pod Security refuses.
type fleet struct {
	dir      string
	rejected int
}

// writeFleet gives each workload a Service and a ConfigMap, and names and numbers of its own.
func writeFleet(b *testing.B, workloads int, how layout) fleet {
	f, random := fleet{dir: b.TempDir()}, rand.New(rand.NewPCG(1, 1))
	files := map[string]*strings.Builder{}
	write := func(name, format string, args ...any) {
		if files[name] == nil {
			files[name] = &strings.Builder{}
		}
		fmt.Fprintf(files[name], format, args...)
	}
	var namespace, level, file string
	for i := range workloads {
		if i%workloadsPerFile == 0 {
			if file = fmt.Sprintf("part-%d.yaml", i/workloadsPerFile); how == oneFile {
				file = "all.yaml"
			}
			if head := kustomizationHead[how]; head != "" {
				if i == 0 {
					write("kustomization.yaml", "%s\nresources:\n", head)
				}
				write("kustomization.yaml", "  - %s\n", file)
			}
			if how != oneNamespace || i == 0 {
				namespace, level = fmt.Sprint("tenant-", i), []string{"restricted", "baseline", "baseline", "restricted", "privileged"}[i/workloadsPerFile%5]
				write(file, namespaceYAML, namespace, level)
			}
		}
		locked, onHost := random.IntN(100) < map[bool]int{true: 96, false: 45}[level == "restricted"], random.IntN(60) == 0
		if onHost && level != "privileged" || !locked && level == "restricted" {
			f.rejected++
		}
		write(file, "%s", application(random, fmt.Sprint("shop-", i), namespace, locked, onHost))
	}
	for name, text := range files {
		writeFile(b, filepath.Join(f.dir, name), text.String())
	}
	return f
}

func writeFile(b *testing.B, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
}

func application(random *rand.Rand, name, namespace string, locked, onHost bool) string {
	var pod, settings strings.Builder
	if onHost {
		pod.WriteString("      hostPID: true\n")
	}
	if locked {
		pod.WriteString("      securityContext:\n        runAsNonRoot: true\n        seccompProfile:\n          type: RuntimeDefault\n")
	}
	pod.WriteString("      containers:\n")
	for i := range 1 + random.IntN(5)/2 {
		fmt.Fprintf(&pod, containerYAML, name, i, random.IntN(1000), 1024+random.IntN(9000), random.Uint64(), 64+random.IntN(960))
		if locked {
			fmt.Fprintf(&pod, lockedYAML, 1000+random.IntN(60000))
		}
	}
	for i := range 4 + random.IntN(24) {
		fmt.Fprintf(&settings, "    limit.%d: %d\n", i, random.Uint32())
	}
	return fmt.Sprintf(applicationYAML, name, namespace, pod.String(), settings.String())
}

const namespaceYAML = `---
apiVersion: v1
kind: Namespace
metadata:
  name: %s
  labels:
    pod-security.kubernetes.io/enforce: %s
`

const containerYAML = `        - name: %[1]s-c%[2]d
          image: images.example.org/%[1]s/c%[2]d:2.%[3]d.0
          command: ["/bin/serve", "--port", "%[4]d"]
          env:
            - name: BUILD
              value: "%[5]x"
            - name: REGION
              value: north
          ports:
            - name: web
              containerPort: %[4]d
          livenessProbe:
            httpGet:
              path: /healthz
              port: web
          resources:
            limits:
              memory: %[6]dMi
          volumeMounts:
            - name: %[1]s
              mountPath: /etc/shop
`

const lockedYAML = `          securityContext:
            runAsUser: %d
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
`

const applicationYAML = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
  namespace: %[2]s
  labels:
    app: %[1]s
spec:
  selector:
    matchLabels:
      app: %[1]s
  template:
    metadata:
      labels:
        app: %[1]s
    spec:
%[3]s      volumes:
        - name: %[1]s
          configMap:
            name: %[1]s
---
apiVersion: v1
kind: Service
metadata:
  name: %[1]s
  namespace: %[2]s
spec:
  selector:
    app: %[1]s
  ports:
    - port: 443
      targetPort: web
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: %[1]s
  namespace: %[2]s
data:
  limits.yaml: |
%[4]s`
