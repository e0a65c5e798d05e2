package testscripts

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestBootstrapPageShowsRealOutput(t *testing.T) {
	page, err := os.ReadFile("../docs/bootstrap-order.md")
	if err != nil {
		t.Fatal(err)
	}
	unindented := strings.ReplaceAll(string(page), "\n    ", "\n")
	for command, before := range map[string]string{"graph --offline -o mermaid": "```mermaid\n", "slots": "$ clustervet slots\n"} {
		cmd := exec.CommandContext(t.Context(), "clustervet", strings.Fields(command)...)
		cmd.Dir, cmd.Stderr = "../fixtures/bootstrap-order", t.Output()
		output, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		if len(output) == 0 || !strings.Contains(unindented, before+string(output)) {
			t.Errorf("docs/bootstrap-order.md does not show what `clustervet %s` prints:\n%s", command, output)
		}
	}
}
