package proxy

import (
	"context"
	"fmt"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/metrics"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// parallelConnects is how many of a deltaproxy's devices log in at once, which spares the servers that check passwords.
const parallelConnects = 16

type deltaSettings struct {
	IDs      []string `arg:"ids"`
	Parallel bool     `arg:"parallel_startup" default:"true"`
}

// A delta is the driver deltaproxy. It runs a whole proxy minion for each of its ids.
type delta struct {
	plain
	process *process
	opts    *value.Dict // the controller's

	mu      sync.Mutex
	turns   chan struct{}
	members map[string]member
}

type member struct {
	stop  context.CancelFunc
	ended chan struct{}
}

func newDelta(p *process, opts *value.Dict) *delta {
	return &delta{process: p, opts: opts, members: map[string]member{}}
}

func (d *delta) Connect(_ context.Context, job *fn.Job) error {
	return d.Adopt(job.Opts().Dict("proxy"))
}

// Adopt starts the devices that are new, and stops those that are no longer named. The others are not disturbed.
func (d *delta) Adopt(settings *value.Dict) error {
	var s deltaSettings
	if err := bind.Decode(settings, &s); err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, id := range s.IDs {
		if err := pki.CheckID(id); err != nil {
			return diag.At(diag.Config, settings.Pos("ids"), fmt.Errorf("in proxy:ids: %w", err))
		}
		if id == d.opts.Text("id") {
			return diag.Errorf(diag.Config, settings.Pos("ids"), "proxy:ids names %s, which is the deltaproxy itself", id).WithHint("list only its devices")
		}
		wanted[id] = true
	}
	d.keepOnly(wanted)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.turns = make(chan struct{}, parallelConnects); !s.Parallel {
		d.turns = make(chan struct{}, 1)
	}
	for id := range wanted {
		if _, running := d.members[id]; !running {
			d.members[id] = d.start(id)
		}
	}
	return nil
}

func (d *delta) keepOnly(wanted map[string]bool) {
	var leaving []member
	d.mu.Lock()
	for id, m := range d.members {
		if !wanted[id] {
			m.stop()
			delete(d.members, id)
			leaving = append(leaving, m)
		}
	}
	d.mu.Unlock()
	for _, m := range leaving {
		<-m.ended
	}
}

func (d *delta) Close(context.Context, *fn.Job) error {
	d.keepOnly(nil)
	return nil
}

func (d *delta) start(id string) member {
	ctx, stop := context.WithCancel(context.Background()) // it outlives the job that brought its id
	m := member{stop, make(chan struct{})}
	go func() {
		defer close(m.ended)
		log := d.process.log.With("id", id)
		opts, err := d.optionsOf(ctx, id)
		if err == nil {
			err = d.process.run(ctx, opts, log, d)
		}
		if err != nil {
			log.Error("A device's minion has ended; to try again, take it out of proxy:ids and put it back", "reason", err)
		}
	}()
	return m
}

func (d *delta) optionsOf(ctx context.Context, id string) (*value.Dict, error) {
	opts, err := d.process.Options(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{metrics.Option, "engines", "proxy"} {
		if value.Equal(opts.Get(name), d.opts.Get(name)) { // the file that they share speaks of the controller
			opts.Delete(name)
		}
	}
	return opts, separateKey(d.opts, opts)
}

// inTurn calls connect once few enough of the other devices are connecting. d may be nil.
func (d *delta) inTurn(ctx context.Context, connect func() error) error {
	if d == nil {
		return connect()
	}
	d.mu.Lock()
	turns := d.turns
	d.mu.Unlock()
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
		return connect()
	case <-ctx.Done():
		return ctx.Err()
	}
}
