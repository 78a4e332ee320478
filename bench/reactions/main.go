// Reactions measures the reactor of each implementation that it is given, Brine's or Salt's,
// in a scratch folder and on loopback: go run ./bench/reactions BIN SALT_BIN
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: reactions FOLDER..., each with the commands salt-master and salt-minion")
	}
	fmt.Printf("%-30s%15s%15s\n", "", "events/s", "repair ms")
	for _, bin := range os.Args[1:] {
		rate, repair, err := measure(context.Background(), bin)
		if err != nil {
			log.Fatal(bin, ": ", err)
		}
		fmt.Printf("%-30s%15.0f%15.1f\n", bin, rate, repair.Seconds()*1000)
	}
}

func measure(ctx context.Context, bin string) (rate float64, repair time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	f, err := startFleet(ctx, bin)
	if err != nil {
		return 0, 0, err
	}
	defer f.stop()
	if repair, err = f.timeRepairs(ctx); err != nil {
		return 0, 0, err
	}
	f.stopMinion() // what is measured is the reactor, and Salt's minion would take the processors from it
	// A first burst finds the size of one that takes about five seconds.
	const trial, most = 100, 9000 // reactor_worker_hwm is 10,000
	if rate, err = f.timeBurst(ctx, trial); err == nil {
		rate, err = f.timeBurst(ctx, min(max(int(5*rate), trial), most))
	}
	return rate, repair, err
}

// timeBurst fires events, and returns how many a second became published jobs.
func (f *fleet) timeBurst(ctx context.Context, count int) (float64, error) {
	events, err := f.client.Listen(jobs.TagPrefix)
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
	return event.SendAll(f.bus, events...)
}

// timeRepairs returns the median time from a change to the watched file until it is as it was.
func (f *fleet) timeRepairs(ctx context.Context) (time.Duration, error) {
	times := make([]time.Duration, 11)
	for i := range times {
		time.Sleep(3*time.Second + time.Duration(i)*time.Second/time.Duration(len(times))) // at every phase of Salt's polling
		began := time.Now()
		if err := os.WriteFile(f.watched, []byte("changed\n"), 0o644); err != nil {
			return 0, err
		}
		for data := []byte(nil); string(data) != "managed\n"; data, _ = os.ReadFile(f.watched) {
			if time.Sleep(time.Millisecond); ctx.Err() != nil {
				return 0, ctx.Err()
			}
		}
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
