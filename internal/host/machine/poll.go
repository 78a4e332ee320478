package machine

import (
	"context"
	"time"
)

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(span):
		return nil
	}
}

// Poll calls try at least once, and again after each period until it is done or fails, or the time is up.
func Poll(ctx context.Context, limit, period time.Duration, try func() (done bool, err error)) (bool, error) {
	for end := time.Now().Add(limit); ; {
		done, err := try()
		if done || err != nil || !time.Now().Before(end) {
			return done, err
		}
		if err := Sleep(ctx, min(period, time.Until(end))); err != nil {
			return false, err
		}
	}
}
