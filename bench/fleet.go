//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-project/brine/bench/internal/rig"
)

// A fleet is a site whose master and minions run.
type fleet struct {
	*rig.Site
	master  *rig.Daemon
	minions []*rig.Daemon
}

// startFleet starts a master and the minions m0, m1 and so on, and waits until they answer.
func startFleet(ctx context.Context, bin string, minions int, files map[string]string) (*fleet, error) {
	site, err := rig.New(bin, files)
	if err != nil {
		return nil, err
	}
	f := &fleet{Site: site}
	f.master, err = f.Start(ctx, "salt-master")
	for n := 0; n < minions && err == nil; n++ {
		var minion *rig.Daemon
		minion, err = f.StartMinion(ctx, fmt.Sprint("m", n))
		f.minions = append(f.minions, minion)
	}
	if err == nil {
		err = f.AwaitMinions(ctx, minions)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func measureFleet(ctx context.Context, bin string) ([]figure, error) {
	const minions, states = 20, 100
	f, err := startFleet(ctx, bin, minions, hostingTree(states))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	ping, err := pingTime(ctx, f.Site, minions, "salt", "-t", "60", "*")
	if err != nil {
		return nil, err
	}
	_, later, err := converge(ctx, f.Site, hostingChanges(minions*states), "salt", "-t", "600", "*")
	return []figure{
		took(fmt.Sprintf("Ping of %d minions", minions), ping),
		took(fmt.Sprintf("No-change highstate of %d states on each", states), later.elapsed),
	}, err
}

func measureIdle(ctx context.Context, bin string) ([]figure, error) {
	f, err := startFleet(ctx, bin, 1, nil)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	time.Sleep(10 * time.Second)
	before := f.minions[0].Wakeups()
	time.Sleep(time.Minute)
	minion, minionErr := f.minions[0].Memory("Rss")
	master, masterErr := f.master.Memory("Pss")
	return []figure{
		held("An idle minion, resident", minion),
		{"Its threads wake, in a minute", float64(f.minions[0].Wakeups() - before), times},
		held("An idle master, proportional", master),
	}, errors.Join(minionErr, masterErr)
}
