package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-project/brine/client"
)

const (
	// pings is enough for a median: one that meets a garbage collection takes up to twice as long.
	pings = 11
	// saltFleet is the size of the fleet of Salt's that the ping is held against.
	saltFleet = 20
)

// fleet measures signing in, pings, memory and a restart, with presence events on.
func (b bench) fleet(ctx context.Context) error {
	if b.salt != "" {
		if err := b.saltPing(ctx); err != nil {
			return err
		}
	}
	s, err := newSite(b.bin, map[string]string{"conf/master.d/presence.conf": "presence_events: true"})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.startMaster(ctx); err != nil {
		return err
	}
	alone, err := s.master.Memory("Rss")
	if err != nil {
		return err
	}
	began, used := time.Now(), processorTime(s.master)
	if err := s.addSwarm(ctx, b.minions); err != nil {
		return err
	}
	row(time.Since(began).Seconds(), "s", "First sign-in and pillar of %d minions", b.minions)
	row(microsEach(s.master, used, b.minions), "µs", "  master's processor time for each")
	if err := b.timePings(ctx, s); err != nil {
		return err
	}
	if err := b.weigh(s, alone); err != nil {
		return err
	}
	return b.restart(ctx, s)
}

func (b bench) timePings(ctx context.Context, s *site) error {
	master, swarm := processorTime(s.master), processorTime(s.swarms[0])
	took, err := median(pings, func() (time.Duration, error) { return s.storedPing(ctx, b.minions) })
	if err != nil {
		return err
	}
	row(millis(took), "ms", "test.ping of %d minions, returns stored", b.minions)
	row(microsEach(s.master, master, pings*b.minions), "µs", "  master's processor time for each")
	row(microsEach(s.swarms[0], swarm, pings*b.minions), "µs", "  swarm's processor time for each")
	took, err = median(pings, func() (time.Duration, error) {
		_, took, err := s.timed(ctx, "salt", "node00001", "test.ping") // it fails without an answer
		return took, err
	})
	row(millis(took), "ms", "test.ping of one of them")
	return err
}

func (b bench) weigh(s *site, alone int) error {
	const idle = 10 * time.Second
	busy, busyErr := s.master.Memory("Rss")
	swarm, swarmErr := s.swarms[0].Memory("Rss")
	time.Sleep(idle) // in which it gives memory back
	used := processorTime(s.master)
	time.Sleep(idle / 2)
	rested, restedErr := s.master.Memory("Rss")
	if err := errors.Join(busyErr, swarmErr, restedErr); err != nil {
		return err
	}
	each := func(bytes int) float64 { return float64(bytes) / 1000 / float64(b.minions) }
	row(each(busy-alone), "KB", "Master's resident memory for each minion, straight after the pings")
	row(each(rested-alone), "KB", "  when idle")
	row(100*float64(processorTime(s.master)-used)/float64(idle/2), "%", "Idle master's use of a core")
	row(each(swarm), "KB", "Swarm's resident memory for each minion")
	return nil
}

// restart pings one of the minions that are back each second, until all are.
func (b bench) restart(ctx context.Context, s *site) error {
	s.master.Stop()
	began := time.Now()
	c, err := s.Client()
	if err != nil {
		return err
	}
	if err := s.startMaster(ctx); err != nil {
		return err
	}
	db, err := s.store(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	var (
		first, slowest time.Duration
		jobs           int
	)
	for ; ; time.Sleep(time.Second) {
		known, err := db.Presence(ctx)
		if err != nil {
			return err
		}
		back, one := 0, ""
		for id, p := range known {
			if p.Connected {
				back, one = back+1, id
			}
		}
		if back == b.minions {
			break
		} else if back == 0 {
			continue
		}
		sent := time.Now()
		if err := pingOne(ctx, c, one); err != nil {
			return fmt.Errorf("with %d minions back: %w", back, err)
		}
		if jobs++; jobs == 1 {
			first = time.Since(began)
		}
		slowest = max(slowest, time.Since(sent))
	}
	row(time.Since(began).Seconds(), "s", "All %d back after a restart of the master", b.minions)
	row(microsEach(s.master, 0, b.minions), "µs", "  master's processor time for each")
	row(first.Seconds(), "s", "  first job answered after")
	row(millis(slowest), "ms", "  slowest of the %d jobs sent meanwhile", jobs)
	_, err = s.storedPing(ctx, b.minions)
	return err
}

func pingOne(ctx context.Context, c *client.Client, id string) error {
	ping := client.Command{Target: client.Target{Expression: id}, Calls: []client.Call{{Function: "test.ping"}}}
	for ret, err := range c.Roll(ctx, ping, client.Rollout{}) {
		if err != nil || ret.Value == true {
			return err
		}
	}
	return fmt.Errorf("%s is connected, and did not answer", id)
}

// saltPing times a master and minions of Salt's.
func (b bench) saltPing(ctx context.Context) error {
	s, err := newSite(b.salt, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := s.Start(ctx, "salt-master"); err != nil {
		return err
	}
	for n := range saltFleet {
		if _, err := s.StartMinion(ctx, fmt.Sprint("node", n)); err != nil {
			return err
		}
	}
	if err := s.AwaitMinions(ctx, saltFleet); err != nil {
		return err
	}
	took, err := median(pings, func() (time.Duration, error) { return s.ping(ctx, saltFleet) })
	row(millis(took), "ms", "Salt: test.ping of %d minions", saltFleet)
	return err
}
