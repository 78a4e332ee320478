package x509

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/modules/x509"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type certificateArgs struct {
	outputArgs
	DaysRemaining int `arg:"days_remaining" default:"7" doc:"Renew it when it has fewer days left; 0 for never."`
	x509.Order
}

func (m module) planCertificate(ctx context.Context, run *state.Run, a certificateArgs) (state.Plan, error) {
	draft, draftErr := a.Draft(ctx, run.Job, m.FS)
	chain, chainErr := a.Chain(m.FS, a.Encoding)
	held, changes, err := m.current(a.outputArgs)
	if err = cmp.Or(draftErr, chainErr, err); err != nil {
		return state.Plan{}, served.Awaiting(err)
	}
	var der []byte
	if old, err := certs.ParseCertificate(held); err == nil {
		der = old.Raw
		draft.Compare(old, changes)
		if a.DaysRemaining > 0 && old.NotAfter.Before(time.Now().AddDate(0, 0, a.DaysRemaining)) {
			changes.Set("expiration", true)
		}
		if !slices.EqualFunc(certs.Blocks(held, "CERTIFICATE")[1:], chain, bytes.Equal) {
			changes.Set("additional_certs", true)
		}
	} else if !changes.Has("created") {
		changes = value.DictOf("replaced", a.Name)
	}
	reissue := !onlyIn(changes, "encoding", "additional_certs")
	write := func(ctx context.Context) (_ state.Plan, err error) {
		if reissue {
			if der, err = draft.Sign(ctx); err != nil {
				return state.Plan{}, err
			}
		}
		return m.write(ctx, run, a.outputArgs, held, changes, "CERTIFICATE", append([][]byte{der}, chain...)...)
	}
	if reissue && a.CAServer != "" {
		return later("Would have "+a.CAServer+" sign "+a.Name, changes, write), nil
	}
	return write(ctx)
}

// later is a plan that is made only when it is carried out, as a dry run must have nothing signed.
func later(would string, changes *value.Dict, plan func(context.Context) (state.Plan, error)) state.Plan {
	return state.Steps(state.Opaque(would, changes, func(ctx context.Context) (state.Outcome, error) {
		made, err := plan(ctx)
		for _, step := range made.Steps {
			if err == nil && step.Effect != nil {
				err = step.Effect.Apply(ctx)
			}
			if err == nil && step.Report != nil {
				_, err = step.Report(ctx)
			}
		}
		if err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: "The certificate has been signed and written", Changes: changes}, nil
	}))
}
