package ssh

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	shared "github.com/brine-project/brine/internal/mine"
	"github.com/brine-project/brine/internal/roster"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// The mine of salt-ssh stores nothing: mine.get visits the roster's hosts, each once for a function in one job.
// A host that asks is not trusted, so only declared mine functions are run, and nothing is scanned for it.
type mine struct {
	job     *Job
	life    context.Context
	entries func() (*value.Dict, error)
	turns   chan struct{} // apart from the job's, whose holders wait for these
	results sync.Map      // by host and function, a func() *value.Dict
}

func newMine(j *Job) *mine {
	m := &mine{job: j, turns: make(chan struct{}, j.options.AtOnce)}
	m.entries = sync.OnceValues(func() (*value.Dict, error) { return j.roster.Entries(m.life) })
	return m
}

func (m *mine) get(ctx context.Context, asker roster.Host, load *value.Dict) (value.Value, error) {
	entries, err := m.entries()
	if err != nil {
		m.job.log.Error("The roster cannot be read for the mine", "error", err)
		return nil, errors.New("the roster cannot be read: see the log of salt-ssh")
	}
	hosts, err := m.job.roster.Select(ctx, entries, load.Get("tgt"), load.Text("tgt_type"))
	if err != nil { // it may quote the roster, which has passwords
		m.job.log.Error("A host cannot search the mine", "host", asker.ID, "error", err)
		return nil, errors.New("the target or the roster is faulty: see the log of salt-ssh")
	}
	return shared.Gather(load.Get("fun"), func(function string) (*value.Dict, error) {
		eachHost(hosts, m.turns, func(h roster.Host) { m.sharedBy(h, function) })
		found := value.NewDict(len(hosts))
		for _, h := range hosts {
			stored, has := m.sharedBy(h, function).Lookup(function)
			if data, readers := shared.Open(stored); has && mayRead(asker, readers) {
				found.Set(h.ID, data)
			}
		}
		return found, nil
	})
}

func mayRead(asker roster.Host, readers *value.Dict) bool {
	if readers == nil {
		return true
	}
	matcher, err := target.Compile(cmp.Or(readers.Text("tgt_type"), "glob"), readers.Get("tgt"), target.Options{})
	return err == nil && !matcher.ReadsPillar && matcher.Matches(target.Minion{ID: asker.ID, Grains: asker.Grains})
}

// sharedBy returns {function: result}, or nil if the host has none.
func (m *mine) sharedBy(h roster.Host, function string) *value.Dict {
	get, _ := m.results.LoadOrStore([2]string{h.ID, function}, sync.OnceValue(func() *value.Dict {
		data, err := m.fetch(h, function)
		if err != nil {
			m.job.log.Warn("A host is left out of the mine", "host", h.ID, "function", function, "reason", err)
		}
		return data
	}))
	return get.(func() *value.Dict)()
}

func (m *mine) fetch(h roster.Host, function string) (*value.Dict, error) {
	h.Forwards = "" // the job's own visit may hold the ports
	v, err := m.job.logIn(m.life, h)
	if err != nil {
		return nil, err
	}
	defer v.conn.Close()
	var data atomic.Pointer[value.Dict]
	order := value.DictOf("name", function, "roster", h.MineFunctions.Clone(), "master", m.job.options.MineFunctions.Clone())
	ret := v.run(m.life, value.DictOf("mine", order), func(ctx context.Context, command string, load *value.Dict) (value.Value, error) {
		if command != "_mine" {
			return m.job.answer(ctx, h, command, load)
		}
		data.Store(load.Dict("data"))
		return true, nil
	})
	return data.Load(), ret.Err
}
