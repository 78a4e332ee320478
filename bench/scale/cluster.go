package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// firstSwarm is the size with which each master of a cluster begins.
const firstSwarm = 250

// cluster runs several masters on one PostgreSQL. It doubles the fleet with further swarms, and measures at each size.
func (b bench) cluster(ctx context.Context) error {
	if b.postgres == "" {
		return errors.New("give -postgres the connection to an empty database")
	}
	const keyFile = "master/etc/salt/pki/master/master.pem"
	files := map[string]string{"conf/master.d/store.conf": fmt.Sprintf("brine_store: %q", b.postgres)}
	var sites []*site
	for range b.masters {
		s, err := newSite(b.bin, files)
		if err != nil {
			return err
		}
		defer s.Close()
		if err := s.startMaster(ctx); err != nil {
			return err
		}
		key, err := os.ReadFile(s.Path(keyFile))
		if err != nil {
			return err
		}
		files[keyFile], sites = string(key), append(sites, s)
	}
	for each := 0; each < b.minions; {
		more := min(max(each, firstSwarm), b.minions-each)
		each += more
		if err := grow(ctx, sites, more); err != nil {
			return fmt.Errorf("on the way to %d minions: %w", each*len(sites), err)
		}
		if err := pingCluster(ctx, sites, each*len(sites)); err != nil {
			return err
		}
	}
	return nil
}

// grow gives each master a further swarm.
func grow(ctx context.Context, sites []*site, minions int) error {
	began := time.Now()
	for n, s := range sites {
		if err := s.startSwarm(ctx, minions, fmt.Sprintf("site%d-%d-", n, len(s.swarms))); err != nil {
			return err
		}
	}
	for _, s := range sites {
		if err := s.awaitSwarms(ctx); err != nil {
			return err
		}
	}
	row(time.Since(began).Seconds(), "s", "First sign-in and pillar of %d more minions", minions*len(sites))
	return nil
}

// pingCluster pings all minions through the first master.
func pingCluster(ctx context.Context, sites []*site, all int) error {
	const runs = 3
	if err := sites[0].AwaitMinions(ctx, all); err != nil { // its copy of the keys may lag
		return err
	}
	var used []time.Duration
	for _, s := range sites {
		used = append(used, processorTime(s.master))
	}
	took, err := median(runs, func() (time.Duration, error) { return sites[0].storedPing(ctx, all) })
	if err != nil {
		return err
	}
	row(millis(took), "ms", "test.ping of %d minions on %d masters, returns stored", all, len(sites))
	for n, s := range sites {
		resident, err := s.master.Memory("Rss")
		if err != nil {
			return err
		}
		row(microsEach(s.master, used[n], runs*all), "µs", "  master %d: processor time for each minion of the fleet", n+1)
		row(float64(resident)/1e6, "MB", "  master %d: resident memory", n+1)
	}
	return nil
}
