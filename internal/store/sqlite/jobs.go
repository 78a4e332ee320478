package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const selectJobs = "SELECT jid, fun, user, started, load, minions FROM jobs "

// AddJob implements store.Store.
func (s *Store) AddJob(ctx context.Context, job store.Job) (bool, error) {
	load, loadErr := wire.Marshal(job.Load)
	minions, minionsErr := wire.Marshal(value.Strings(job.Minions))
	if err := errors.Join(loadErr, minionsErr); err != nil {
		return false, err
	}
	added, err := s.writer.exec(ctx,
		"INSERT INTO jobs (jid, fun, user, started, load, minions) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		job.JID, job.Function, job.User, job.Started.UnixMicro(), load, minions)
	return added > 0, err
}

// Job implements store.Store.
func (s *Store) Job(ctx context.Context, jid string) (store.Job, error) {
	return only(collect(ctx, s.db, scanJob, selectJobs+"WHERE jid = ?", jid))
}

// Jobs implements store.Store.
func (s *Store) Jobs(ctx context.Context, limit int) ([]store.Job, error) {
	return collect(ctx, s.db, scanJob, selectJobs+"ORDER BY started DESC LIMIT ?", limit)
}

func scanJob(row *sql.Rows) (job store.Job, err error) {
	var started int64
	var load, minions []byte
	if err := row.Scan(&job.JID, &job.Function, &job.User, &started, &load, &minions); err != nil {
		return job, err
	}
	job.Started = time.UnixMicro(started).UTC()
	if job.Load, err = wire.UnmarshalDict(load); err != nil {
		return job, err
	}
	ids, err := wire.Unmarshal(minions)
	job.Minions = wire.Texts(ids)
	return job, err
}

// AddReturn implements store.Store.
func (s *Store) AddReturn(ctx context.Context, ret store.Return) (bool, error) {
	load, err := wire.Marshal(ret.Load)
	if err != nil {
		return false, err
	}
	added, err := s.writer.exec(ctx,
		"INSERT INTO returns (jid, minion, fun, retcode, received, load) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		ret.JID, ret.Minion, ret.Function, ret.Retcode, ret.Received.UnixMicro(), load)
	return added > 0, err
}

// Returns implements store.Store.
func (s *Store) Returns(ctx context.Context, jid string) ([]store.Return, error) {
	return collect(ctx, s.db, scanReturn,
		"SELECT jid, minion, fun, retcode, received, load FROM returns WHERE jid = ? ORDER BY minion", jid)
}

func scanReturn(row *sql.Rows) (ret store.Return, err error) {
	var received int64
	var load []byte
	if err := row.Scan(&ret.JID, &ret.Minion, &ret.Function, &ret.Retcode, &received, &load); err != nil {
		return ret, err
	}
	ret.Received = time.UnixMicro(received).UTC()
	ret.Load, err = wire.UnmarshalDict(load)
	return ret, err
}

// Prune implements store.Store. It deletes a little at a time, so that returns
// that arrive meanwhile are not held up.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	for _, statement := range []string{
		"DELETE FROM returns WHERE rowid IN (SELECT rowid FROM returns WHERE received < ? LIMIT 1000)",
		`DELETE FROM jobs WHERE rowid IN (SELECT rowid FROM jobs WHERE started < ?
			AND NOT EXISTS (SELECT 1 FROM returns WHERE returns.jid = jobs.jid) LIMIT 1000)`,
	} {
		for deleted := int64(1); deleted > 0; {
			var err error
			if deleted, err = s.writer.exec(ctx, statement, before.UnixMicro()); err != nil {
				return err
			}
		}
	}
	return nil
}
