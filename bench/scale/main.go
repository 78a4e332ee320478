// Scale measures a master with thousands of minions, all on this machine, and checks every result.
//
//	go run ./bench/scale [-vs SALT_BIN] [fleet|highstate|history|keys|cluster|devices|console]...
//
// Without a part it runs the first three. cluster needs -postgres. docs/scaling.md explains the figures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/brine-project/brine/bench/internal/rig"
)

// A bench holds the flags.
type bench struct {
	bin, salt, postgres                  string
	minions, highstate, returns, masters int
	hosts, proxies                       int
	limit                                time.Duration
}

func main() {
	var b bench
	flag.StringVar(&b.bin, "bin", "", "the `folder` of Brine's commands; by default they are built")
	flag.StringVar(&b.salt, "vs", "", "the `folder` of Salt's commands, to time its ping of 20 minions and weigh its proxy too")
	flag.IntVar(&b.minions, "minions", 10_000, "how many minions fleet, keys and console have, and each master of cluster in the end")
	flag.IntVar(&b.highstate, "highstate", 5000, "how many minions the larger highstate has; the smaller has a tenth")
	flag.IntVar(&b.returns, "returns", 1_000_000, "how many returns the larger history has; the smaller has 1,000")
	flag.IntVar(&b.masters, "masters", 3, "how many masters cluster has")
	flag.IntVar(&b.hosts, "hosts", 2000, "how many devices the nornir proxy of devices has")
	flag.IntVar(&b.proxies, "proxies", 500, "how many its deltaproxy has")
	flag.StringVar(&b.postgres, "postgres", "", "the `connection` to an empty database, for cluster")
	flag.DurationVar(&b.limit, "limit", 15*time.Minute, "how long each part may take")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func (b bench) run(ctx context.Context, names []string) (err error) {
	parts := map[string]func(bench, context.Context) error{
		"fleet": bench.fleet, "highstate": bench.highstates, "history": bench.history, "keys": bench.keys, "cluster": bench.cluster,
		"devices": bench.devices, "console": bench.console,
	}
	if len(names) == 0 {
		names = []string{"fleet", "highstate", "history"}
	}
	if slices.ContainsFunc(names, func(name string) bool { return parts[name] == nil }) {
		return errors.New("the parts are fleet, highstate, history, keys, cluster, devices and console")
	}
	if b.bin == "" {
		if b.bin, err = rig.Build(ctx); err != nil {
			return err
		}
		defer os.RemoveAll(b.bin)
	}
	for _, name := range names {
		limited, cancel := context.WithTimeout(ctx, b.limit)
		err := parts[name](b, limited)
		if cancel(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// row prints one line of the table.
func row(figure float64, unit, format string, args ...any) {
	fmt.Printf("%-76s %10.1f %s\n", fmt.Sprintf(format, args...), figure, unit)
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(runs int, measure func() (time.Duration, error)) (time.Duration, error) {
	times := make([]time.Duration, runs)
	for i := range times {
		var err error
		if times[i], err = measure(); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[runs/2], nil
}
