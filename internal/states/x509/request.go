package x509

import (
	"context"

	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/modules/x509"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type requestArgs struct {
	outputArgs
	x509.Application
}

func (m module) planRequest(ctx context.Context, run *state.Run, a requestArgs) (state.Plan, error) {
	held, changes, err := m.current(a.outputArgs)
	if err != nil {
		return state.Plan{}, err
	}
	old, err := certs.ParseRequest(held)
	if err != nil && !changes.Has("created") {
		changes = value.DictOf("replaced", a.Name)
	}
	der, err := a.Sign(m.FS, old, changes)
	if err != nil {
		return state.Plan{}, served.Awaiting(err)
	}
	return m.write(ctx, run, a.outputArgs, held, changes, "CERTIFICATE REQUEST", der)
}
