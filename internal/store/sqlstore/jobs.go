package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"math"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	selectJobs    = `SELECT jid, fun, "user", started, load, minions FROM jobs `
	selectReturns = "SELECT jid, minion, fun, retcode, received, load FROM returns "
)

// AddJob implements store.Store.
func (s *Store) AddJob(ctx context.Context, job store.Job) (bool, error) {
	load, loadErr := wire.Marshal(job.Load)
	minions, minionsErr := wire.Marshal(value.Strings(job.Minions))
	if err := errors.Join(loadErr, minionsErr); err != nil {
		return false, err
	}
	added, err := s.write(ctx,
		`INSERT INTO jobs (jid, fun, "user", started, load, minions, origin) VALUES ($1, $2, $3, $4, $5, $6, nullif($7, '')) ON CONFLICT DO NOTHING`,
		job.JID, storable(job.Function), storable(job.User), job.Started.UnixMicro(), load, minions, storable(job.Origin))
	return added > 0, err
}

// Job implements store.Store.
func (s *Store) Job(ctx context.Context, jid string) (store.Job, error) {
	return only(collect(ctx, s.db, scanJob, selectJobs+"WHERE jid = $1", jid))
}

// JobFrom implements store.Store.
func (s *Store) JobFrom(ctx context.Context, origin string) (string, error) {
	return only(collect(ctx, s.db, scanOne[string], "SELECT jid FROM jobs WHERE origin = $1", storable(origin)))
}

// Jobs implements store.Store.
func (s *Store) Jobs(ctx context.Context, from, to time.Time) iter.Seq2[store.Job, error] {
	const pageSize = 200
	return func(yield func(store.Job, error) bool) {
		before, beforeJID := int64(math.MaxInt64), ""
		if !to.IsZero() {
			before = to.UnixMicro() + 1
		}
		for {
			page, err := collect(ctx, s.db, scanJob,
				selectJobs+"WHERE started BETWEEN $1 AND $2 AND (started < $2 OR jid < $3) ORDER BY started DESC, jid DESC LIMIT $4",
				from.UnixMicro(), before, beforeJID, pageSize)
			if err != nil {
				yield(store.Job{}, err)
				return
			}
			for _, job := range page {
				if !yield(job, nil) {
					return
				}
				before, beforeJID = job.Started.UnixMicro(), job.JID
			}
			if len(page) < pageSize {
				return
			}
		}
	}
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
	added, err := s.write(ctx,
		"INSERT INTO returns (jid, minion, fun, retcode, received, load) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
		ret.JID, ret.Minion, storable(ret.Function), ret.Retcode, ret.Received.UnixMicro(), load)
	return added > 0, err
}

// Returns implements store.Store.
func (s *Store) Returns(ctx context.Context, jid string) ([]store.Return, error) {
	return collect(ctx, s.db, scanReturn, selectReturns+"WHERE jid = $1 ORDER BY minion", jid)
}

// Return implements store.Store.
func (s *Store) Return(ctx context.Context, jid, minion string) (store.Return, error) {
	return only(collect(ctx, s.db, scanReturn, selectReturns+"WHERE jid = $1 AND minion = $2", jid, minion))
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

// AddStandings implements store.Store.
func (s *Store) AddStandings(ctx context.Context, jid string, standings *value.Dict) error {
	packed, err := wire.Marshal(standings)
	if err != nil {
		return err
	}
	_, err = s.write(ctx, "INSERT INTO standings (jid, noted, minions) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", jid, s.uniqueNow(), packed)
	return err
}

// Standings implements store.Store.
func (s *Store) Standings(ctx context.Context, jid string) (*value.Dict, error) {
	rows, err := collect(ctx, s.db, scanOne[[]byte], "SELECT minions FROM standings WHERE jid = $1 ORDER BY noted", jid)
	latest := value.NewDict(0)
	for _, packed := range rows {
		standings, err := wire.UnmarshalDict(packed)
		if err != nil {
			return nil, err
		}
		latest.Update(standings)
	}
	return latest, err
}

// AddStep implements store.Store.
func (s *Store) AddStep(ctx context.Context, jid, key string, result *value.Dict) error {
	packed, err := wire.Marshal(result)
	if err != nil {
		return err
	}
	_, err = s.write(ctx, "INSERT INTO steps (jid, noted, name, result) VALUES ($1, $2, $3, $4)", jid, s.uniqueNow(), storable(key), packed)
	return err
}

// Steps implements store.Store.
func (s *Store) Steps(ctx context.Context, jid string) (*value.Dict, error) {
	return s.collectDict(ctx, "SELECT name, result FROM steps WHERE jid = $1 ORDER BY noted", jid)
}
