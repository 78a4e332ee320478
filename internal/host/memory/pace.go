package memory

import (
	"os"
	"runtime"
	"runtime/debug"
)

// DelayCollection puts off the first garbage collection of a short-lived process, which most then never need.
// The environment's own settings for the collector outrank it.
func DelayCollection() {
	const headroom = 48 << 20
	if tunedByUser() {
		return
	}
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(headroom)
	runtime.AddCleanup(new([32]byte), func(struct{}) { // too large to share a block with something that lives
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}

// CollectSeldom lets the heap grow to three times what is live, not two. The environment's settings outrank this too.
func CollectSeldom() {
	if !tunedByUser() {
		debug.SetGCPercent(200)
	}
}

func tunedByUser() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }
