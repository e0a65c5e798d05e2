package cli

import (
	"io"
	"runtime"
	"testing"
)

func TestMemoryCeilingNamesWhatWasRunning(t *testing.T) {
	held := make([]byte, 2<<20)
	ctx, stop := watchMemory(t.Context(), 1<<20)
	defer stop()
	a := newApp(nil, io.Discard, io.Discard)
	a.progress.set("evaluating a rule")
	_, err := a.supervise(ctx, func() (int, error) {
		<-ctx.Done()
		return exitOK, ctx.Err()
	})
	if want := "used more than 1 MiB of memory, while evaluating a rule; a higher GOMEMLIMIT allows more"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
	runtime.KeepAlive(held)
}
