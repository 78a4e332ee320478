package proxy

import (
	"context"
	"log/slog"
	"slices"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/nr"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/state"
	nrstates "github.com/brine-project/brine/internal/states/nr"
	"github.com/brine-project/brine/internal/value"
)

// A nornirDriver is one minion for a whole inventory of devices, which it connects to as tasks need them.
type nornirDriver struct {
	plain
	settingsOf func(pillar *value.Dict) *value.Dict
	passwords  *secret.Words
	log        *slog.Logger

	devices *nornir.Devices // nil until Connect
	names   []string        // as of the last pillar
}

func (s *standIn) newNornirDriver() *nornirDriver {
	return &nornirDriver{passwords: s.passwords, log: s.log, settingsOf: func(pillar *value.Dict) *value.Dict { return s.optionsWith(pillar).Dict("proxy") }}
}

func (n *nornirDriver) Connect(ctx context.Context, job *fn.Job) error {
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return err
	}
	if n.devices, err = nornir.New(job.Opts().Text("id"), n.settingsOf, pillar, n.passwords, n.log); err != nil {
		return err
	}
	n.names = n.devices.Names()
	return nil
}

// Follow implements follower.
func (n *nornirDriver) Follow(pillar *value.Dict) (newGrains bool, err error) {
	err = n.devices.Follow(pillar)
	former := n.names
	n.names = n.devices.Names()
	return !slices.Equal(former, n.names), err
}

func (n *nornirDriver) Functions(tools builtin.Tools) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{"nr": func() []*fn.Function {
		return nr.New(n.devices, nr.Tools{Sources: tools.Sources, Renderer: tools.Renderer, Master: tools.Master})
	}}
}

func (*nornirDriver) States(builtin.Tools) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{"nr": nrstates.New}
}

func (n *nornirDriver) Grains(context.Context, *fn.Job) (*value.Dict, error) {
	return value.DictOf("hosts", value.Strings(n.devices.Names())), nil
}

func (n *nornirDriver) Close(context.Context, *fn.Job) error {
	if n.devices != nil {
		n.devices.Close()
	}
	return nil
}
