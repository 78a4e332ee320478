package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/bench/internal/rig"
	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
)

// A site is a master and its swarms.
type site struct {
	*rig.Site
	master *rig.Daemon
	swarms []*rig.Daemon
}

func newSite(bin string, files map[string]string) (*site, error) {
	s, err := rig.New(bin, files)
	return &site{Site: s}, err
}

// startMaster returns once the master answers.
func (s *site) startMaster(ctx context.Context) (err error) {
	if s.master, err = s.Start(ctx, "salt-master"); err != nil {
		return err
	}
	c, err := s.Client()
	if err != nil {
		return err
	}
	return await(ctx, "the master", func() bool {
		_, err := c.Match(ctx, client.Target{Expression: "none"})
		return err == nil
	})
}

func (s *site) startSwarm(ctx context.Context, minions int, prefix string) error {
	swarm, err := s.Start(ctx, "swarm", "--minions", strconv.Itoa(minions), "--prefix", prefix)
	s.swarms = append(s.swarms, swarm)
	return err
}

// awaitSwarms returns once all their minions have signed in and have their pillar.
func (s *site) awaitSwarms(ctx context.Context) error {
	var fault []byte
	err := await(ctx, "the swarm", func() (done bool) {
		log, _ := os.ReadFile(s.Path("swarm.log")) // Start has made it
		_, fault, done = bytes.Cut(log, []byte("brine swarm:"))
		return done || bytes.Count(log, []byte("ready for jobs")) == len(s.swarms)
	})
	if len(fault) > 0 {
		err = fmt.Errorf("brine swarm:%s", fault)
	}
	return err
}

// addSwarm is startSwarm and awaitSwarms.
func (s *site) addSwarm(ctx context.Context, minions int) error {
	if err := s.startSwarm(ctx, minions, "node"); err != nil {
		return err
	}
	return s.awaitSwarms(ctx)
}

func await(ctx context.Context, what string, done func() bool) error {
	for !done() {
		if ctx.Err() != nil {
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

// timed runs a command, and returns what it printed and how long that took.
func (s *site) timed(ctx context.Context, name string, args ...string) ([]byte, time.Duration, error) {
	file, err := os.Create(s.Path("output")) // through a pipe, this program's reading would be timed too
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	var stderr strings.Builder
	command := s.Command(ctx, name, args...)
	command.Stdout, command.Stderr = file, &stderr
	began := time.Now()
	err = command.Run()
	took := time.Since(began)
	out, readErr := os.ReadFile(file.Name())
	if err = errors.Join(err, readErr); err != nil {
		err = fmt.Errorf("%s %s: %w: %.500s %.500s", name, strings.Join(args, " "), err, stderr.String(), out)
	}
	return out, took, err
}

// everyone runs a function on all minions, and fails unless so many give a result that good takes.
func everyone[R any](ctx context.Context, s *site, minions int, function string, good func(R) bool, args ...string) (time.Duration, error) {
	return matching(ctx, s, "*", minions, function, func(_ string, result R) bool { return good(result) }, args...)
}

// matching is everyone for the minions of a glob.
func matching[R any](ctx context.Context, s *site, glob string, minions int, function string, good func(id string, result R) bool, args ...string) (time.Duration, error) {
	out, took, failed := s.timed(ctx, "salt", append([]string{"--out=json", "--timeout=60", glob, function}, args...)...) // a wrong result says more
	answered := map[string]bool{}
	for documents := json.NewDecoder(bytes.NewReader(out)); ; {
		var results map[string]json.RawMessage
		if err := documents.Decode(&results); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, errors.Join(failed, fmt.Errorf("the output of %s: %w", function, err))
		}
		for id, text := range results {
			var result R
			if answered[id] = true; json.Unmarshal(text, &result) != nil || !good(id, result) {
				return 0, fmt.Errorf("%s gave a wrong result for %s, which took %.1f s: %.500s", id, function, took.Seconds(), text)
			}
		}
	}
	if failed == nil && len(answered) != minions {
		return 0, fmt.Errorf("%d of %d minions answered %s", len(answered), minions, function)
	}
	return took, failed
}

func (s *site) ping(ctx context.Context, minions int) (time.Duration, error) {
	return everyone(ctx, s, minions, "test.ping", func(result bool) bool { return result })
}

// storedPing is ping, and also fails unless the store has every return when the command has ended.
func (s *site) storedPing(ctx context.Context, minions int) (time.Duration, error) {
	took, err := s.ping(ctx, minions)
	if err != nil {
		return 0, err
	}
	return took, s.checkStored(ctx, minions)
}

func (s *site) checkStored(ctx context.Context, minions int) error {
	db, err := s.store(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	for job, err := range db.Jobs(ctx, time.Time{}, time.Time{}) {
		if err != nil {
			return err
		}
		returns, err := db.Returns(ctx, job.JID)
		if err == nil && len(returns) != minions {
			err = fmt.Errorf("the store has %d of the %d returns of the latest job", len(returns), minions)
		}
		return err
	}
	return errors.New("the store has no job")
}

func (s *site) store(ctx context.Context) (store.Store, error) {
	loaded, err := config.Load(config.Master, s.Path("conf"), nil)
	if err != nil {
		return nil, err
	}
	return open.Store(ctx, loaded.Opts)
}

// processorTime returns what a daemon's threads have used so far.
func processorTime(d *rig.Daemon) time.Duration {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", d.Pid())) // that it runs is checked by what it answers
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, system time.Duration
	if len(fields) > 12 {
		_, _ = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	}
	return (user + system) * tick
}

// microsEach returns the processor time that a daemon has used since a reading, for each of n.
func microsEach(d *rig.Daemon, since time.Duration, n int) float64 {
	return float64((processorTime(d) - since).Microseconds()) / float64(n)
}
