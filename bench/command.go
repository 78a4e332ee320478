//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/brine-project/brine/bench/internal/rig"
)

// An outcome is what one run of a command cost, and what it printed.
type outcome struct {
	elapsed  time.Duration
	peak     int // bytes of memory
	byMinion map[string]json.RawMessage
}

// run runs a command that prints JSON. Its exit status is ignored, as callers check the results themselves.
func run(ctx context.Context, site *rig.Site, name string, args ...string) (outcome, error) {
	var stdout, stderr bytes.Buffer
	command := site.Command(ctx, name, append([]string{"--out=json"}, args...)...)
	command.Stdout, command.Stderr = &stdout, &stderr
	began := time.Now()
	err := command.Run()
	o := outcome{elapsed: time.Since(began)}
	if stdout.Len() == 0 {
		return o, errors.Join(err, fmt.Errorf("%s printed only: %s", command, &stderr))
	}
	o.peak = int(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) << 10
	for objects := json.NewDecoder(&stdout); objects.More(); {
		if err := objects.Decode(&o.byMinion); err != nil {
			return o, fmt.Errorf("%s: %w", command, err)
		}
	}
	return o, nil
}

func (o outcome) checkPings(minions int) error {
	for id, answer := range o.byMinion {
		if string(answer) != "true" {
			return fmt.Errorf("%s answered a ping with %s", id, answer)
		}
	}
	if len(o.byMinion) != minions {
		return fmt.Errorf("%d minions answered, not %d", len(o.byMinion), minions)
	}
	return nil
}

// A tally counts the states of a run.
type tally struct{ All, Changed, Failed int }

func (o outcome) states() (t tally, err error) {
	for id, text := range o.byMinion {
		var results map[string]struct {
			Result  *bool          `json:"result"`
			Changes map[string]any `json:"changes"`
		}
		if json.Unmarshal(text, &results) != nil {
			return t, fmt.Errorf("%s ran no states: %.2000s", id, text)
		}
		for _, r := range results {
			t.All++
			if len(r.Changes) > 0 {
				t.Changed++
			}
			if r.Result != nil && !*r.Result {
				t.Failed++
			}
		}
	}
	return t, nil
}

// applied runs a command that applies states, and checks that they ended as wanted.
func applied(ctx context.Context, site *rig.Site, want tally, name string, args ...string) (outcome, error) {
	o, err := run(ctx, site, name, args...)
	if err != nil {
		return o, err
	}
	got, err := o.states()
	if err == nil && got != want {
		err = fmt.Errorf("the states ended as %+v, not %+v", got, want)
	}
	return o, err
}

// pingTime is the median time of a command that pings so many minions.
func pingTime(ctx context.Context, site *rig.Site, minions int, name string, args ...string) (time.Duration, error) {
	return median(func() (time.Duration, error) {
		o, err := run(ctx, site, name, append(args, "test.ping")...)
		return o.elapsed, cmp.Or(err, o.checkPings(minions))
	})
}

// converge applies a tree for the first time, and then again and again. Of the later runs it gives the median time.
func converge(ctx context.Context, site *rig.Site, want tally, name string, args ...string) (first, later outcome, err error) {
	args = append(args, "state.apply")
	if first, err = applied(ctx, site, want, name, args...); err != nil {
		return first, later, err
	}
	elapsed, err := median(func() (_ time.Duration, err error) {
		if err := forgetPeak(); err != nil {
			return 0, err
		}
		later, err = applied(ctx, site, tally{All: want.All}, name, args...)
		return later.elapsed, err
	})
	later.elapsed = elapsed
	return first, later, err
}

// forgetPeak lowers this process's own peak of memory, which Linux counts as a child's too.
func forgetPeak() error {
	debug.FreeOSMemory()
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}
