package proxy

import (
	"context"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/dummy"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/delegated"
	"github.com/brine-project/brine/internal/value"
)

// A driver is one proxytype. It serves one connection: after Close, a new one is made.
type driver interface {
	builtin.Device
	Connect(ctx context.Context, job *fn.Job) error
	// Alive reports whether the connection still works.
	Alive(ctx context.Context, job *fn.Job) bool
	// Close is called even if Connect has failed.
	Close(ctx context.Context, job *fn.Job) error
	// Secrets are those that it knows besides the passwords of its settings. It is called before each job.
	Secrets() []string
}

// An adopter is a driver that can take new settings of its type while it runs.
type adopter interface {
	Adopt(settings *value.Dict) error
}

// A follower is a driver that reads more of the pillar than its key proxy, and so is shown each new one.
type follower interface {
	Follow(pillar *value.Dict) (newGrains bool, err error)
}

// newDriver makes the driver that the option proxy describes. It connects to nothing.
func (s *standIn) newDriver(opts *value.Dict) (driver, error) {
	settings := opts.Dict("proxy")
	switch kind := settings.Text("proxytype"); {
	case kind == "":
		return nil, diag.Errorf(diag.Config, opts.Pos("proxy"), "neither the pillar of %s nor its configuration names a proxytype", opts.Text("id")).
			WithHint("give it the pillar  proxy: {proxytype: TYPE}  and run saltutil.refresh_pillar")
	case kind == "deltaproxy" && s.controller != nil:
		return nil, diag.Errorf(diag.Config, settings.Pos("proxytype"), "%s is a deltaproxy's device, so it cannot be a deltaproxy itself", opts.Text("id")).
			WithHint("give it a proxy pillar of its own")
	case kind == "deltaproxy":
		return newDelta(s.process, s.opts), nil
	case kind == "dummy":
		return dummyDriver{device: dummy.NewDevice(opts)}, nil
	case kind == "kubernetes":
		return s.newPodsDriver(opts)
	case kind == "napalm":
		return s.newNapalmDriver(opts)
	case kind == "netmiko":
		return s.newNetmikoDriver(opts)
	case kind == "nornir":
		return s.newNornirDriver(), nil
	default:
		return newOwnDriver(kind), nil
	}
}

// plain is a driver with nothing to offer and no connection to lose, for others to build on.
type plain struct{}

func (plain) Functions(builtin.Tools) fn.Modules[*fn.Function]     { return nil }
func (plain) States(builtin.Tools) fn.Modules[*state.Function]     { return nil }
func (plain) Ping(context.Context, *fn.Job) (value.Value, error)   { return true, nil }
func (plain) Grains(context.Context, *fn.Job) (*value.Dict, error) { return nil, nil }
func (plain) Connect(context.Context, *fn.Job) error               { return nil }
func (plain) Alive(context.Context, *fn.Job) bool                  { return true }
func (plain) Close(context.Context, *fn.Job) error                 { return nil }
func (plain) Secrets() []string                                    { return nil }

// absent stands for a device that could not be reached, so that the minion can say why, and take the job that mends it.
type absent struct {
	plain
	reason error
}

func (a absent) Ping(context.Context, *fn.Job) (value.Value, error) { return nil, a.reason }
func (absent) Alive(context.Context, *fn.Job) bool                  { return false }

type dummyDriver struct {
	plain
	device *dummy.Device
}

func (d dummyDriver) Functions(builtin.Tools) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{"pkg": d.device.Packages, "service": d.device.Services}
}

func (dummyDriver) States(builtin.Tools) fn.Modules[*state.Function] { return delegated.Modules() }

func (dummyDriver) Grains(context.Context, *fn.Job) (*value.Dict, error) {
	return value.DictOf("dummy_grain_1", "one", "dummy_grain_2", "two", "dummy_grain_3", "three"), nil
}
