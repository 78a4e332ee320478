package reactor

import (
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// loops stops the reactions that feed themselves. A job's cause names the event that began its chain, and the
// reactions since; one of those that comes up again is a repeat, and each may repeat only so often in a chain.
type loops struct {
	limit int

	mu sync.Mutex
	// The repeats, by chain and reaction. Two generations keep the table small without forgetting a chain that is alive.
	repeats, older map[string]int
}

// cause describes an event for the job that reacts to it, or fails if that would be one repeat too many.
func (l *loops) cause(e event.Event, r Reaction) (*value.Dict, error) {
	const longestChain = 100 // a minion can make up the rest
	before := jobs.CauseOf(e.Data)
	chain, origin := wire.Texts(before.Get("reactions")), before.Text("origin")
	if origin == "" || len(chain) > longestChain {
		chain, origin = nil, e.Data.Text("_stamp")+" "+e.Tag
	}
	if at := slices.Index(chain, r.Name()); at < 0 {
		chain = append(chain, r.Name())
	} else if l.count(origin+"\n"+r.Name()) > l.limit {
		return nil, diag.Errorf(diag.Execution, r.Pos, "the reaction '%s' feeds itself, and was stopped after %d repeats: %s -> %s",
			r.ID, l.limit, strings.Join(chain[at:], " -> "), r.Name()).
			WithHint("make its rule or its file pass over the event %s, or raise reactor_loop_limit", e.Tag)
	}
	return value.DictOf("tag", e.Tag, "stamp", e.Data.Get("_stamp"), "reaction", r.Name(), "origin", origin, "reactions", value.Strings(chain)), nil
}

func (l *loops) count(key string) int {
	const generation = 10_000
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.repeats == nil || len(l.repeats) >= generation {
		l.repeats, l.older = map[string]int{}, l.repeats
	}
	l.repeats[key] = max(l.repeats[key], l.older[key]) + 1
	return l.repeats[key]
}
