package testscripts

import (
	"os"
	"strings"
	"testing"
)

func TestReadmeShowsRealOutput(t *testing.T) {
	const command = "clustervet check --profile talos fixtures/talos-node-exporter"
	page, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	if shown := command + "\n\n```text\n" + output(t, "..", strings.Fields(command)) + "```"; !strings.Contains(string(page), shown) {
		t.Errorf("README.md should show:\n%s", shown)
	}
}
