package jobs

import (
	"time"

	"github.com/brine-project/brine/internal/value"
)

// An Outcome is how a job stands, or ended, for one minion.
type Outcome string

// The outcomes. A return that comes late replaces any other.
const (
	Returned     Outcome = "returned"
	Failed       Outcome = "failed" // it returned, with an exit status other than 0
	DidNotMatch  Outcome = "did not match"
	StillRunning Outcome = "still running"
	NotConnected Outcome = "not connected" // the job was never sent to it
	Lost         Outcome = "lost"          // it was sent the job, and then went away
	NoResponse   Outcome = "no response"   // all that is known of a silent minion without the link
)

// A Standing is an Outcome with its evidence.
type Standing struct {
	Outcome Outcome
	// LastSeen is when a minion that is away last spoke to a master, or zero.
	LastSeen time.Time
}

// StandingsField in the master's reply to a publication maps ids to Standings. It names
// the minions that are NotConnected, and those that are StillRunning: for each of these
// the master will announce a return or another outcome, so nobody need ask after them.
const StandingsField = "brine_outcomes"

// OwnTagPrefix starts the tags of the events about a job that Salt does not have.
const OwnTagPrefix = "brine/job/"

// OutcomeTag is the tag of the events, each a Standing with an id, that announce any outcome
// but a return. StillRunning is announced for a minion that took the job unexpectedly.
func OutcomeTag(jid string) string { return OwnTagPrefix + jid + "/outcome" }

// Fields returns s as it travels.
func (s Standing) Fields() *value.Dict {
	fields := value.DictOf("outcome", string(s.Outcome))
	if !s.LastSeen.IsZero() {
		fields.Set("last_seen", s.LastSeen.UTC().Format(time.RFC3339))
	}
	return fields
}

// StandingOf undoes Fields.
func StandingOf(fields *value.Dict) Standing {
	seen, _ := time.Parse(time.RFC3339, fields.Text("last_seen")) // zero when there is none
	return Standing{Outcome(fields.Text("outcome")), seen}
}
