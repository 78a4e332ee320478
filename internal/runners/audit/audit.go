// Package audit is the runner that reads and checks the audit trail.
package audit

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

type runner struct {
	db  func() (store.Store, error)
	out io.Writer
}

// New returns the runner's functions. out is salt-run's standard output, or io.Discard in the daemon.
func New(db func() (store.Store, error), out io.Writer) []*fn.Function {
	r, doc := runner{db, out}, fn.RunnerDocs("audit")
	return []*fn.Function{
		fn.ReadOnly("list", r.list, doc("Return the latest records, the last first.", "list outcome=refused since=2h")),
		fn.ReadOnly("export", r.export, doc("Print records in order, as JSON Lines or CSV.", "export csv since=24h")),
		fn.ReadOnly("verify", r.verify, doc("Check that no record was changed or removed, and return the last one's hash.", "verify")),
	}
}

type filter struct {
	From    schedule.Past `arg:"since,keyword" doc:"The earliest time, in UTC, or an age such as 90m."`
	To      schedule.Past `arg:"until,keyword" doc:"The latest time."`
	Kind    string        `arg:"kind,keyword" doc:"job, runner, wheel, ssh, key, login, api or trail."`
	User    string        `arg:"user,keyword" doc:"A glob of users."`
	Action  string        `arg:"action,keyword" doc:"A glob of functions, or of other actions."`
	Outcome string        `arg:"outcome,keyword" doc:"started, succeeded, failed or refused."`
	JID     string        `arg:"jid,keyword" doc:"A job's id."`
}

func (f filter) keeps(r audit.Record) bool {
	fits := func(glob, text string) bool { return glob == "" || pyre.Fnmatch(glob, text) }
	return fits(f.Kind, r.Kind) && fits(f.User, r.User) && fits(f.Action, r.Action) && fits(f.Outcome, r.Outcome) && fits(f.JID, r.JID)
}

func (r runner) find(ctx context.Context, f filter, latestFirst bool) (iter.Seq2[audit.Entry, error], error) {
	db, err := r.db()
	return audit.Find(ctx, db, audit.Query{From: f.From.Time, To: f.To.Time, LatestFirst: latestFirst, Keep: f.keeps}), err
}

type listArgs struct {
	Count int `arg:"count" default:"50" doc:"The most to return."`
	filter
}

func (r runner) list(ctx context.Context, _ *fn.Job, a listArgs) (*value.List, error) {
	entries, err := r.find(ctx, a.filter, true)
	if err != nil {
		return nil, err
	}
	found := value.NewList()
	for e, err := range entries {
		if err != nil || len(found.Items) >= a.Count {
			return found, err
		}
		fields := e.Fields()
		for _, name := range fields.Names() {
			if fields.Get(name) == "" || name == "chain" || name == "previous" || name == "hash" {
				fields.Delete(name)
			}
		}
		found.Append(fields)
	}
	return found, nil
}

type exportArgs struct {
	Format string `arg:"format" default:"jsonl" doc:"jsonl or csv."`
	filter
}

// export takes no path, which would let whoever may read the trail write files as the master.
// It streams to salt-run's output, and elsewhere returns the text.
func (r runner) export(ctx context.Context, _ *fn.Job, a exportArgs) (value.Value, error) {
	write := map[string]func(io.Writer, iter.Seq2[audit.Entry, error]) error{"jsonl": audit.WriteLines, "csv": audit.WriteCSV}[a.Format]
	if write == nil {
		return nil, fmt.Errorf("'%s' is not a format: use jsonl or csv", a.Format)
	}
	entries, err := r.find(ctx, a.filter, false)
	if err != nil {
		return nil, err
	}
	if r.out == io.Discard {
		var text strings.Builder
		err := write(&text, entries)
		return text.String(), err
	}
	out := bufio.NewWriter(r.out)
	return value.DictOf("outputter", "quiet", "data", nil), cmp.Or(write(out, entries), out.Flush())
}

type verifyArgs struct {
	Anchor string `arg:"anchor" doc:"A hash that an earlier check gave. Its record must still be there."`
}

func (r runner) verify(ctx context.Context, job *fn.Job, a verifyArgs) (*value.Dict, error) {
	db, err := r.db()
	if err != nil {
		return nil, err
	}
	findings, err := audit.Verify(ctx, db, a.Anchor)
	chains, faults, anchored := value.NewList(), value.NewList(), a.Anchor == ""
	for _, f := range findings {
		chains.Append(value.DictOf("chain", f.Chain, "first", int(f.First), "last", int(f.Last), "hash", f.Head))
		if anchored = anchored || f.Anchored; f.Fault != nil {
			faults.Append(f.Fault.Error())
		}
	}
	if !anchored {
		faults.Append("no sound record has the hash " + a.Anchor)
	}
	if len(faults.Items) > 0 {
		job.SetRetcode(1)
	}
	return value.DictOf("intact", len(faults.Items) == 0, "faults", faults, "chains", chains), err
}
