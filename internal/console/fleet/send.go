package fleet

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// commandLife is how long a command waits for a master that is away.
const commandLife = 5 * time.Minute

// An Order is work that a user asks for.
type Order struct {
	// JID is "" for a new one. Sending twice with the same, from NewJID, does nothing twice.
	JID  string
	Kind uplink.Kind
	// Aim is for all kinds but Runner and Wheel. For Apply it must list the plan's minions, of which the user must have every one.
	Aim Aim
	// Masters are for Runner and Wheel. Without any, it goes to all on which the user may run it.
	Masters []string
	// Function is unused for Plan and Apply, which are permitted as state.apply of the SLS names in Args.Positional.
	Function string
	Args     bind.Args
	// SavedJob, SavedTarget and Schedule are UUIDs, or "". With SavedJob it needs job-run in place of cmd-run; the caller checks access to the objects.
	SavedJob, SavedTarget, Schedule string
}

// NewJID returns an id for an Order.
func (f *Fleet) NewJID() string { return f.jids.Next() }

// Send permits and audits an order, queues it for its masters, and returns its jid.
func (f *Fleet) Send(ctx context.Context, u *access.User, o Order) (jid string, err error) {
	o = o.normal()
	parts, err := f.permit(ctx, u, o)
	if err == nil {
		jid, err = f.queue(ctx, u, o, parts)
	}
	f.audit(u, o, jid, err)
	return jid, err
}

// Check refuses an order that nobody could send, whatever its target.
func (o Order) Check() error {
	if o.Aim == nil && !o.isForMasters() {
		o.Aim = Aim{}
	}
	return o.check()
}

// normal reads the arguments as a minion would, so that what is permitted is what is sent.
func (o Order) normal() Order {
	switch o.Kind {
	case uplink.Local:
		o.Args = auth.Arguments(jobs.Call{Args: value.Listed(jobs.Pack(o.Args))})
	case uplink.Plan, uplink.Apply:
		o.Function = "state.apply"
	}
	return o
}

func isForMasters(kind uplink.Kind) bool { return kind == uplink.Runner || kind == uplink.Wheel }

func (o Order) isForMasters() bool { return isForMasters(o.Kind) }

func (o Order) check() error {
	switch {
	case !o.isForMasters() && !slices.Contains([]uplink.Kind{uplink.Local, uplink.Plan, uplink.Apply}, o.Kind):
		return fault.Invalid.Errorf("cmd must be local, runner or wheel")
	case !regexp.MustCompile(`^[\w-]{1,100}\.\w{1,100}$`).MatchString(o.Function):
		return fault.Invalid.Errorf("%.80q is not the name of one function", o.Function).WithHint("write module.function, such as test.ping")
	case slices.ContainsFunc(o.Args.Keywords.Names(), func(name string) bool { return strings.HasPrefix(name, "__") }):
		return fault.Invalid.Errorf("an argument's name cannot start with __")
	case o.isForMasters() && o.Aim != nil:
		return fault.Invalid.Errorf("a runner or a wheel function has no target").WithHint("name masters instead")
	case !o.isForMasters() && (o.Aim == nil || o.Masters != nil):
		return fault.Invalid.Errorf("a job for minions needs a target, which also names the masters")
	}
	return nil
}

// call returns what a role must allow.
func (o Order) call() access.Call {
	c := access.Call{Function: o.Function, Args: o.Args, Saved: o.SavedJob != "", Planned: o.Kind == uplink.Plan}
	if o.isForMasters() {
		c.Kind = jobs.Kind(o.Kind)
	} else if o.Kind != uplink.Local {
		c.Args = bind.Args{Positional: []value.Value{value.NewList(o.Args.Positional...)}, Keywords: o.shownArgs().Keywords}
		for _, name := range []string{"batch", "batch_wait", "new_files"} {
			c.Args.Keywords.Delete(name)
		}
	}
	return c
}

// shownArgs leaves out a plan's file.
func (o Order) shownArgs() bind.Args {
	args := bind.Args{Positional: o.Args.Positional, Keywords: value.NewDict(0)}
	if args.Keywords.Update(o.Args.Keywords); o.Kind == uplink.Apply {
		args.Keywords.Delete("file")
	}
	return args
}

func (o Order) shownArguments() string {
	return shownArguments(o.Kind, o.Function, value.Listed(jobs.Pack(o.shownArgs())))
}

// queue records a job with its commands. It checks nothing.
func (f *Fleet) queue(ctx context.Context, u *access.User, o Order, parts []aimed) (jid string, err error) {
	scope, err := f.ScopeOf(ctx, u, access.Anyone)
	if err != nil {
		return "", err
	}
	defer f.Hub.Announce(FromMasters)
	defer f.Hub.Announce(ToMasters)
	err = f.DB.Write(ctx, lock, func(tx db.Handle) error {
		for added := 0; added == 0; { // another instance may have made the same id
			jid = cmp.Or(o.JID, f.NewJID())
			added, err = tx.Change(ctx, `INSERT INTO console_jobs (jid, kind, fun, arguments, target, user_name, started, user_id, job_uuid, tgt_uuid, schedule_uuid, unanswered)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
				jid, o.Kind, o.Function, o.shownArguments(), o.Aim.clipped(), u.Name, time.Now(), u.UUID, o.SavedJob, o.SavedTarget, o.Schedule, len(parts))
			if err != nil || added == 0 && o.JID != "" {
				return err
			}
		}
		for _, s := range []Scope{everything, scope} {
			if err := tx.Exec(ctx, "INSERT INTO console_tallies VALUES (?, ?, 0, 0, 0, 0, 0, 0) ON CONFLICT DO NOTHING", s, jid); err != nil {
				return err
			}
		}
		args, keywords := value.NewList(o.Args.Positional...), o.Args.Keywords
		if o.Kind == uplink.Apply { // the plan has its own SLS names and environment
			args, keywords = value.NewList(), keywords.Clone()
			keywords.Delete("saltenv")
		}
		var rows [][]any
		for _, p := range parts {
			rows = append(rows, []any{jid, p.master, p.Expression, p.Type, time.Now().Add(commandLife), db.Packed{Value: args}, keywords})
		}
		return tx.Insert(ctx, "INSERT INTO console_commands (jid, master, target, target_type, expires, args, kwargs) ROWS", rows)
	})
	return jid, err
}

func (f *Fleet) audit(u *access.User, o Order, jid string, err error) {
	kind, targets := audit.Job, slices.Clone(o.Masters)
	if o.isForMasters() {
		kind = string(o.Kind)
	}
	for master, t := range o.Aim.clipped() {
		targets = append(targets, master+": "+t.Expression+" ("+t.Type+")")
	}
	slices.Sort(targets)
	r := u.Record(kind, o.Function, err)
	if r.JID, r.Target, r.Arguments = jid, strings.Join(targets, "; "), o.shownArguments(); err == nil {
		r.Outcome = audit.Started
	}
	f.Trail.Add(r)
}
