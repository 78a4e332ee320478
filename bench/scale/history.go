package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

const (
	returnsEach = 100
	latest      = 10
)

func (b bench) history(ctx context.Context) error {
	if err := b.historyOf(ctx, 1000); err != nil {
		return err
	}
	return b.historyOf(ctx, b.returns)
}

// historyOf times salt-run beside a master whose store has so many returns.
func (b bench) historyOf(ctx context.Context, returns int) error {
	s, err := newSite(b.bin, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	jids, err := s.fill(ctx, max(returns/returnsEach, latest))
	if err != nil {
		return err
	}
	if err := s.startMaster(ctx); err != nil {
		return err
	}
	for _, q := range []struct {
		label, mark string
		marks       int
		words       []string
	}{
		{"Looking up a job", `"node`, returnsEach, []string{"jobs.lookup_jid", jids[len(jids)/2]}},
		{"Listing the latest jobs", `"Function"`, latest, []string{"jobs.list_jobs_filter", fmt.Sprint(latest)}},
	} {
		took, err := median(21, func() (time.Duration, error) {
			out, took, err := s.timed(ctx, "salt-run", append(q.words, "--out=json")...)
			if n := bytes.Count(out, []byte(q.mark)); err == nil && n != q.marks {
				err = fmt.Errorf("%s gave %d entries, not %d: %.500s", q.words[0], n, q.marks, out)
			}
			return took, err
		})
		if err != nil {
			return err
		}
		row(millis(took), "ms", "%s, among %d returns", q.label, len(jids)*returnsEach)
	}
	return nil
}

// fill stores pings of the last hour, as a master would, and returns their ids.
func (s *site) fill(ctx context.Context, jobs int) (jids []string, err error) {
	db, err := s.store(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	minions := make([]string, returnsEach)
	for i := range minions {
		minions[i] = fmt.Sprintf("node%05d", i)
	}
	began := time.Now().UTC().Add(-time.Hour)
	for n := 0; n < jobs && err == nil; n++ {
		at := began.Add(time.Hour / time.Duration(jobs) * time.Duration(n))
		jids = append(jids, fmt.Sprintf("%s%06d", at.Format("20060102150405"), at.Nanosecond()/1000))
		err = addPing(ctx, db, jids[n], at, minions)
	}
	return jids, err
}

func addPing(ctx context.Context, db store.Store, jid string, at time.Time, minions []string) error {
	const function = "test.ping"
	failures := make([]error, len(minions)+1)
	var all sync.WaitGroup // so that they share a commit
	all.Go(func() {
		load := value.DictOf("jid", jid, "fun", function, "arg", value.NewList(), "tgt", "*", "tgt_type", "glob", "user", "root")
		_, failures[len(minions)] = db.AddJob(ctx, store.Job{JID: jid, Function: function, User: "root", Started: at, Load: load, Minions: minions})
	})
	for i, id := range minions {
		all.Go(func() {
			load := value.DictOf("jid", jid, "id", id, "fun", function, "fun_args", value.NewList(), "return", true, "retcode", 0, "success", true)
			_, failures[i] = db.AddReturn(ctx, store.Return{JID: jid, Minion: id, Function: function, Received: at, Load: load})
		})
	}
	all.Wait()
	return errors.Join(failures...)
}
