package fleet

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// keyPatience is how long a change of keys waits for the masters to answer.
const keyPatience = 15 * time.Second

// MinionPairs are minions' ids by master, read from [[master, id], ...].
type MinionPairs map[string][]string

// UnmarshalValue implements bind.Unmarshaler.
func (p *MinionPairs) UnmarshalValue(v value.Value) error {
	*p = MinionPairs{}
	for _, item := range value.Listed(v) {
		pair := wire.Texts(item)
		if len(pair) != 2 {
			return errors.New("must be a list of [master, minion] pairs")
		}
		(*p)[pair[0]] = append((*p)[pair[0]], pair[1])
	}
	return nil
}

// TypeScript is for the pages' declarations.
func (MinionPairs) TypeScript() string { return "[string, string][]" }

type setKeysArgs struct {
	State   string      `arg:"state,required" doc:"accept, reject or delete."`
	Minions MinionPairs `arg:"minions,required" doc:"Pairs of a master and an id."`
	// A denied key claims the id of another, which accepting it replaces.
	IncludeDenied bool `arg:"include_denied" doc:"Accept or reject denied keys too."`
}

// A KeyChange is the job that changes keys on one master.
type KeyChange struct {
	JID string `json:"jid"`
	Delivery
}

func (f *Fleet) setKeys(ctx context.Context, u *access.User, a setKeysArgs) (changes []KeyChange, err error) {
	if err := oneOf("state", []string{"accept", "reject", "delete"}, cmp.Or(a.State, " ")); err != nil {
		return nil, err
	}
	orders := map[string]Order{}
	for master, ids := range a.Minions {
		if orders[master], err = f.keyOrder(ctx, u, a, master, ids); err != nil {
			return nil, err
		}
	}
	for _, master := range slices.Sorted(maps.Keys(orders)) {
		jid, err := f.queue(ctx, u, orders[master], []aimed{{master: master}})
		if f.audit(u, orders[master], jid, err); err != nil {
			return nil, err
		}
		changes = append(changes, KeyChange{jid, Delivery{Master: master, Stage: "waiting"}})
	}
	waiting, cancel := context.WithTimeout(ctx, keyPatience)
	defer cancel()
	for i, change := range changes {
		if answers, err := f.Await(waiting, change.JID); err == nil { // or it is still queued, which the caller is told
			changes[i].Delivery = answers[0]
		}
	}
	return changes, nil
}

// keyOrder names the keys by state, so that no id is taken for a glob.
func (f *Fleet) keyOrder(ctx context.Context, u *access.User, a setKeysArgs, master string, ids []string) (Order, error) {
	scope, err := f.ScopeOf(ctx, u, access.MinionKeyWrite)
	if err != nil {
		return Order{}, err
	}
	q, states := &db.Query{From: "console_minions m"}, map[string]string{}
	q.Where("master = ? AND minion IN LIST(?)", master, ids)
	scope.Narrow(q, "m")
	if err := db.Each(ctx, f.DB.Handle, func(m struct{ ID, State string }) { states[m.ID] = m.State }, q.Select("minion, key_state"), q.Args...); err != nil {
		return Order{}, err
	}
	folders := map[string]string{accepted: "minions", pending: "minions_pre", rejected: "minions_rejected", denied: "minions_denied"}
	match := map[string][]string{}
	for _, id := range ids {
		switch state := states[id]; {
		case folders[state] == "":
			return Order{}, fault.Forbidden.Errorf("the master %.80q has no key %.80q that %s may change", master, id, u.Name)
		case state == denied && a.State != "delete" && !a.IncludeDenied:
			return Order{}, fault.Conflict.Errorf("the key of %s was denied, as another had its id", id).WithHint("check its fingerprint, and give include_denied")
		case state != a.State+"ed":
			match[folders[state]] = append(match[folders[state]], id)
		}
	}
	keywords := value.DictOf("match", value.From(match))
	if other := map[string]string{"accept": "include_rejected", "reject": "include_accepted"}[a.State]; other != "" {
		keywords.Update(value.DictOf(other, true, "include_denied", a.IncludeDenied))
	}
	return Order{Kind: uplink.Wheel, Masters: []string{master}, Function: "key." + a.State + "_dict", Args: bind.Args{Keywords: keywords}}, nil
}
