//go:build linux

package main

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

func reactorFiles() map[string]string {
	return map[string]string{
		"conf/master.d/reactor.conf": "reactor: [bench/event: [$DIR/echo.sls], salt/beacon/*/inotify/*: [$DIR/repair.sls]]",
		"m0/minion.d/beacons.conf":   "beacons: {inotify: [files: {$DIR/watched: {mask: [close_write]}}]}",

		"echo.sls":         "echo:\n  local.test.echo:\n    - tgt: m0\n    - arg: [{{ data.n }}]\n",
		"repair.sls":       "{% if data.path.endswith('app.conf') %}repair: {local.state.apply: [tgt: {{ data.id }}, args: [mods: app, queue: true]]}{% endif %}",
		"salt/app.sls":     "$DIR/watched/app.conf: {file.managed: [contents: managed]}",
		"watched/app.conf": "managed\n",
	}
}

func measureReactor(ctx context.Context, bin string) ([]figure, error) {
	f, err := startFleet(ctx, bin, 1, reactorFiles())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	repair, err := timeRepairs(ctx, f.Path("watched/app.conf"))
	if err != nil {
		return nil, err
	}
	f.minions[0].Stop() // what is measured is the reactor, and Salt's minion would take the processors from it
	// A first burst finds the size of one that takes about five seconds.
	const trial, most = 100, 9000 // reactor_worker_hwm is 10,000
	rate, err := f.timeBurst(ctx, trial)
	if err == nil {
		rate, err = f.timeBurst(ctx, min(max(int(5*rate), trial), most))
	}
	return []figure{took("From a file's change to its repair", repair), {"Events through one reactor rule", rate, perSecond}}, err
}

// timeBurst fires events, and returns how many a second became published jobs.
func (f *fleet) timeBurst(ctx context.Context, count int) (float64, error) {
	c, err := f.Client()
	if err != nil {
		return 0, err
	}
	events, err := c.Listen(jobs.TagPrefix)
	if err != nil {
		return 0, err
	}
	defer events.Close()
	time.Sleep(time.Second) // Salt does not say when a listener is in place
	began, sent := time.Now(), make(chan error, 1)
	go func() { sent <- f.fire(count) }()
	for published := map[string]bool{}; len(published) < count; {
		e, err := events.Next(ctx)
		if err != nil {
			return 0, err
		}
		if e.Data.Text("fun") == "test.echo" {
			published[value.Repr(e.Data.Get("arg"))] = true
		}
	}
	return float64(count) / time.Since(began).Seconds(), <-sent
}

func (f *fleet) fire(count int) error {
	events := make([]event.Event, count)
	for n := range events {
		events[n] = event.Event{Tag: "bench/event", Data: value.DictOf("n", n)}
	}
	return event.SendAll(event.MasterSockets(f.Path("master/var/run/salt/master")), events...)
}

// timeRepairs returns the median time from a change to the watched file until it is as it was.
func timeRepairs(ctx context.Context, watched string) (time.Duration, error) {
	all := make([]time.Duration, 11)
	for i := range all {
		time.Sleep(3*time.Second + time.Duration(i)*time.Second/time.Duration(len(all))) // at every phase of Salt's polling
		began := time.Now()
		if err := os.WriteFile(watched, []byte("changed\n"), 0o644); err != nil {
			return 0, err
		}
		for data := []byte(nil); string(data) != "managed\n"; data, _ = os.ReadFile(watched) {
			if time.Sleep(time.Millisecond); ctx.Err() != nil {
				return 0, ctx.Err()
			}
		}
		all[i] = time.Since(began)
	}
	slices.Sort(all)
	return all[len(all)/2], nil
}
