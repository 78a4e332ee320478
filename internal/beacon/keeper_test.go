package beacon

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func TestAPolledBeaconWaitsOutAStateRunAndThenTells(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var statesRunning atomic.Bool
		var polls, sent atomic.Int32
		once := func(Config) (Beacon, error) {
			return Func(func(context.Context) (events []*value.Dict, _ error) {
				if polls.Add(1) == 1 {
					events = append(events, value.NewDict(0))
				}
				return events, nil
			}), nil
		}
		k := NewKeeper(Needs{
			Catalog:  Catalog{Builtin: map[string]Kind{"once": once}, NewJob: func() (*fn.Job, error) { return fn.NewJob(nil, fn.Data{}, nil), nil }},
			Interval: time.Second, StatesRunning: statesRunning.Load, Log: slog.Default(),
			Send: func(context.Context, *value.List) error { sent.Add(1); return nil },
		})
		statesRunning.Store(true)
		k.Set(value.DictOf("once", value.DictOf("disable_during_state_run", true)))
		go k.Serve(t.Context())
		for want := range int32(2) {
			if time.Sleep(time.Minute); sent.Load() != want {
				t.Errorf("%d events were sent, want %d", sent.Load(), want)
			}
			statesRunning.Store(false)
		}
	})
}
