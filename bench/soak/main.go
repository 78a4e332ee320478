// Soak runs many jobs through one master and one minion, in a scratch folder and on loopback. It
// fails if the memory, goroutines or descriptors of either grow: go run ./bench/soak
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/brine-project/brine/bench/internal/rig"
	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/host/hosttest"
)

const (
	stages  = 10
	clients = 8
	// rest lets the daemons collect their garbage before they are measured.
	rest = 5 * time.Second
)

func main() {
	jobs := flag.Int("jobs", 100_000, "how many jobs to run")
	bin := flag.String("bin", "", "a folder with Brine's commands under Salt's names, in place of a fresh build")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := soak(ctx, *bin, *jobs)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func soak(ctx context.Context, bin string, jobs int) (err error) {
	if bin == "" {
		if bin, err = rig.Build(ctx); err != nil {
			return err
		}
		defer os.RemoveAll(bin)
	}
	master, minion := &patient{name: "master", port: hosttest.FreePort()}, &patient{name: "minion", port: hosttest.FreePort()}
	site, err := rig.New(bin, map[string]string{
		"conf/master.d/soak.conf": master.config(),
		"conf/minion.d/soak.conf": minion.config(),
		"pillar/top.sls":          "base: {'*': [site]}",
		"pillar/site.sls":         "site: {name: soak}",
		"salt/motd":               "{{ grains.id }} has had {{ pillar.number }} jobs\n",
		"salt/site.sls":           "$DIR/motd: {file.managed: [source: 'salt://motd', template: jinja]}",
	})
	if err != nil {
		return err
	}
	defer site.Close()
	_, masterErr := site.Start(ctx, "salt-master")
	_, minionErr := site.Start(ctx, "salt-minion")
	c, clientErr := site.Client()
	if err := errors.Join(masterErr, minionErr, clientErr); err != nil {
		return err
	}
	if err := site.AwaitMinions(ctx, 1); err != nil {
		return err
	}
	fmt.Printf("%8s%8s%s%s\n", "jobs", "seconds", master.heading(), minion.heading())
	began := time.Now()
	for stage := range stages {
		first, end := jobs*stage/stages, jobs*(stage+1)/stages
		if err := runJobs(ctx, c, first, end); err != nil {
			return err
		}
		time.Sleep(rest)
		if err := errors.Join(master.measure(ctx), minion.measure(ctx)); err != nil {
			return err
		}
		fmt.Printf("%8d%8.0f%s%s\n", end, time.Since(began).Seconds(), master.latest(), minion.latest())
	}
	return errors.Join(master.growth(), minion.growth())
}

// runJobs runs the jobs with the numbers from first up to end, from several clients at once.
func runJobs(ctx context.Context, c *client.Client, first, end int) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var all sync.WaitGroup
	for offset := range clients {
		all.Go(func() {
			for number := first + offset; number < end && ctx.Err() == nil; number += clients {
				for ret, err := range c.Roll(ctx, command(number), client.Rollout{}) {
					if err != nil || ret.Failed() {
						fail(cmp.Or(err, fmt.Errorf("job %s: %s %v", ret.JID, ret.Outcome, ret.Value)))
					}
				}
			}
		})
	}
	all.Wait()
	return context.Cause(ctx)
}

// command gives most jobs a target or an argument of their own, so that a cache without a bound shows. One in ten acts.
func command(number int) client.Command {
	unique := fmt.Sprint("job", number)
	target, call := client.Target{Expression: "*"}, client.Call{Function: "test.ping"}
	switch number % 10 {
	case 0:
		call = client.Call{Function: "cmd.run", Args: []client.Value{"echo " + unique}}
		if number%50 == 0 {
			call = client.Call{Function: "state.sls", Args: []client.Value{"site"}, Kwargs: client.DictOf("concurrent", true, "pillar", client.DictOf("number", number))}
		}
	case 1, 2:
		call = client.Call{Function: "test.echo", Args: []client.Value{unique}}
	case 3:
		call = client.Call{Function: "pillar.get", Args: []client.Value{"site:" + unique}}
	case 4:
		call = client.Call{Function: "grains.item", Args: []client.Value{"os", unique}}
	case 5:
		call = client.Call{Function: "pillar.items"}
	case 6:
		target = client.Target{Expression: "m|" + unique, Type: client.Regex}
	case 7:
		target = client.Target{Expression: "I@site:name:soak or " + unique + "*", Type: client.Compound}
	}
	return client.Command{Target: target, Calls: []client.Call{call}}
}
