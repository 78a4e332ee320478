package master

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/mine"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// certain returns the accepted minions that a target means by what is known of them. Unlike match, it gives none the benefit of the doubt.
func (r *roster) certain(ctx context.Context, expression value.Value, kind string) ([]string, error) {
	matcher, err := r.targets.Of(value.DictOf("tgt", expression, "tgt_type", kind))
	if err != nil {
		return nil, err
	}
	ids, err := r.accepted.IDs()
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		matches, failure := r.surelyMatches(ctx, matcher, id)
		err = cmp.Or(err, failure)
		return !matches
	}), err
}

func (r *roster) surelyMatches(ctx context.Context, matcher *target.Matcher, id string) (bool, error) {
	if matcher.ReadsGrains || matcher.ReadsPillar {
		if data, err := r.dataOf(ctx, id); data == nil {
			return false, err
		}
	}
	return r.mayMatch(ctx, matcher, id)
}

// mined reads the mine. mayRead is asked of each result, with its allow_tgt or nil.
func (r *roster) mined(ctx context.Context, aim dispatch.Aim, functions value.Value, mayRead func(function string, readers *value.Dict) bool) (*value.Dict, error) {
	ids, err := r.certain(ctx, aim.Target, aim.Kind)
	if err != nil {
		return nil, err
	}
	return mine.Gather(functions, func(function string) (*value.Dict, error) {
		shared, err := r.db.SharedAs(ctx, function)
		found := value.NewDict(0)
		for _, id := range ids {
			if stored, ok := shared.Lookup(id); ok {
				if data, readers := mine.Open(stored); mayRead(function, readers) {
					found.Set(id, data)
				}
			}
		}
		return found, err
	})
}

// The mineShaft answers what minions ask of the mine.
type mineShaft struct {
	roster *roster
	log    *slog.Logger
	// Readers is the option mine_get: by a pattern of ids, the patterns of the functions that those may read.
	Readers   value.Value `arg:"mine_get"`
	WithData  bool        `arg:"minion_data_cache" default:"true"`
	InAnyCase bool        `arg:"enforce_mine_cache"`
	// MaxFunctions keeps one minion from filling the store.
	MaxFunctions int `arg:"mine_max_functions" default:"10000"`
}

func (m *mineShaft) commands() map[string]command {
	return map[string]command{
		"_mine_get":    {run: m.get, failure: failed}, // an empty answer would build a load balancer without backends
		"_mine":        {run: m.share, failure: failed},
		"_mine_delete": {run: m.withdraw, failure: failed},
		"_mine_flush":  {run: m.flush, failure: failed},
	}
}

func (m *mineShaft) get(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	kind := strings.ToLower(cmp.Or(load.Text("tgt_type"), load.Text("expr_form"), "glob"))
	switch kind { // with a pattern, a minion could guess another's pillar letter by letter
	case "pillar":
		kind = "pillar_exact"
	case "compound":
		kind = "compound_pillar_exact"
	case "pillar_pcre":
		return "a minion may not search the mine by pillar_pcre: use pillar, which must match exactly", nil
	}
	if _, err := m.roster.targets.Of(value.DictOf("tgt", load.Get("tgt"), "tgt_type", kind)); err != nil {
		m.log.Warn("A minion searched the mine with a faulty target, which matches nothing", "id", id, "reason", err)
		return value.NewDict(0), nil
	}
	allowed := map[string]bool{} // by function and allow_tgt, which many minions share
	return m.roster.mined(ctx, dispatch.Aim{Target: load.Get("tgt"), Kind: kind}, load.Get("fun"), func(function string, readers *value.Dict) bool {
		key := function + "\x00" + value.Repr(readers.Clone())
		if _, known := allowed[key]; !known {
			allowed[key] = m.masterAllows(id, function) && m.ownerAllows(ctx, id, readers)
		}
		return allowed[key]
	})
}

func (m *mineShaft) masterAllows(id, function string) bool {
	begins := func(pattern value.Value, text string) bool {
		re, err := pyre.Compile(value.Str(pattern), 0, time.Second)
		if err != nil {
			return false
		}
		match, _ := re.Match(text)
		return match != nil
	}
	rules, _ := m.Readers.(*value.Dict)
	for ids, functions := range rules.All() {
		if begins(ids, id) && slices.ContainsFunc(value.Listed(functions), func(pattern value.Value) bool { return begins(pattern, function) }) {
			return true
		}
	}
	return m.Readers == nil
}

func (m *mineShaft) ownerAllows(ctx context.Context, id string, readers *value.Dict) bool {
	if readers == nil {
		return true
	}
	matcher, err := m.roster.targets.Of(readers)
	if err != nil {
		return false
	}
	matches, _ := m.roster.surelyMatches(ctx, matcher, id)
	return matches
}

func (m *mineShaft) share(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	if !m.WithData && !m.InAnyCase {
		return "the master keeps no mine, as minion_data_cache is off: set enforce_mine_cache", nil
	}
	results, db := load.Dict("data"), m.roster.db
	before, err := db.SharedBy(ctx, id)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(before.Names(), func(function string) bool { return results.Has(function) })
	replace := value.Truthy(load.Get("clear"))
	if results.Len() > m.MaxFunctions || !replace && results.Len()+len(others) > m.MaxFunctions {
		return fmt.Sprintf("a minion may share %d functions, by mine_max_functions", m.MaxFunctions), nil
	}
	if err := db.Share(ctx, id, results); err != nil || !replace {
		return true, err
	}
	return true, db.Withdraw(ctx, id, others...) // last, so that no reader finds the minion's mine empty
}

func (m *mineShaft) withdraw(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	return true, m.roster.db.Withdraw(ctx, id, load.Text("fun"))
}

func (m *mineShaft) flush(ctx context.Context, id string, _ *value.Dict) (value.Value, error) {
	shared, err := m.roster.db.SharedBy(ctx, id)
	return true, cmp.Or(err, m.roster.db.Withdraw(ctx, id, shared.Names()...))
}
