package stats

import (
	"context"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/reports"
	"github.com/brine-project/brine/internal/console/work"
)

const sampleGap = time.Minute

// A sample is kept as what has changed for each minion. So a quiet fleet takes no room, and the sums can be taken over anyone's minions.
const firstTables = `
CREATE TABLE console_level_changes (
	master TEXT NOT NULL, minion TEXT NOT NULL, at BIGINT NOT NULL, present BIGINT NOT NULL, absent BIGINT NOT NULL, drifted BIGINT NOT NULL, minions BIGINT NOT NULL);
CREATE INDEX console_level_changes_by_time ON console_level_changes (at);
CREATE TABLE console_sampled (at BIGINT NOT NULL);
INSERT INTO console_sampled VALUES (0)`

const sums = "SUM(present), SUM(absent), SUM(drifted), SUM(minions)"

// Levels count accepted minions.
type Levels struct {
	Present int `json:"present"`
	Absent  int `json:"absent"`
	Drifted int `json:"drifted"`
	Minions int `json:"minions"`
}

func (l Levels) plus(sign int, other Levels) Levels {
	return Levels{l.Present + sign*other.Present, l.Absent + sign*other.Absent, l.Drifted + sign*other.Drifted, l.Minions + sign*other.Minions}
}

// Migrate makes the package's tables, or brings them up to date.
func (s Stats) Migrate(ctx context.Context) error {
	return s.Fleet.DB.Migrate(ctx, "stats", firstTables)
}

// Task takes the samples.
func (s Stats) Task() work.Kind {
	return work.Kind{
		Name: "sample",
		Due: func(ctx context.Context) ([]string, error) {
			return db.All[string](ctx, s.Fleet.DB.Handle, "SELECT 'all' FROM console_sampled WHERE at < ?", time.Now().Add(-sampleGap))
		},
		Do: func(ctx context.Context, _ string) error {
			return s.Fleet.DB.Write(ctx, "stats", func(tx db.Handle) error { return s.sample(ctx, tx) })
		},
	}
}

type minion struct{ Master, ID string }

type minionLevels struct {
	minion
	Levels
}

// unsampled returns what has changed since the last sample.
func unsampled(ctx context.Context, h db.Handle) (map[minion]Levels, error) {
	roll, err := fleet.Roll(ctx, h)
	if err != nil {
		return nil, err
	}
	drifted, err := reports.Drifted(ctx, h)
	if err != nil {
		return nil, err
	}
	changes := map[minion]Levels{}
	for _, m := range roll {
		changes[minion{m.Master, m.ID}] = Levels{Present: one(m.Presence == "present"), Absent: one(m.Presence == "absent"), Minions: 1}
	}
	for _, m := range drifted {
		if key := (minion{m.Master, m.ID}); changes[key].Minions > 0 {
			changes[key] = changes[key].plus(1, Levels{Drifted: 1})
		}
	}
	return changes, db.Each(ctx, h, func(m minionLevels) { changes[m.minion] = changes[m.minion].plus(-1, m.Levels) },
		"SELECT master, minion, "+sums+" FROM console_level_changes GROUP BY master, minion")
}

func (s Stats) sample(ctx context.Context, tx db.Handle) error {
	now := time.Now()
	changes, err := unsampled(ctx, tx)
	if err != nil {
		return err
	}
	var rows [][]any
	for m, l := range changes {
		if l != (Levels{}) {
			rows = append(rows, []any{m.Master, m.ID, now, l.Present, l.Absent, l.Drifted, l.Minions})
		}
	}
	if err := tx.Insert(ctx, "INSERT INTO console_level_changes ROWS", rows); err != nil {
		return err
	}
	if s.Fleet.Keep > 0 {
		if err := fold(ctx, tx, now.Add(-s.Fleet.Keep).Truncate(day)); err != nil {
			return err
		}
	}
	return tx.Exec(ctx, "UPDATE console_sampled SET at = ?", now)
}

// fold sums the changes before a time into one for each minion.
func fold(ctx context.Context, tx db.Handle, before time.Time) error {
	err := tx.Exec(ctx, "INSERT INTO console_level_changes SELECT master, minion, CAST(? AS BIGINT), "+sums+
		" FROM console_level_changes WHERE at < ? GROUP BY master, minion HAVING SUM(minions) > 0", before, before)
	if err != nil {
		return err
	}
	return tx.Exec(ctx, "DELETE FROM console_level_changes WHERE at < ?", before)
}

// levels returns those of a scope at the end of each step.
func (s Stats) levels(ctx context.Context, scope fleet.Scope, since time.Time, step time.Duration, count int) ([]Levels, error) {
	until := since.Add(time.Duration(count) * step)
	if time.Since(until) < sampleGap { // or the last point would lag behind the headline counts
		if err := s.Task().Do(ctx, ""); err != nil {
			return nil, err
		}
	}
	q := &db.Query{From: "console_level_changes c"}
	q.Where("at < ?", until)
	scope.Narrow(q, "c")
	type change struct {
		Step int
		Levels
	}
	levels := make([]Levels, count)
	err := db.Each(ctx, s.Fleet.DB.Handle, func(c change) { levels[c.Step] = c.Levels },
		q.Select("CASE WHEN at < ? THEN 0 ELSE (at - ?) / ? END, "+sums)+" GROUP BY 1", append([]any{since, since, step.Microseconds()}, q.Args...)...)
	for i := 1; i < count; i++ {
		levels[i] = levels[i].plus(1, levels[i-1])
	}
	return levels, err
}
