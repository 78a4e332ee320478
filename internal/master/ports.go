package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/notify"
	"github.com/brine-project/brine/internal/master/autosign"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire/outbox"
)

// stopGrace is how long requests under way may take once the master is told to stop.
const stopGrace = 5 * time.Second

// saltSide holds the parts that speak Salt's own protocol.
type saltSide struct {
	doors      []*door
	shared     *sharedKey
	gate       *gate
	replays    *replayGuard
	signatures returnSignatures
	salt       *broadcaster
	syndics    *syndics
}

func newSaltSide(opts *value.Dict, o options, own *pki.PrivateKey, board *switchboard, bus *event.Bus, log *slog.Logger) (*saltSide, error) {
	peers, shared := board.peers, newSharedKey(own, o, bus)
	doors, badDoors := newDoors(opts, o, peers.keys, log)
	rules, badRules := autosign.New(opts, log)
	voucher, badVoucher := newVoucher(opts, own.Public())
	side := &saltSide{
		doors: doors, shared: shared, replays: &replayGuard{window: o.RequestTTL},
		salt: &broadcaster{options: o, own: own, shared: shared, doors: doors}, syndics: &syndics{keys: peers.keys, ledger: board.ledger},
		gate: &gate{
			options: o, own: own, keys: peers.keys, peers: peers, shared: shared, bus: bus, log: log,
			rules: rules, voucher: voucher, seats: seats{board: board, doors: doors}, turns: newTurns(runtime.GOMAXPROCS(0) / 2),
		},
	}
	return side, errors.Join(badDoors, badRules, badVoucher,
		bind.Decode(opts, &side.signatures), bind.Decode(opts, &side.syndics.options), bind.Decode(opts, &side.gate.seats.options))
}

// A door is the two ports of one transport.
type door struct {
	*transport.Server
	name  string
	ports struct {
		Interface string `arg:"interface" default:"0.0.0.0"`
		Request   int    `arg:"ret_port" default:"4506"`
		Publish   int    `arg:"publish_port" default:"4505"`
	}
	requests, jobs net.Listener
}

// newDoors makes a door for the option transport, and one for each other in transport_opts.
func newDoors(opts *value.Dict, o options, keys pki.Registry, log *slog.Logger) (doors []*door, err error) {
	accepted, err := keys.List(pki.Accepted)
	if err != nil {
		return nil, err
	}
	limits := transport.Limits{
		Stranger: o.MaxStrangerSize, Known: o.MaxMessageSize, Queue: outbox.Limits{Messages: o.MaxQueuedJobs, Bytes: o.MaxMessageSize},
		Unproven: 4096 + 4*len(accepted), // after a restart, each of Salt's minions dials several that stay idle
	}
	transports := value.DictOf(opts.Text("transport"), nil)
	transports.Update(opts.Dict("transport_opts"))
	for _, name := range transports.Names() {
		own := opts.Clone()
		own.Set("transport", name)
		for _, option := range transports.Dict(name).Names() {
			if !overridable(option) {
				return nil, diag.Errorf(diag.Config, opts.Pos("transport_opts"), "transport_opts cannot set %s for one transport", option).
					WithHint("set it for the whole master")
			}
		}
		own.Update(transports.Dict(name))
		d, err := newDoor(own, limits, log)
		if err != nil {
			return nil, err
		}
		doors = append(doors, d)
	}
	return doors, nil
}

func overridable(option string) bool {
	switch option {
	case "interface", "ret_port", "publish_port", "ssl", "ipv6", "zmq_filtering":
		return true
	}
	return strings.HasPrefix(option, "tcp_")
}

func newDoor(opts *value.Dict, limits transport.Limits, log *slog.Logger) (*door, error) {
	network, err := transport.Configure(opts)
	if err != nil {
		return nil, err
	}
	d := &door{name: network.Name()}
	d.Server, err = network.NewServer(limits, log)
	return d, errors.Join(err, bind.Decode(opts, &d.ports))
}

func (d *door) listen(ctx context.Context, option string, port int) (net.Listener, error) {
	listener, err := d.Listen(ctx, options{Interface: d.ports.Interface}.address(port))
	if errors.Is(err, syscall.EADDRNOTAVAIL) {
		return nil, fmt.Errorf("the option interface must be an address of this host: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot open %s for %s (is another master running?): %w", option, d.name, err)
	}
	return listener, nil
}

// servePorts serves all ports until ctx ends. It calls start when it holds the publish ports, before it opens the others to requests.
func (s *server) servePorts(ctx context.Context, start func() error) (err error) {
	s.syndics.extend(s.commands)
	for _, d := range s.doors {
		if d.jobs, err = d.listen(ctx, "publish_port", d.ports.Publish); err != nil {
			return err
		}
		defer d.jobs.Close()
	}
	if err := start(); err != nil {
		return err
	}
	for _, d := range s.doors {
		if d.requests, err = d.listen(ctx, "ret_port", d.ports.Request); err != nil {
			return err
		}
		defer d.requests.Close()
	}
	publishing, stop := context.WithCancel(context.WithoutCancel(ctx)) // the last requests may still publish
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	var publishers, repliers sync.WaitGroup
	repliers.Go(func() {
		if err = s.liaison.run(ctx); err != nil {
			fail()
		}
	})
	repliers.Go(func() { s.link.Serve(ctx, stopGrace) })
	for _, d := range s.doors {
		s.log.Info("The master is ready", "transport", d.name, "requests", d.requests.Addr(), "jobs", d.jobs.Addr())
		publishers.Go(func() { d.ServeJobs(publishing, d.jobs, s.identify) })
		repliers.Go(func() { d.ServeRequests(ctx, d.requests, dispatcher{s, d.ports.Publish}, stopGrace) })
	}
	notify.Ready(s.log)
	repliers.Wait()
	stop()
	publishers.Wait()
	for _, d := range s.doors {
		cut := d.Counts()
		s.log.Info("Connections that were cut off", "transport", d.name,
			"stalled", cut.Stalled, "behind", cut.Behind, "crowded", cut.Crowded, "unlawful", cut.Unlawful)
	}
	s.log.Info("The master has stopped")
	return err
}
