package databases

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/value"
)

// tables writes Salt's salt_returns, salt_events and jids. Only the last has a key, so the others are looked at first.
type tables struct {
	db     *sql.DB
	master string

	findReturn, addReturn, findEvent, addEvent, addJob string
	// yes and no are how Python's driver writes a bool to a text column.
	yes, no string
	// largest, unless 0, is the most bytes that the server takes in a statement.
	largest int
	// isRowFault tells an error that the same row would meet again.
	isRowFault func(error) bool
}

func (t tables) sink() returners.Sink {
	t.db.SetMaxOpenConns(1)
	return returners.Sink{Write: t.write, Batch: batch, Release: func() { t.db.Close() }}
}

func (t tables) write(ctx context.Context, records []returners.Record) error {
	tx, err := t.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // which does nothing after a commit
	for _, r := range records {
		if err := t.add(ctx, tx, r); t.isRowFault(err) {
			return returners.Refusal{Err: err}
		} else if err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (t tables) add(ctx context.Context, tx *sql.Tx, r returners.Record) error {
	whole, part := r.Data, r.Data.Get("return")
	if r.Kind == returners.Event {
		whole, part = r.Data.Dict("data"), nil
	}
	wholeText, wholeErr := returners.JSON(whole)
	partText, partErr := returners.JSON(part)
	if err := errors.Join(wholeErr, partErr); err != nil {
		return err
	}
	const overhead = 4096
	if size := len(wholeText) + len(partText) + overhead; t.largest > 0 && size > t.largest {
		return returners.Refusal{Err: fmt.Errorf("its %d bytes are more than the server's max_allowed_packet", size)}
	}
	jid, id, tag, at := r.Data.Text("jid"), r.Data.Text("id"), r.Data.Text("tag"), float64(r.At.UnixMicro())/1e6
	var present bool
	var err error
	statement, row := t.addJob, []any{jid, wholeText}
	switch r.Kind {
	case returners.Return:
		statement, row = t.addReturn, []any{jobs.FunctionNames(r.Data), jid, partText, id, t.success(r.Data), wholeText, at}
		err = tx.QueryRowContext(ctx, t.findReturn, jid, id).Scan(&present)
	case returners.Event:
		statement, row = t.addEvent, []any{tag, wholeText, t.master, at}
		if r.Again { // only then, as it reads every row with that tag
			err = tx.QueryRowContext(ctx, t.findEvent, tag, wholeText, t.master).Scan(&present)
		}
	}
	if err == nil && !present {
		_, err = tx.ExecContext(ctx, statement, row...)
	}
	return err
}

func (t tables) success(ret *value.Dict) string {
	if ret.Get("success") == true || ret.Dict("success") != nil && jobs.Retcode(ret) == 0 {
		return t.yes
	}
	return t.no
}
