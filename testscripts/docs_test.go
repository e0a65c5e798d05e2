package testscripts

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

func TestRulesPageIsFresh(t *testing.T) {
	const page = "../docs/rules.md"
	cmd := exec.CommandContext(t.Context(), "clustervet", "explain", "-o", "markdown")
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	want, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	if update {
		if err := os.WriteFile(page, want, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(page)
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("docs/rules.md is stale (%v); refresh it with\n\tCLUSTERVET_UPDATE=1 go test ./testscripts -run TestRulesPageIsFresh\n%s", err, diff.Diff(page, got, "the rules", want))
	}
}
