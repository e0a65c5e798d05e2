package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// ballastSize is allocated and never touched, so it takes no memory. The collector counts it
	// as live, and so does not run again and again on the small heap of a short run.
	ballastSize = 48 << 20
	// gcPercent spends some time on keeping the peak of a large run low.
	gcPercent = 65

	defaultCeiling = 4 << 30
	memoryInterval = 50 * time.Millisecond
)

// tuneCollector returns the ballast, which the caller keeps alive.
func tuneCollector() []byte {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	return make([]byte, ballastSize)
}

type memoryError uint64

func (e memoryError) Error() string { return fmt.Sprintf("used more than %d MiB of memory", e>>20) }

func memoryCeiling() uint64 {
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		return max(uint64(limit), defaultCeiling)
	}
	return defaultCeiling
}

// watchMemory ends ctx when the heap passes ceiling. CUE has no limit of its own, and
// a rule that explodes should end in a message, not in the system killing the process.
func watchMemory(ctx context.Context, ceiling uint64) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		ticker := time.NewTicker(memoryInterval)
		defer ticker.Stop()
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if metrics.Read(heap); heap[0].Value.Uint64() > ceiling {
				cancel(memoryError(ceiling))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
