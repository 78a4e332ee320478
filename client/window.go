package client

import "time"

// refillWait lets minions that finish together be replaced by one job.
const refillWait = 50 * time.Millisecond

// A window counts the places of a batch. Its times are readings of a watch's clock.
type window struct {
	free    int
	opening []time.Duration // when each place that a minion has left is free again, in order
}

func (w *window) release(at time.Duration) { w.opening = append(w.opening, at) }

// take fills up to wanted places. If none is free, it says when to try again. With
// nobody at work there are no further places to wait for.
func (w *window) take(wanted int, now time.Duration, idle bool) (n int, wake time.Duration) {
	wake = never
	if last := len(w.opening) - 1; last >= 0 {
		if wake = w.opening[0] + refillWait; idle {
			wake = min(wake, w.opening[last])
		}
	}
	for now >= wake && len(w.opening) > 0 && now >= w.opening[0] {
		w.free, w.opening = w.free+1, w.opening[1:]
	}
	n = min(wanted, w.free)
	w.free -= n
	return n, wake
}
