package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A batch gathers what one master has said, and writes it with few statements. Nothing else changes a result, so the tallies stay exact.
type batch struct {
	master string
	jobs   map[string]Job               // those that may be new
	notes  map[string]map[string][]note // by jid and minion, in order
	events []Event

	seq                       int64
	results, bodies, eventLog [][]any
	tallies                   map[tallyKey][]int
}

type tallyKey struct {
	scope Scope
	jid   string
}

// A note is one thing that was said about a job on one minion.
type note struct {
	outcome  Outcome
	at       time.Time
	progress *Progress
	// expected says only that the minion was among the job's, which is no news of one that has been heard of.
	expected bool
	// hearsay is an event about a runner. For the console's own, the Answer counts instead, as the event may be masked.
	hearsay bool

	body    value.Value
	retcode int
	states  StateCounts
	secret  bool
}

func (b *batch) note(jid, minion string, n note) {
	if minion != "" && pki.CheckID(minion) != nil {
		return
	}
	if b.notes == nil {
		b.notes = map[string]map[string][]note{}
	}
	if b.notes[jid] == nil {
		b.notes[jid] = map[string][]note{}
	}
	b.notes[jid][minion] = append(b.notes[jid][minion], n)
}

// decisive returns the note that now describes a result, if any does. A return stands, and replaces any other outcome.
// Progress is a minion's own word, so it cannot add that minion to a job.
func decisive(old Outcome, notes []note, isOwnJob bool) (last note, found bool) {
	for _, n := range notes {
		if n.progress != nil && (old == "" || old == unmatched) {
			continue
		}
		if !old.isReturn() && (!n.expected || old == "") && (!n.hearsay || !isOwnJob) {
			last, found, old = n, true, n.outcome
		}
	}
	return last, found
}

type jobHead struct {
	JID      string
	Kind     uplink.Kind
	Function string
	UserID   string
	isNew    bool
}

func (b *batch) write(ctx context.Context, tx db.Handle) (err error) {
	if b.seq, err = lastSeq(ctx, tx); err != nil {
		return err
	}
	b.tallies = map[tallyKey][]int{}
	heads, err := b.writeJobs(ctx, tx)
	if err != nil {
		return err
	}
	var minions []string
	for _, notes := range b.notes {
		minions = slices.AppendSeq(minions, maps.Keys(notes))
	}
	scopes, err := scopesOf(ctx, tx, b.master, minions)
	if err != nil {
		return err
	}
	for _, job := range heads {
		if err := b.resolve(ctx, tx, job, scopes); err != nil {
			return err
		}
	}
	for _, e := range b.events {
		b.seq++
		b.eventLog = append(b.eventLog, []any{b.seq, b.master, e.Minion, e.At, e.Tag, e.Data})
	}
	return b.writeRows(ctx, tx)
}

func lastSeq(ctx context.Context, h db.Handle) (int64, error) {
	return db.One[int64](ctx, h, "SELECT n FROM console_counters WHERE name = 'seq'")
}

// writeJobs adds those that are new, and returns all that there are notes on. Notes on a job that nobody knows are dropped.
func (b *batch) writeJobs(ctx context.Context, tx db.Handle) ([]jobHead, error) {
	jids := slices.AppendSeq(slices.Collect(maps.Keys(b.jobs)), maps.Keys(b.notes))
	heads, err := db.All[jobHead](ctx, tx, "SELECT jid, kind, fun, user_id FROM console_jobs WHERE jid IN LIST(?)", jids)
	if err != nil {
		return nil, err
	}
	for _, known := range heads {
		delete(b.jobs, known.JID)
	}
	var rows [][]any
	for jid, job := range b.jobs {
		heads = append(heads, jobHead{JID: jid, Kind: job.Kind, Function: job.Function, isNew: true})
		rows = append(rows, []any{jid, job.Kind, job.Function, job.Arguments, job.Aim, job.User, job.Started})
		b.count(everything, jid, "", 0)
	}
	return heads, tx.Insert(ctx, "INSERT INTO console_jobs (jid, kind, fun, arguments, target, user_name, started) ROWS", rows)
}

// resolve turns the notes on one job into rows.
func (b *batch) resolve(ctx context.Context, tx db.Handle, job jobHead, scopes map[string][]Scope) error {
	old := map[string]Outcome{}
	if !job.isNew {
		err := db.Each(ctx, tx, func(r struct{ Minion, Outcome string }) { old[r.Minion] = Outcome(r.Outcome) },
			"SELECT minion, outcome FROM console_results WHERE jid = ? AND master = ? AND minion IN LIST(?)", job.JID, b.master, slices.Collect(maps.Keys(b.notes[job.JID])))
		if err != nil {
			return err
		}
	}
	secret := givesSecrets(job.Kind, job.Function)
	for minion, notes := range b.notes[job.JID] {
		n, found := decisive(old[minion], notes, job.UserID != "")
		if !found || minion != "" && isForMasters(job.Kind) { // a minion's return must not pass for a runner's report
			continue
		}
		var body []byte
		if n.outcome.isReturn() {
			var err error
			if body, err = wire.Marshal(n.body); err != nil {
				return err
			}
			b.bodies = append(b.bodies, []any{job.JID, b.master, minion, body})
		}
		b.seq++
		b.results = append(b.results, []any{
			job.JID, b.master, minion, n.outcome, n.at, n.retcode, n.states.Passed, n.states.Changed, n.states.Failed, n.progress, len(body), secret || n.secret, b.seq,
		})
		for _, scope := range append([]Scope{everything}, scopes[minion]...) {
			b.count(scope, job.JID, old[minion], -1)
			b.count(scope, job.JID, n.outcome, +1)
		}
	}
	return nil
}

func (b *batch) count(scope Scope, jid string, outcome Outcome, change int) {
	key := tallyKey{scope, jid}
	if b.tallies[key] == nil {
		b.tallies[key] = make([]int, len(counted()))
	}
	if i := slices.Index(counted(), outcome); i >= 0 {
		b.tallies[key][i] += change
	}
}

func (b *batch) writeRows(ctx context.Context, tx db.Handle) error {
	var tallies [][]any
	for key, n := range b.tallies {
		tallies = append(tallies, []any{key.scope, key.jid, n[0], n[1], n[2], n[3], n[4], n[5]})
	}
	for statement, rows := range map[string][][]any{
		`INSERT INTO console_results ROWS ON CONFLICT (jid, minion, master) DO UPDATE SET outcome = excluded.outcome, at = excluded.at,
			retcode = excluded.retcode, states_passed = excluded.states_passed, states_changed = excluded.states_changed, states_failed = excluded.states_failed,
			progress = excluded.progress, size = excluded.size, secret = excluded.secret, seq = excluded.seq`: b.results,
		"INSERT INTO console_returns ROWS":                 b.bodies,
		"INSERT INTO console_events ROWS":                  b.eventLog,
		"INSERT INTO console_tallies ROWS" + addingTallies: tallies,
	} {
		if err := tx.Insert(ctx, statement, rows); err != nil {
			return err
		}
	}
	return tx.Exec(ctx, "UPDATE console_counters SET n = ? WHERE name = 'seq'", b.seq)
}
