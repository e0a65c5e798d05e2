package bench

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// runner runs a program, which must succeed, and returns its standard output.
type runner func(args ...string) []byte

func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "clustervet.exe")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../../cmd/clustervet").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// measure times round, and reports the processor time and peak memory of the programs that it runs in dir.
func measure(b *testing.B, dir string, round func(runner)) {
	var cpu time.Duration
	var peak float64
	for b.Loop() {
		round(func(args ...string) []byte {
			cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
			cmd.Dir = dir
			out, err := cmd.Output()
			if err != nil {
				b.Fatalf("%v: %v", args, err)
			}
			cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			peak = max(peak, peakMiB(cmd.ProcessState))
			return out
		})
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	if peak > 0 {
		b.ReportMetric(peak, "peak-MiB")
	}
}
