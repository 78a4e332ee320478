package audit

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// A Query picks records. A zero field picks all.
type Query struct {
	From, To    time.Time
	LatestFirst bool
	Keep        func(Record) bool
}

// An Entry is a record as it was found.
type Entry struct {
	Link
	Body, Hash string
}

// Find yields the records that q picks, chain by chain.
func Find(ctx context.Context, db store.Audit, q Query) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		chains, err := db.AuditChains(ctx)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		if q.LatestFirst {
			slices.Reverse(chains)
		}
		for _, chain := range chains {
			for e, err := range db.AuditEntries(ctx, store.AuditRange{Chain: chain, From: q.From, To: q.To, LatestFirst: q.LatestFirst}) {
				found := Entry{Body: e.Body, Hash: e.Hash}
				if err == nil {
					found.Link, err = Read(e)
				}
				if err == nil && q.Keep != nil && !q.Keep(found.Record) {
					continue
				}
				if !yield(found, err) || err != nil {
					return
				}
			}
		}
	}
}

// Fields returns all that an entry says, in the order of the columns of CSV.
func (e Entry) Fields() *value.Dict {
	return value.DictOf(
		"seq", int(e.Seq), "time", e.Time.Format(time.RFC3339Nano), "kind", e.Kind, "user", e.User, "via", e.Via, "address", e.Address,
		"action", e.Action, "target", e.Target, "arguments", e.Arguments, "jid", e.JID, "outcome", e.Outcome, "detail", e.Detail,
		"master", e.Master, "chain", e.Chain, "previous", e.Previous, "hash", e.Hash,
	)
}

// WriteLines writes JSON Lines: each body as it was hashed, with the hash as a last field.
func WriteLines(w io.Writer, entries iter.Seq2[Entry, error]) error {
	for e, err := range entries {
		if err == nil {
			_, err = fmt.Fprintf(w, "%s,\"hash\":%q}\n", strings.TrimSuffix(e.Body, "}"), e.Hash)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteCSV writes a row of names, and one for each entry.
func WriteCSV(w io.Writer, entries iter.Seq2[Entry, error]) error {
	out := csv.NewWriter(w)
	if err := out.Write(Entry{}.Fields().Names()); err != nil {
		return err
	}
	for e, err := range entries {
		if err != nil {
			return err
		}
		var row []string
		for _, field := range e.Fields().All() {
			row = append(row, inert(value.Str(field)))
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// inert keeps a spreadsheet from taking a cell for a formula.
func inert(cell string) string {
	if start := strings.TrimLeft(cell, " \n"); start != "" && strings.ContainsRune("=+-@\t\r", rune(start[0])) {
		return "'" + cell
	}
	return cell
}
