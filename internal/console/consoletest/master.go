package consoletest

import (
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// A Master is the console's side of an accepted master, whose part the test plays.
type Master struct {
	uplink.Console
	t    testing.TB
	last time.Time
}

// Key returns a text in PEM form, which stands for a public key.
func Key(name string) string {
	return "-----BEGIN PUBLIC KEY-----\n" + name + "\n-----END PUBLIC KEY-----\n"
}

// Master adds one, with accepted minions whose grains are in a YAML mapping by id.
func (c *Console) Master(id, minions string) *Master {
	link, err := c.Embed(c.t.Context(), id, Key(id))
	Must(c.t, err)
	_, err = link.Greet(c.t.Context(), uplink.Hello{Journal: "journal", Brine: true})
	Must(c.t, err)
	m := &Master{Console: link, t: c.t}
	m.Has("accepted", minions)
	return m
}

// Has reports connected minions with keys in a state.
func (m *Master) Has(keyState, minions string) {
	var census uplink.Census
	all := YAML(m.t, minions)
	for _, id := range all.Names() {
		census.Changed = append(census.Changed, uplink.Minion{ID: id, Key: keyState, Connected: new(true), LastSeen: time.Now(), Grains: all.Dict(id), Digest: keyState})
	}
	Must(m.t, m.Census(m.t.Context(), census))
}

// Fire reports events as one page.
func (m *Master) Fire(events ...store.Event) {
	m.t.Helper()
	m.last = time.UnixMicro(max(time.Now().UnixMicro(), m.last.UnixMicro()+1))
	Must(m.t, m.Report(m.t.Context(), "journal", []store.Page{{At: m.last, Events: events}}))
}

// Take waits for the first command that has no answer.
func (m *Master) Take() uplink.Command {
	m.t.Helper()
	version := ""
	for range 3 {
		news, err := m.Await(m.t.Context(), nil, version)
		Must(m.t, err)
		if version = news.ContentVersion; len(news.Commands) > 0 {
			return news.Commands[0]
		}
	}
	m.t.Fatal("no command came")
	return uplink.Command{}
}

// Publish takes a command, and answers that these minions are expected.
func (m *Master) Publish(minions ...string) uplink.Command {
	m.t.Helper()
	command := m.Take()
	Must(m.t, m.Answer(m.t.Context(), uplink.Answer{JID: command.JID, Minions: minions, Success: true}))
	return command
}

// Event makes one that happens now.
func Event(tag string, pairs ...value.Value) store.Event {
	return store.Event{At: time.Now(), Tag: tag, Data: value.DictOf(pairs...)}
}

// NewJob is the event that announces a job.
func NewJob(jid, function string, minions ...string) store.Event {
	return Event(jobs.NewTag(jid), "jid", jid, "fun", function, "user", "sudo_ops", "tgt", "*", "tgt_type", "glob", "minions", value.Strings(minions))
}

// Return is the event of a minion's return.
func Return(jid, minion, function string, result value.Value, retcode int) store.Event {
	return Event(jobs.ReturnTag(jid, minion), "jid", jid, "id", minion, "fun", function, "return", result, "retcode", retcode, "success", true)
}
