// Package takeover moves a master's data from Salt's cachedir into the store, and back.
package takeover

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/saltcache"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

const (
	// importsAtOnce is how many writes share a commit.
	importsAtOnce        = 64
	importReportInterval = 10 * time.Second
)

// A Takeover brings into the store what Salt has left in cachedir, and changes none of that. Each part has
// a bookmark, set once it is whole: one that was interrupted is done again, and after that only what is newer.
type Takeover struct {
	Opts    *value.Dict
	Name    string // the master's own, as masters that share a store each have a cachedir
	DB      store.Store
	Secrets *masking.Keeper
	Log     *slog.Logger

	// The options as the master has read them.
	KeepMinionData, KeepJobs bool
	KeepJobsFor              time.Duration
	SecretGlobs              []string
	CacheDir, HashType       string
}

// resume calls work with the cache and the time of a part's last whole import.
func (t Takeover) resume(ctx context.Context, part string, work func(cache saltcache.Cache, since time.Time) error) error {
	bookmark, began, whole := t.Name+" salt's "+part, time.Now(), true
	since, err := t.DB.Bookmark(ctx, bookmark)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	cache := saltcache.Of(t.Opts, func(err error) {
		whole = whole && !errors.Is(err, fs.ErrPermission) // it is tried again, once the operator has mended that
		t.Log.Warn("Skipping a file in Salt's cache", "reason", err)
	})
	if err := work(cache, since); err != nil || !whole {
		return err
	}
	return t.DB.SetBookmark(ctx, bookmark, began)
}

// ImportMinions must end before any minion is served, or it could be given an empty mine.
func (t Takeover) ImportMinions(ctx context.Context) error {
	if kind := t.Opts.Text("cache"); kind != "localfs" && kind != "" { // any files are from before that
		return nil
	}
	return t.resume(ctx, "minions", func(cache saltcache.Cache, since time.Time) error {
		presence, err := t.DB.Presence(ctx)
		if err != nil {
			return err
		}
		writes, ctx := errgroup.WithContext(ctx)
		writes.SetLimit(importsAtOnce)
		var grains, mines int
		for _, id := range cache.Minions() {
			isNews := func(file string) bool { // what a minion has told Brine since then is better
				at := cache.Changed(id, file)
				return at.After(since) && at.After(presence[id].LastSeen) && ctx.Err() == nil
			}
			if data := readIf(t.KeepMinionData && isNews(saltcache.Data), cache, id, saltcache.Data); data.Len() > 0 {
				grains++
				writes.Go(func() error { return t.keepData(ctx, id, data) })
			}
			if results := readIf(isNews(saltcache.Mine), cache, id, saltcache.Mine); results != nil {
				mines += min(results.Len(), 1)
				writes.Go(func() error { return t.keepMine(ctx, id, results) })
			}
		}
		stopped := ctx.Err()
		if err := errors.Join(stopped, writes.Wait()); err != nil {
			return err
		}
		if grains+mines > 0 {
			t.Log.Warn("Imported minions from Salt's cache", "grains", grains, "mines", mines)
		}
		return nil
	})
}

func readIf(wanted bool, cache saltcache.Cache, id, file string) *value.Dict {
	if !wanted {
		return nil
	}
	return cache.Read(id, file)
}

func (t Takeover) keepData(ctx context.Context, id string, saved *value.Dict) error {
	data := store.MinionData{Grains: saved.Dict("grains").Clone(), Pillar: saved.Dict("pillar").Clone()}
	data, err := t.Secrets.Conceal(data, t.Secrets.Learn(ctx, id, pillar.Secrets(data.Pillar, t.SecretGlobs)))
	if err != nil {
		return err
	}
	return t.DB.SetMinionData(ctx, id, data)
}

func (t Takeover) keepMine(ctx context.Context, id string, results *value.Dict) error {
	before, err := t.DB.SharedBy(ctx, id)
	if err == nil {
		err = t.DB.Share(ctx, id, results)
	}
	if err != nil {
		return err
	}
	return t.DB.Withdraw(ctx, id, slices.DeleteFunc(before.Names(), func(function string) bool { return results.Has(function) })...)
}

// ImportHistory can run while the master serves.
func (t Takeover) ImportHistory(ctx context.Context) error {
	if !t.KeepJobs {
		return nil
	}
	return t.resume(ctx, "history", func(cache saltcache.Cache, since time.Time) error {
		if oldest := time.Now().Add(-t.KeepJobsFor); t.KeepJobsFor > 0 && oldest.After(since) {
			since = oldest
		}
		writes, ctx := errgroup.WithContext(ctx)
		writes.SetLimit(importsAtOnce)
		count, reported := tally{}, time.Now()
		for job := range cache.Jobs(since) {
			if t.keepJob(ctx, writes, job, &count); ctx.Err() != nil {
				break
			}
			if time.Since(reported) >= importReportInterval {
				t.Log.Warn("Importing Salt's job history", "jobs", count.jobs.Load(), "returns", count.returns.Load())
				reported = time.Now()
			}
		}
		stopped := ctx.Err()
		if err := errors.Join(stopped, writes.Wait()); err != nil {
			return err
		}
		if count.jobs.Load()+count.returns.Load() > 0 {
			t.Log.Warn("Imported Salt's job history", "jobs", count.jobs.Load(), "returns", count.returns.Load())
		}
		return nil
	})
}

// A tally counts what the store did not have before.
type tally struct{ jobs, returns atomic.Int64 }

func (t Takeover) keepJob(ctx context.Context, writes *errgroup.Group, saved saltcache.Job, count *tally) {
	counted := func(counter *atomic.Int64, write func() (bool, error)) {
		writes.Go(func() error {
			added, err := write()
			if added {
				counter.Add(1)
			}
			return err
		})
	}
	job := saved.Job
	job.Load = t.Secrets.MaskJob(ctx, job.Load, job.Minions)
	counted(&count.jobs, func() (bool, error) { return t.DB.AddJob(ctx, job) })
	for ret := range saved.Returns() {
		if ctx.Err() != nil {
			return
		}
		ret.Load, _ = t.Secrets.MaskReturn(ctx, ret.Minion, ret.Load)
		counted(&count.returns, func() (bool, error) { return t.DB.AddReturn(ctx, ret) })
	}
}
