package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/brine-project/brine/internal/store"
)

const pruneAction = "prune"

// A Finding is what Verify learnt of one chain.
type Finding struct {
	Chain       string
	First, Last int64
	Head        string // the hash of Last
	Anchored    bool   // one of its records has the hash that was asked for
	// Fault is the first thing that is wrong, or nil.
	Fault error
}

// Verify checks every chain. anchor is a hash that was noted earlier, or "".
func Verify(ctx context.Context, db store.Audit, anchor string) ([]Finding, error) {
	chains, err := db.AuditChains(ctx)
	if err != nil {
		return nil, err
	}
	findings := make([]Finding, len(chains))
	for i, chain := range chains {
		if findings[i], err = verifyChain(ctx, db, chain, anchor); err != nil {
			return nil, err
		}
	}
	return findings, nil
}

func verifyChain(ctx context.Context, db store.Audit, chain, anchor string) (Finding, error) {
	f := Finding{Chain: chain}
	var pruned int64
	for e, err := range db.AuditEntries(ctx, store.AuditRange{Chain: chain}) {
		if err != nil {
			return f, err
		}
		link, fault := f.follow(e)
		if f.Fault = fault; fault != nil {
			return f, nil
		}
		if f.First == 0 {
			f.First = e.Seq
		}
		f.Last, f.Head, f.Anchored = e.Seq, e.Hash, f.Anchored || e.Hash == anchor
		if through, err := strconv.ParseInt(link.Target, 10, 64); err == nil && link.Kind == Trail && link.Action == pruneAction {
			pruned = max(pruned, through)
		}
	}
	if f.First > pruned+1 {
		f.Fault = fmt.Errorf("records %d to %d are missing", pruned+1, f.First-1)
	}
	return f, nil
}

// follow checks that e is whole, and comes next.
func (f Finding) follow(e store.AuditEntry) (Link, error) {
	link, err := Read(e)
	switch {
	case err != nil:
		return link, err
	case hashOf(e.Body) != e.Hash || link.Chain != e.Chain || link.Seq != e.Seq || !link.Time.Equal(e.Time):
		return link, fmt.Errorf("record %d was changed", e.Seq)
	case f.Last != 0 && e.Seq != f.Last+1:
		return link, fmt.Errorf("records %d to %d are missing", f.Last+1, e.Seq-1)
	case f.Last != 0 && link.Previous != f.Head:
		return link, fmt.Errorf("record %d was replaced: record %d follows another", f.Last, e.Seq)
	}
	return link, nil
}

// Prune forgets the oldest records of the store's own chain, as far as they are
// older than before. It first records that, so that Verify can tell it from tampering.
func Prune(ctx context.Context, db store.Audit, before time.Time, log *slog.Logger) error {
	var last store.AuditEntry
	for e, err := range db.AuditEntries(ctx, store.AuditRange{Chain: db.ID()}) {
		if err != nil {
			return err
		}
		if !e.Time.Before(before) {
			break
		}
		last = e
	}
	if last.Seq == 0 {
		return nil
	}
	w := NewWriter(db, log)
	w.Add(Record{Kind: Trail, Action: pruneAction, Target: strconv.FormatInt(last.Seq, 10), Outcome: Succeeded, Detail: "the last had the hash " + last.Hash})
	if err := w.Flush(ctx); err != nil {
		return errors.Join(errors.New("old audit records are kept"), err)
	}
	return db.PruneAudit(ctx, last.Chain, last.Seq)
}
