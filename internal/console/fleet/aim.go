package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	allMasters = "*"
	// regexBudget is how long a target's regular expressions may take over all of one master's minions.
	regexBudget = 5 * time.Second
)

// A Target chooses among one master's minions. A list has commas between its ids.
type Target struct {
	Expression string `json:"tgt"`
	Type       string `json:"tgt_type"`
}

// An Aim is targets by the id of a master. That of * is for each master without one of its own.
type Aim map[string]Target

func expressionOf(tgt value.Value) string {
	if _, isList := value.Sequence(tgt); isList {
		return strings.Join(wire.Texts(tgt), ",")
	}
	return value.Str(tgt)
}

// UnmarshalValue reads {master: {tgt, tgt_type}}.
func (a *Aim) UnmarshalValue(v value.Value) error {
	misshapen := errors.New(`must map masters to targets, as in {"*": {"tgt": "web*", "tgt_type": "glob"}}`)
	masters, _ := v.(*value.Dict)
	if masters.Len() == 0 {
		return misshapen
	}
	*a = Aim{}
	for master, item := range masters.All() {
		fields, _ := item.(*value.Dict)
		t := Target{expressionOf(fields.Get("tgt")), cmp.Or(fields.Text("tgt_type"), "glob")}
		_, isList := value.Sequence(fields.Get("tgt"))
		switch {
		case !value.Truthy(fields.Get("tgt")), slices.ContainsFunc(fields.Names(), func(name string) bool { return name != "tgt" && name != "tgt_type" }):
			return misshapen
		case !slices.Contains(target.Kinds(), t.Type):
			return errors.New("must have a tgt_type among " + strings.Join(target.Kinds(), ", "))
		case isList && t.Type != "list":
			return errors.New("must have the tgt_type list where tgt is a list")
		}
		(*a)[value.Str(master)] = t
	}
	return nil
}

// On returns the target for a master, which is zero if there is none.
func (a Aim) On(master string) Target { return cmp.Or(a[master], a[allMasters]) }

// ListAim returns the aim at just these minions.
func ListAim(minions []Known) (Aim, error) {
	ids, aim := map[string][]string{}, Aim{}
	for _, m := range minions {
		if strings.Contains(m.ID, ",") {
			return nil, fault.Invalid.Errorf("the id %q has a comma, so it cannot be in a list", m.ID).WithHint("narrow the target, or rename that minion")
		}
		ids[m.Master] = append(ids[m.Master], m.ID)
	}
	for master, list := range ids {
		aim[master] = Target{strings.Join(list, ","), "list"}
	}
	return aim, nil
}

// clipped keeps a job's row small, whatever it lists.
func (a Aim) clipped() Aim {
	short := Aim{}
	for master, t := range a {
		short[master] = Target{clip(t.Expression, maxShownSize), t.Type}
	}
	return short
}

// An aimed is the part of an Aim that falls to one master.
type aimed struct {
	master string
	Target
	matcher *target.Matcher
}

// resolve returns the parts for the accepted masters. Under *, it passes over one that lacks a node group that another has.
func (a Aim) resolve(ctx context.Context, h db.Handle) (parts []aimed, err error) {
	masters, err := db.All[struct {
		ID         string
		Nodegroups *value.Dict
	}](ctx, h, "SELECT id, nodegroups FROM console_masters WHERE key_state = ? ORDER BY id", accepted)
	if err != nil {
		return nil, err
	}
	var unreadable error
	known := []string{allMasters}
	for _, m := range masters {
		known = append(known, m.ID)
		t, isNamed := a[m.ID]
		if t = cmp.Or(t, a[allMasters]); t == (Target{}) {
			continue
		}
		matcher, err := target.Compile(t.Type, t.Expression, target.Options{Nodegroups: m.Nodegroups, RegexTimeout: time.Second, RegexBudget: regexBudget})
		if err == nil {
			parts = append(parts, aimed{m.ID, t, matcher})
		} else if unreadable = fault.Invalid.Errorf("the target cannot be read: %v", err); isNamed {
			return nil, unreadable
		}
	}
	for master := range a {
		if !slices.Contains(known, master) {
			return nil, fault.NotFound.Errorf("there is no accepted master %.80q", master)
		}
	}
	if parts == nil {
		return nil, unreadable
	}
	return parts, nil
}

// A Known is a minion whose key is accepted.
type Known struct {
	Master, ID string
	Grains     *value.Dict
}

func (m Known) asTarget() target.Minion { return target.Minion{ID: m.ID, Grains: m.Grains} }

// each calls take with the accepted minions in a scope that the part matches, by id. Their grains are read if wanted, or needed.
func (p aimed) each(ctx context.Context, h db.Handle, scope Scope, withGrains bool, take func(Known)) error {
	if p.matcher.ReadsPillar {
		return fault.Invalid.Errorf("the console has no minion's pillar, so it cannot tell which this target means").
			WithHint("target by id or grain; only a role with all of a master's minions can run on a pillar target")
	}
	q := &db.Query{From: "console_minions m"}
	q.Where("master = ? AND key_state = ?", p.master, accepted)
	scope.Narrow(q, "m")
	columns := "master, minion"
	if withGrains || p.matcher.ReadsGrains {
		columns += ", grains"
	}
	err := db.Each(ctx, h, func(m Known) {
		if p.matcher.Matches(m.asTarget()) {
			take(m)
		}
	}, q.Select(columns)+" ORDER BY minion", q.Args...)
	if err == nil && p.matcher.GaveUp() {
		return fault.Invalid.Errorf("the target's regular expression takes too long").WithHint("write it without a repetition inside another, or use a glob")
	}
	return err
}
