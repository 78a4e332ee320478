package connector

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/journal"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// The bookmarks that are kept for each master, after its name.
const (
	// wholeMark is a time up to which its journal tells of every job and return that it stored, give or take slack.
	wholeMark = "/console/whole"
	// closedMark, unless it is before wholeMark, says that the master has stored nothing since.
	closedMark = "/console/closed"
	// reportedMark is when the console last had all of its journal.
	reportedMark = "/console/reported"
)

const (
	markInterval = 10 * time.Second
	// slack is longer than any write to the store may take.
	slack = time.Minute
)

// The mender adds to the journal the jobs and returns that only the history has. A return is stored before its
// event, which a crash or a flood can lose; and salt-run stores its jobs even while the master is down.
type mender struct {
	*Connector
	whole time.Time
	// gap is what is yet to be mended, or nil.
	gap     *gap
	dropped int
}

// A gap is a time from which on the journal may lack events.
type gap struct {
	since time.Time
	// stopped says that the master closed its journal then, and did not crash.
	stopped bool
}

func newMender(ctx context.Context, c *Connector) (m *mender, err error) {
	m = &mender{Connector: c}
	if m.gap, err = m.gapOf(ctx, c.Name); errors.Is(err, store.ErrNotFound) {
		m.whole = time.Now()
		err = c.Store.SetBookmark(ctx, c.Name+wholeMark, m.whole)
	}
	if err != nil {
		return nil, err
	}
	return m, c.Store.SetBookmark(ctx, c.Name+closedMark, time.Time{})
}

func (m *mender) gapOf(ctx context.Context, master string) (*gap, error) {
	whole, err := m.Store.Bookmark(ctx, master+wholeMark)
	if err != nil {
		return nil, err
	}
	closed, err := m.Store.Bookmark(ctx, master+closedMark)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return &gap{since: whole, stopped: !closed.Before(whole)}, nil
}

func (m *mender) run(ctx context.Context) {
	for ; ctx.Err() == nil; pause(ctx, markInterval, nil) {
		m.persist(ctx, "make sure that the console will get every return", m.vouch)
	}
}

// vouch mends any gap, and then moves the bookmarks.
func (m *mender) vouch(ctx context.Context) error {
	now := time.Now()
	if _, dropped := m.Journal.Backlog(); dropped != m.dropped {
		if m.dropped = dropped; m.gap == nil {
			m.gap = &gap{since: m.whole}
		}
	}
	if m.gap != nil {
		if err := m.mend(ctx, m.gap.since); err != nil {
			return err
		}
		m.whole, m.gap = m.gap.since, nil
	}
	return m.mark(ctx, now)
}

func (m *mender) mark(ctx context.Context, now time.Time) error {
	if err := m.Journal.Flush(ctx); err != nil {
		return err
	}
	if err := m.Store.SetBookmark(ctx, m.Name+wholeMark, now); err != nil {
		return err
	}
	m.whole = now
	if caughtUp := m.journals.caughtUp.Load(); caughtUp > 0 {
		return m.Store.SetBookmark(ctx, m.Name+reportedMark, time.UnixMicro(caughtUp))
	}
	return nil
}

// Close is called after Run, once the master stores nothing more. It tells the masters on the same store that this one has not crashed.
func (c *Connector) Close(ctx context.Context) error {
	if _, dropped := c.Journal.Backlog(); dropped != c.mender.dropped || c.mender.gap != nil {
		return nil
	}
	now := time.Now()
	if err := c.mender.mark(ctx, now); err != nil {
		return err
	}
	return c.Store.SetBookmark(ctx, c.Name+closedMark, now)
}

// Horizon moves the time before which the history is to be forgotten back, if a console is still waiting for some of that.
func (c *Connector) Horizon(ctx context.Context, before time.Time) (time.Time, error) {
	reported, err := c.Store.Bookmark(ctx, c.Name+reportedMark)
	if errors.Is(err, store.ErrNotFound) { // no console has let this master in yet
		return before, nil
	}
	return slices.MinFunc([]time.Time{before, reported.Add(-slack)}, time.Time.Compare), err
}

