// Package aliases is the execution module for the mail aliases in /etc/aliases,
// or in the file that the option aliases.file names.
package aliases

import (
	"cmp"
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

type aliasArg struct {
	Alias string `arg:"alias,required" doc:"The alias."`
}

type targetArgs struct {
	aliasArg
	Target []string `arg:"target,required" doc:"Where its mail goes: text, or a list."`
}

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	doc := fn.Docs("aliases")
	return []*fn.Function{
		fn.ReadOnly("list_aliases", func(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
			table, err := Read(ctx, job, host)
			if err != nil {
				return nil, err
			}
			all := &value.Dict{}
			for _, e := range table.entries() {
				all.Set(e.name, e.target)
			}
			return all, nil
		}, doc("Return each alias with its target.", "list_aliases")),
		fn.ReadOnly("get_target", onTable(host, func(_ context.Context, t Table, a aliasArg) (string, error) {
			return t.Target(a.Alias), nil
		}), doc("Return where an alias leads.", "get_target root")),
		fn.ReadOnly("has_target", onTable(host, func(_ context.Context, t Table, a targetArgs) (bool, error) {
			target := t.Target(a.Alias)
			return target != "" && target == strings.Join(a.Target, ", "), nil
		}), doc("Report whether an alias leads to a target.", "has_target root ops")),
		fn.Acting("set_target", onTable(host, func(ctx context.Context, t Table, a targetArgs) (bool, error) {
			effects, err := t.Set(ctx, a.Alias, a.Target)
			return true, cmp.Or(err, effects.Apply(ctx))
		}), doc("Add or change an alias.", "set_target root ops")),
		fn.Acting("rm_alias", onTable(host, func(ctx context.Context, t Table, a aliasArg) (bool, error) {
			return true, t.Remove(ctx, a.Alias).Apply(ctx)
		}), doc("Remove an alias.", "rm_alias root")),
	}
}

func onTable[A, R any](host *machine.View, body func(context.Context, Table, A) (R, error)) fn.Body[A, R] {
	return func(ctx context.Context, job *fn.Job, a A) (none R, _ error) {
		table, err := Read(ctx, job, host)
		if err != nil {
			return none, err
		}
		return body(ctx, table, a)
	}
}
