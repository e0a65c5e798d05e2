//go:build !linux

package bench

import "os"

// peakMiB is not measured here: each system reports it in another way.
func peakMiB(*os.ProcessState) float64 { return 0 }
