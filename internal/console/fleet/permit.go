package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/target"
)

// Permit returns the error with which Send would refuse an order now.
func (f *Fleet) Permit(ctx context.Context, u *access.User, o Order) error {
	_, err := f.permit(ctx, u, o.normal())
	return err
}

// PermitAlike refuses u unless they too may do all that an order does when its sender sends it. Permit would not tell,
// as it narrows a target to the minions that u sees. The error names none of the others.
func (f *Fleet) PermitAlike(ctx context.Context, u, sender *access.User, o Order) error {
	o = o.normal()
	parts, err := f.permit(ctx, sender, o)
	if err != nil {
		return err
	}
	scope, err := f.ScopeOf(ctx, sender, access.Anyone)
	if err != nil {
		return err
	}
	reaches, err := u.Permit(o.call())
	if err != nil {
		return err
	}
	allowed := membershipOf(reaches)
	for _, part := range parts {
		if hasWhole(reaches, part.master) {
			continue
		}
		covered := !o.isForMasters() && !part.matcher.ReadsPillar
		if covered {
			err = part.each(ctx, f.DB.Handle, scope, true, func(m Known) { covered = covered && allowed(m.Master, m.asTarget()) })
		}
		if err != nil || !covered {
			return cmp.Or[error](err, fault.Forbidden.Errorf("%s may not run %s everywhere that it would for %s", u.Name, o.Function, sender.Name))
		}
	}
	return nil
}

// permit returns what each master is to be sent.
func (f *Fleet) permit(ctx context.Context, u *access.User, o Order) (permitted []aimed, err error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	reaches, err := u.Permit(o.call())
	if err != nil {
		return nil, err
	}
	if o.isForMasters() {
		return f.permitMasters(ctx, u, o, reaches)
	}
	parts, err := o.Aim.resolve(ctx, f.DB.Handle)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		if !hasWhole(reaches, part.master) {
			if part.Target, err = f.listed(ctx, u, o, part, reaches); err != nil {
				return nil, err
			}
		}
		if part.Expression != "" {
			permitted = append(permitted, part)
		}
	}
	if permitted == nil {
		return nil, fault.Forbidden.Errorf("the target matches none of the minions that %s has", u.Name)
	}
	return permitted, nil
}

// listed spells out a limited user's target. It passes over minions that they cannot see, and refuses one that they can but may not run this on.
func (f *Fleet) listed(ctx context.Context, u *access.User, o Order, part aimed, reaches []access.Reach) (Target, error) {
	scope, err := f.ScopeOf(ctx, u, access.Anyone)
	if err != nil {
		return Target{}, err
	}
	var ids []string
	var refusal error
	allowed := membershipOf(reaches)
	err = part.each(ctx, f.DB.Handle, scope, true, func(m Known) {
		if ids = append(ids, m.ID); !allowed(m.Master, m.asTarget()) {
			refusal = fault.Forbidden.Errorf("%s may not run %s on %s", u.Name, o.Function, m.ID).WithHint("narrow the target")
		} else if strings.Contains(m.ID, ",") { // it would name others
			refusal = fault.Invalid.Errorf("the id %q has a comma, so it cannot be in a list", m.ID).WithHint("narrow the target, or rename that minion")
		}
	})
	if o.Kind == uplink.Apply && (part.Type != "list" || len(ids) != len(target.IDs(part.Expression))) {
		refusal = fault.Forbidden.Errorf("the plan has minions that %s has not", u.Name)
	}
	return Target{strings.Join(ids, ","), "list"}, cmp.Or(err, refusal)
}

func (f *Fleet) permitMasters(ctx context.Context, u *access.User, o Order, reaches []access.Reach) (parts []aimed, err error) {
	masters, err := db.All[string](ctx, f.DB.Handle, "SELECT id FROM console_masters WHERE key_state = ? ORDER BY id", accepted)
	if err != nil {
		return nil, err
	}
	masters = slices.DeleteFunc(masters, func(id string) bool { return !hasWhole(reaches, id) })
	for _, named := range o.Masters {
		if named != allMasters && !slices.Contains(masters, named) {
			return nil, fault.Forbidden.Errorf("%.80q is no accepted master on which %s may run %s", named, u.Name, o.Function)
		}
	}
	for _, id := range masters {
		if len(o.Masters) == 0 || slices.Contains(o.Masters, allMasters) || slices.Contains(o.Masters, id) {
			parts = append(parts, aimed{master: id})
		}
	}
	if parts == nil {
		return nil, fault.Forbidden.Errorf("there is no accepted master on which %s may run %s", u.Name, o.Function)
	}
	return parts, nil
}
