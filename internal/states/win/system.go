package win

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type joinArgs struct {
	Name string `arg:"name,required" doc:"The domain, by its DNS name."`
	win.Joining
}

func (m module) systemStates() []*state.Function {
	return []*state.Function{
		state.Declare("join_domain", m.planJoin, fn.StateDocs("system")("Join a domain.", "example.com", "join_domain", "username: joiner", "password: PASSWORD")),
	}
}

func (m module) planJoin(ctx context.Context, _ *state.Run, a joinArgs) (state.Plan, error) {
	switch now, err := m.Membership(ctx); {
	case err != nil:
		return state.Plan{}, err
	case now.PartOfDomain && strings.EqualFold(now.Domain, a.Name):
		return state.Settled("Computer already added to '%s'", a.Name), nil
	case now.PartOfDomain:
		return state.Plan{}, fmt.Errorf("the host is in the domain '%s'; give that name, or take the host out of it first", now.Domain)
	default:
		join := machine.Do(func(ctx context.Context) error { return m.JoinDomain(ctx, a.Name, a.Joining) })
		return state.Steps(step("join", "Joined", "the domain "+a.Name, join, value.DictOf("old", now.Domain, "new", a.Name))), nil
	}
}
