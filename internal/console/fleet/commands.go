package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

// Arguments are those of a function, read from {"arg": [...], "kwarg": {...}}.
type Arguments struct {
	Positional []value.Value `json:"arg,omitempty"`
	Keywords   *value.Dict   `json:"kwarg,omitempty"`
}

// UnmarshalValue implements bind.Unmarshaler.
func (a *Arguments) UnmarshalValue(v value.Value) error {
	fields, isDict := v.(*value.Dict)
	a.Positional, a.Keywords = value.Listed(fields.Get("arg")), fields.Dict("kwarg")
	if !isDict || a.Keywords == nil && fields.Get("kwarg") != nil ||
		slices.ContainsFunc(fields.Names(), func(name string) bool { return name != "arg" && name != "kwarg" }) {
		return errors.New(`must be like {"arg": ["web"], "kwarg": {"test": true}}`)
	}
	return nil
}

type routeArgs struct {
	Kind        string    `arg:"cmd" default:"local" doc:"local, runner or wheel."`
	Function    string    `arg:"fun,required" doc:"The function."`
	Aim         Aim       `arg:"tgt" doc:"For local: targets by master."`
	Arguments   Arguments `arg:"arg" doc:"The function's arg and kwarg."`
	SavedTarget string    `arg:"tgt_uuid" doc:"A saved target, in place of tgt."`
	Masters     []string  `arg:"masters" doc:"For runner and wheel. By default, all on which one may."`
}

func (f *Fleet) route(ctx context.Context, u *access.User, a routeArgs) (jid string, err error) {
	if err := oneOf("cmd", []string{"local", "runner", "wheel"}, a.Kind); err != nil {
		return "", err
	}
	if a.Aim, err = f.AimOf(ctx, u, a.Aim, a.SavedTarget); err != nil {
		return "", err
	}
	return f.Send(ctx, u, Order{
		Kind: uplink.Kind(a.Kind), Aim: a.Aim, Masters: a.Masters, Function: a.Function, SavedTarget: a.SavedTarget,
		Args: bind.Args{Positional: a.Arguments.Positional, Keywords: a.Arguments.Keywords},
	})
}

type stopArgs struct {
	jidArgs
	Kill bool `arg:"kill" doc:"Send SIGKILL, and not SIGTERM."`
}

// Stopped says what stopping did.
type Stopped struct {
	// JID is that of the job that signals the minions, or "" if none had begun.
	JID string `json:"jid"`
}

func (v view) stop(ctx context.Context, a stopArgs) (Stopped, error) {
	job, err := v.job(ctx, a.JID)
	if err != nil {
		return Stopped{}, err
	}
	if job.State.Ended() {
		return Stopped{}, fault.Conflict.Errorf("the job has ended")
	}
	scope, isOwn := v.scope, job.UserID == v.user.UUID
	if !isOwn {
		if err = v.user.Need(access.CmdStop); err == nil {
			scope, err = v.ScopeOf(ctx, v.user, access.CmdStop)
		}
		if err != nil {
			return Stopped{}, err
		}
	}
	running, err := v.withdraw(ctx, a.JID, scope, isOwn || scope == everything)
	if err != nil || len(running) == 0 {
		return Stopped{}, err
	}
	o := Order{Kind: uplink.Local, Aim: Aim{}, Function: map[bool]string{false: "saltutil.term_job", true: "saltutil.kill_job"}[a.Kill], Args: bind.Positional(a.JID)}
	var parts []aimed
	for master, ids := range running {
		o.Aim[master] = Target{strings.Join(ids, ","), "list"}
		parts = append(parts, aimed{master: master, Target: o.Aim[master]})
	}
	jid, err := v.queue(ctx, v.user, o, parts)
	v.audit(v.user, o, jid, err)
	return Stopped{jid}, err
}

// withdraw returns the minions in a scope that are at a job, by master. If whole, it also takes back the commands that no master has.
func (f *Fleet) withdraw(ctx context.Context, jid string, scope Scope, whole bool) (map[string][]string, error) {
	defer f.Hub.Announce(FromMasters)
	running := map[string][]string{}
	return running, f.DB.Write(ctx, lock, func(tx db.Handle) error {
		q := &db.Query{From: "console_results r"}
		q.Where("jid = ? AND outcome = 'pending' AND minion <> '' AND minion NOT LIKE '%,%'", jid)
		scope.Narrow(q, "r")
		if err := db.Each(ctx, tx, func(m Known) { running[m.Master] = append(running[m.Master], m.ID) }, q.Select("master, minion"), q.Args...); err != nil {
			return err
		}
		waiting, err := db.One[int](ctx, tx, "SELECT COUNT(*) FROM console_commands WHERE jid = ? AND stage = 'waiting'", jid)
		switch {
		case err != nil:
			return err
		case len(running) == 0 && (waiting == 0 || !whole):
			return fault.Conflict.Errorf("no minion that you may stop is known to be at this job").WithHint("a master's own work cannot be stopped once it has begun")
		case !whole:
			return nil
		}
		if err := abandon(ctx, tx, "it was stopped before the master took it", "jid = ? AND stage = 'waiting'", jid); err != nil {
			return err
		}
		return tx.Exec(ctx, "UPDATE console_jobs SET stopped = TRUE WHERE jid = ?", jid)
	})
}
