// Package proxy is the daemon salt-proxy: a minion that stands in for a device, by way of the driver that its pillar names.
package proxy

import (
	"context"
	"log/slog"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/minion"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

const loginsAtOnce = 16

// Needs is what the daemon is handed.
type Needs struct {
	Parse minion.WordParser
	// Options loads the configuration for another id, one of a deltaproxy's devices.
	Options func(ctx context.Context, id string) (*value.Dict, error)
}

// A process is what the proxies of one process share.
type process struct {
	Needs
	minions   *minion.Process
	templates *render.Cache
	network   *device.Network
	log       *slog.Logger
	passwords *secret.Words // of all the devices, for the network's log
}

// Run runs a proxy until ctx ends, or its masters reject its key.
func Run(ctx context.Context, opts *value.Dict, log *slog.Logger, needs Needs) error {
	passwords := new(secret.Words)
	p := &process{Needs: needs, minions: minion.NewProcess(needs.Parse), templates: render.NewCache(), network: device.NewNetwork(loginsAtOnce, passwords.Logger(log)), log: log, passwords: passwords}
	defer p.minions.Close()
	if err := allowDeviceKeys(opts); err != nil {
		return err
	}
	return p.run(ctx, opts, log, nil)
}

// run runs one proxy. controller is the deltaproxy whose device it is, or nil.
func (p *process) run(ctx context.Context, opts *value.Dict, log *slog.Logger, controller *delta) error {
	s, err := newStandIn(p, opts, log, controller)
	if err != nil {
		return err
	}
	return p.minions.Run(ctx, opts, s.log, s)
}
