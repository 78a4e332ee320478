// Package memory fits the use of memory to the process: a command hurries, and a daemon that is idle gives back what it does not use.
package memory

import (
	"runtime/debug"
	"sync/atomic"
	"time"
)

// A Trimmer gives memory back once its daemon has been quiet for a while.
type Trimmer struct {
	quiet time.Duration
	timer *time.Timer
	// notBefore, in Unix nanoseconds, holds trimming to a hundredth of the time, however large the heap.
	notBefore atomic.Int64
	routineAt atomic.Int64 // when Routine last acted, in Unix seconds
}

// NewTrimmer makes one that waits for so much quiet, from now.
func NewTrimmer(quiet time.Duration) *Trimmer {
	t := &Trimmer{quiet: quiet}
	t.timer = time.AfterFunc(quiet, func() {
		began := time.Now()
		Trim()
		t.notBefore.Store(began.Add(100 * time.Since(began)).UnixNano())
	})
	return t
}

// Busy starts the wait again.
func (t *Trimmer) Busy() { t.timer.Reset(max(t.quiet, time.Until(time.Unix(0, t.notBefore.Load())))) }

// Routine is Busy for work that recurs, and acts at most once a minute: a process with many minions would else never be quiet.
func (t *Trimmer) Routine() {
	const minute = 60
	if now := time.Now().Unix(); now-t.routineAt.Load() >= minute {
		t.routineAt.Store(now)
		t.Busy()
	}
}

// Stop ends it.
func (t *Trimmer) Stop() { t.timer.Stop() }

// Trim gives it back now.
func Trim() {
	debug.FreeOSMemory()
	unmapIdleCode()
}
