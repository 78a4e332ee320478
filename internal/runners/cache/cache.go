// Package cache is the runner that shows and clears what the master has of each minion.
package cache

import (
	"cmp"
	"context"
	"errors"

	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// Minions is what the master has of each.
type Minions interface {
	// Match returns those that a target may mean.
	Match(ctx context.Context, aim dispatch.Aim) ([]string, error)
	// Data returns nil for a minion of which nothing is known.
	Data(ctx context.Context, id string) (grains, pillar *value.Dict, err error)
	ClearData(ctx context.Context, id string, grains, pillar bool) error
}

type runner struct {
	minions Minions
	db      func() (store.Store, error)
}

// New returns the runner's functions.
func New(minions Minions, db func() (store.Store, error)) []*fn.Function {
	r, doc := runner{minions, db}, fn.RunnerDocs("cache")
	return []*fn.Function{
		fn.ReadOnly("grains", r.showing(r.grains), doc("Return the grains that minions last sent.", "grains '*'")),
		fn.ReadOnly("pillar", r.showing(r.pillar), doc("Return the pillar that minions last got.", "pillar tgt=role:db tgt_type=grain")),
		fn.ReadOnly("mine", r.showing(r.mine), doc("Return all that minions have in the mine.", "mine '*'")),
		fn.Acting("clear_grains", r.clearing(parts{grains: true}), doc("Forget minions' grains.", "clear_grains web1")),
		fn.Acting("clear_pillar", r.clearing(parts{pillar: true}), doc("Forget minions' pillar.", "clear_pillar web1")),
		fn.Acting("clear_mine", r.clearing(parts{mine: true}), doc("Forget what minions have in the mine.", "clear_mine web1")),
		fn.Acting("clear_all", r.clearing(parts{true, true, true}), doc("Forget all three.", "clear_all web1")),
		fn.Acting("clear_mine_func", r.clearFunction, doc("Forget one function's results in the mine.", "clear_mine_func '*' clear_mine_func_flag=address")),
	}
}

type targetArgs struct {
	Target value.Value `arg:"tgt" doc:"The minions."`
	Kind   string      `arg:"tgt_type" default:"glob" doc:"How to read the target."`
}

func (r runner) each(ctx context.Context, a targetArgs, visit func(id string) error) error {
	if a.Target == nil {
		return errors.New("name the minions, or give '*' for all")
	}
	ids, err := r.minions.Match(ctx, dispatch.Aim(a))
	for i := 0; i < len(ids) && err == nil; i++ {
		err = visit(ids[i])
	}
	return err
}

func (r runner) showing(part func(ctx context.Context, id string) (*value.Dict, error)) fn.Body[targetArgs, *value.Dict] {
	return func(ctx context.Context, _ *fn.Job, a targetArgs) (*value.Dict, error) {
		all := value.NewDict(0)
		a.Target = cmp.Or(a.Target, "*")
		return all, r.each(ctx, a, func(id string) error {
			data, err := part(ctx, id)
			all.Set(id, data.Copy())
			return err
		})
	}
}

func (r runner) grains(ctx context.Context, id string) (*value.Dict, error) {
	grains, _, err := r.minions.Data(ctx, id)
	return grains, err
}

func (r runner) pillar(ctx context.Context, id string) (*value.Dict, error) {
	_, pillar, err := r.minions.Data(ctx, id)
	return pillar, err
}

func (r runner) mine(ctx context.Context, id string) (*value.Dict, error) {
	db, err := r.db()
	if err != nil {
		return nil, err
	}
	return db.SharedBy(ctx, id)
}

type parts struct{ grains, pillar, mine bool }

func (r runner) clearing(p parts) fn.Body[targetArgs, bool] {
	return func(ctx context.Context, _ *fn.Job, a targetArgs) (bool, error) {
		return true, r.each(ctx, a, func(id string) (err error) {
			if p.grains || p.pillar {
				err = r.minions.ClearData(ctx, id, p.grains, p.pillar)
			}
			if err != nil || !p.mine {
				return err
			}
			shared, err := r.mine(ctx, id)
			return cmp.Or(err, r.withdraw(ctx, id, shared.Names()...))
		})
	}
}

type functionArgs struct {
	targetArgs
	Function string `arg:"clear_mine_func_flag,required" doc:"The function."`
}

func (r runner) clearFunction(ctx context.Context, _ *fn.Job, a functionArgs) (bool, error) {
	return true, r.each(ctx, a.targetArgs, func(id string) error { return r.withdraw(ctx, id, a.Function) })
}

func (r runner) withdraw(ctx context.Context, id string, functions ...string) error {
	db, err := r.db()
	if err != nil {
		return err
	}
	return db.Withdraw(ctx, id, functions...)
}
