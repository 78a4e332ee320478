// Package plan finds out what a state run would change on a fleet, and later has
// exactly that done. It works through a client, so the master's rules and audit
// trail apply to its jobs as to any others.
//
// Make gives a Proposal, which has the diffs for people to read, and in it a Plan,
// which has none and can be kept anywhere. Apply takes the Plan.
package plan

import (
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/value"
)

// A Plan is what each minion is held to. It has no text from a state, a pillar or
// a host: only ids, the places of states, and digests under keys that the minions keep.
type Plan struct {
	Format    int                 `json:"brine_plan"`
	JID       string              `json:"jid"` // of the job that made it, whose returns have the diffs
	Made      time.Time           `json:"made"`
	States    Selection           `json:"states"`
	Minions   map[string]Forecast `json:"minions"`
	Unplanned []string            `json:"unplanned,omitempty"`
	Seal      client.Seal         `json:"seal"`
}

// A Selection says which states to run.
type Selection struct {
	SLS       []string `json:"sls,omitempty"` // none for the highstate
	Exclude   []string `json:"exclude,omitempty"`
	Saltenv   string   `json:"saltenv,omitempty"`
	Pillarenv string   `json:"pillarenv,omitempty"`
	// Overridden says that data was laid over the pillar. A plan does not keep that, so Apply must be given it again.
	Overridden bool `json:"pillar_given,omitempty"`
}

// A Forecast is one minion's part of a plan. Only its Seal binds; the rest serves to say what differs.
type Forecast struct {
	Seal    string            `json:"seal"`
	SLS     map[string]string `json:"sls,omitempty"`
	Sources string            `json:"sources"`
	Pillar  string            `json:"pillar,omitempty"`
	Steps   []Step            `json:"steps,omitempty"`
}

// A Step is a state that would change something, or fail.
type Step struct {
	Function    string `json:"function"`
	At          string `json:"at"`
	Unpredicted bool   `json:"unpredicted,omitempty"`
	Key         string `json:"key"`
	Declared    string `json:"declared"`
	Effects     string `json:"effects"`
}

// Arguments are the keywords of a run that a plan does not keep.
type Arguments struct {
	Pillar    value.Value `arg:"pillar"`
	PillarEnc string      `arg:"pillar_enc"`
	Queue     bool        `arg:"queue"`
	// Test, when false, lets Apply overrule a minion whose own settings hold it to dry runs.
	Test *bool `arg:"test"`
}

func (s Selection) call(function string, a Arguments) client.Call {
	call := client.Call{Function: function, Kwargs: value.NewDict(0)}
	if len(s.SLS) > 0 {
		call.Args = append(call.Args, joined(s.SLS))
	}
	keywords := value.DictOf(
		"exclude", joined(s.Exclude), "saltenv", s.Saltenv, "pillarenv", s.Pillarenv, "pillar", a.Pillar, "pillar_enc", a.PillarEnc, "queue", a.Queue)
	for name, v := range keywords.All() {
		if value.Truthy(v) {
			call.Kwargs.Set(name, v)
		}
	}
	if a.Test != nil {
		call.Kwargs.Set("test", *a.Test)
	}
	return call
}

func joined(names []string) string { return strings.Join(names, ",") }
