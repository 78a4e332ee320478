package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"runtime"

	"github.com/brine-project/brine/internal/store/sqlstore"
)

// maxGroup bounds how long the first write of a group waits for the last.
const maxGroup = 1000

// A writer commits together the statements that arrive while it is busy, so
// that a burst of returns shares one sync.
type writer struct {
	db       *sql.DB
	writes   chan *write
	stopping chan struct{}
	stopped  chan struct{}
}

type write struct {
	statement string
	args      []any

	changed int64
	done    chan error
}

func startWriter(db *sql.DB) *writer {
	w := &writer{db: db, writes: make(chan *write), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go w.run()
	return w
}

func (w *writer) stop() {
	close(w.stopping)
	<-w.stopped
}

// exec runs a statement, and returns how many rows it changed once that is on disk.
func (w *writer) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	one := &write{statement: statement, args: args, done: make(chan error, 1)}
	select {
	case w.writes <- one:
		err := <-one.done
		return one.changed, err
	case <-w.stopping:
		return 0, errors.New("the store is closed")
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (w *writer) run() {
	defer close(w.stopped)
	for {
		select {
		case first := <-w.writes:
			w.settle(w.gather(first))
		case <-w.stopping:
			return
		}
	}
}

func (w *writer) gather(first *write) []*write {
	runtime.Gosched() // in a burst, writers that are ready to run get here first
	group := []*write{first}
	for len(group) < maxGroup {
		select {
		case next := <-w.writes:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

// settle commits a group. If that fails, each write is tried alone, so that
// only the one at fault is lost.
func (w *writer) settle(group []*write) {
	err := w.commit(group)
	for _, one := range group {
		if err != nil && len(group) > 1 {
			one.done <- w.commit([]*write{one})
		} else {
			one.done <- err
		}
	}
}

func (w *writer) commit(group []*write) error {
	return sqlstore.InTransaction(context.Background(), w.db, func(tx *sql.Tx) (err error) {
		prepared := map[string]*sql.Stmt{} // closed with the transaction
		for _, one := range group {
			if prepared[one.statement] == nil {
				if prepared[one.statement], err = tx.Prepare(one.statement); err != nil {
					return err
				}
			}
			if one.changed, err = sqlstore.Changed(prepared[one.statement].Exec(one.args...)); err != nil {
				return err
			}
		}
		return nil
	})
}