// hasGone reports whether another master has stopped, or seems to have crashed.
func (m *mender) hasGone(ctx context.Context, master string) bool {
	g, err := m.gapOf(ctx, master)
	return err == nil && (g.stopped || time.Since(g.since) >= slack)
}

// mendAfter mends the gap of another master, if that seems to have crashed.
func (m *mender) mendAfter(ctx context.Context, master string) error {
	g, err := m.gapOf(ctx, master)
	if errors.Is(err, store.ErrNotFound) || err == nil && (g.stopped || time.Since(g.since) < slack) {
		return nil
	} else if err != nil {
		return err
	}
	if err := m.mend(ctx, g.since); err != nil {
		return err
	}
	return m.Store.SetBookmark(ctx, master+closedMark, g.since)
}

func (m *mender) mend(ctx context.Context, whole time.Time) error {
	const settling = time.Second // for the events of what has only just been stored, here or by another master
	since := whole.Add(-slack)
	due, err := m.eventsDue(ctx, since)
	if err != nil || len(due) == 0 {
		return err
	}
	pause(ctx, settling, nil)
	if err := m.Journal.Flush(ctx); err != nil {
		return err
	}
	for page, err := range m.Store.Pages(ctx, "", since.Add(-slack)) {
		if err != nil {
			return err
		}
		for _, e := range page.Events {
			delete(due, e.Tag)
		}
	}
	return m.note(ctx, slices.SortedFunc(maps.Values(due), func(a, b store.Event) int { return a.At.Compare(b.At) }))
}

func (m *mender) note(ctx context.Context, missing []store.Event) error {
	const atOnce = 1000
	for events := range slices.Chunk(missing, atOnce) {
		err := m.Journal.Confirm(ctx, func() {
			for _, e := range events {
				m.Journal.Note(event.Event{Tag: e.Tag, Data: stamped(e.Data, e.At)})
			}
		})
		if err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		m.Log.Info("Added events to the journal that only the history had", "events", len(missing))
	}
	return nil
}

// eventsDue returns, by tag, the events that should tell of what the history has gained since a time.
func (m *mender) eventsDue(ctx context.Context, since time.Time) (map[string]store.Event, error) {
	due := map[string]store.Event{}
	add := func(e store.Event) { due[e.Tag] = e }
	for job, err := range m.Store.Jobs(ctx, since, time.Time{}) {
		if err != nil {
			return nil, err
		}
		if job.Load.Has("user") && job.Load.Has("tgt_type") && !job.Load.Has("id") { // and so it was published
			add(announcementOf(job))
		}
	}
	for ret, err := range m.Store.ReturnsSince(ctx, since) {
		if err != nil {
			return nil, err
		}
		if !strings.HasPrefix(ret.JID, recordPrefix) {
			add(briefOf(ret))
		}
	}
	return due, nil
}

func announcementOf(job store.Job) store.Event {
	data := value.DictOf("minions", value.Strings(job.Minions), "missing", value.NewList())
	for _, name := range []string{"jid", "tgt_type", "tgt", "user", "fun", "arg"} {
		data.Set(name, job.Load.Get(name))
	}
	return store.Event{At: job.Started, Tag: jobs.NewTag(job.JID), Data: data}
}

// briefOf has as much of a return as the journal keeps.
func briefOf(ret store.Return) store.Event {
	tag := jobs.ReturnTag(ret.JID, ret.Minion)
	if kind, ok := journal.KindOfReturn(ret); ok {
		tag = kind.Tag(ret.JID) + "/ret"
	}
	data := value.DictOf("jid", ret.JID, "id", ret.Minion, "fun", ret.Function, "retcode", ret.Retcode, "success", ret.Retcode == 0)
	return store.Event{At: ret.Received, Tag: tag, Data: data}
}

func stamped(data *value.Dict, at time.Time) *value.Dict {
	data.Set("_stamp", at.UTC().Format("2006-01-02T15:04:05.000000"))
	return data
}
