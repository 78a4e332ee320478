package plan

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/value"
)

// Risks are the chances that a plan's states fail, as the runner advise.risk puts them.
type Risks struct {
	// Summary says how good the model has proved, or that there is too little history for one.
	Summary string

	byMinion *value.Dict
}

// A Risk is a state's chance of failing in a group of minions.
type Risk struct {
	Mean, Highest float64
	Minion        string // that has the highest
}

// Assess asks the master for the risks of a plan. The user must be allowed the runner.
func Assess(ctx context.Context, master *client.Client, p *Plan) (Risks, error) {
	result, err := master.Runner(ctx, client.Call{Function: "advise.risk", Args: []client.Value{p.JID}})
	if err != nil {
		return Risks{}, err
	}
	answer, _ := result.Value.(*value.Dict)
	if !result.Success || answer == nil {
		return Risks{}, fmt.Errorf("advise.risk failed: %s", value.Str(result.Value))
	}
	return Risks{Summary: answer.Dict("model").Text("summary"), byMinion: answer.Dict("risks")}, nil
}

// Of returns the risk of one of a group's changes, and reports whether it is known.
func (r Risks) Of(g Group, c Change) (risk Risk, known bool) {
	for _, id := range g.Minions {
		chance, known := r.byMinion.Dict(id).Get(c.String()).(float64)
		if !known {
			return Risk{}, false
		}
		if risk.Mean += chance / float64(len(g.Minions)); risk.Minion == "" || chance > risk.Highest {
			risk.Highest, risk.Minion = chance, id
		}
	}
	return risk, true
}
