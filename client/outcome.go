package client

import (
	"time"

	"github.com/brine-project/brine/internal/jobs"
)

// Outcome is how a job ended for one minion. Later releases may add more.
type Outcome string

// The outcomes. Only a master and a minion that are both Brine's can tell more than Returned from NoResponse.
const (
	Returned     = Outcome(jobs.Returned)     // with any Retcode
	DidNotMatch  = Outcome(jobs.DidNotMatch)  // the master expected it to match the target, and it did not
	StillRunning = Outcome(jobs.StillRunning) // at the Command's Limit
	NotConnected = Outcome(jobs.NotConnected) // the job was never sent to it
	Lost         = Outcome(jobs.Lost)         // it was sent the job, and then went away
	NoResponse   = Outcome(jobs.NoResponse)   // it neither returned nor said that it was still at work
	Skipped      = Outcome("skipped")         // a Rollout with FailHard stopped before its turn
)

// A Return is the end of a job on one minion.
type Return struct {
	Minion string
	// JID is the job's id, or "" if a Rollout sent the minion none.
	JID     string
	Outcome Outcome
	// Retcode is 0 for success. It is 1 for a minion that did not return.
	Retcode int
	// Value is the function's result, or the text of its error.
	Value Value
	// Outputter names the outputter that suits Value, or is "".
	Outputter string
	// Event is the data of the return's event, whole.
	Event *Dict
	// LastSeen is when a minion that is NotConnected or Lost last spoke to a master, or zero.
	LastSeen time.Time

	keyless, masterless bool
}

// Failed reports whether the function failed, or a minion that should have run it did not return.
func (r Return) Failed() bool {
	return r.Retcode != 0 && r.Outcome != DidNotMatch && r.Outcome != Skipped
}

// Reason says why the minion did not return, and what to do. It is "" if it did.
func (r Return) Reason() string {
	const opening = "Minion did not return. " // scripts search for this, and for Salt's two phrases in brackets
	lookUp := "'salt-run jobs.lookup_jid " + r.JID + "' shows its return if one comes."
	switch {
	case r.Outcome == Returned:
		return ""
	case r.Outcome == DidNotMatch:
		return opening + "[Did not match]\nThe master's copy of its grains or pillar matches the target, and its own does not."
	case r.Outcome == Skipped:
		return opening + "[Skipped]\nAnother minion failed, so the job was not sent to it."
	case r.Outcome == StillRunning:
		return opening + "[Still running]\n" + lookUp
	case r.Outcome == NotConnected:
		return opening + "[Not connected]\n" + r.sighting() + "The job was not sent to it."
	case r.Outcome == Lost:
		return opening + "[Lost]\n" + r.sighting() + "It was sent the job, and may have run some or all of it.\n" + lookUp
	case r.keyless:
		return opening + "[No response]\nNo key is accepted under this id; 'salt-key -L' lists the keys."
	case r.masterless && r.JID != "":
		return opening + "[No response]\nThe master went away, and could not be rejoined in time.\n" + lookUp
	case r.JID == "":
		return opening + "[No response]\nIt did not answer a ping, so the job was not sent to it."
	}
	return opening + "[No response]\nIt did not say that it was at work either. Check that its daemon is running, and its log. One whose key was just accepted needs some seconds.\n" + lookUp
}

func (r Return) sighting() string {
	if r.LastSeen.IsZero() {
		return ""
	}
	ago := max(time.Since(r.LastSeen), 0).Round(time.Second)
	return "Last seen " + r.LastSeen.UTC().Format("2006-01-02 15:04:05 MST") + ", " + ago.String() + " ago. "
}

// Progress is news of a minion that is at work.
type Progress struct {
	Minion, JID string
	// State is the id of the state that it is on, which is the Number-th of Total.
	State, Function string
	Number, Total   int
}
