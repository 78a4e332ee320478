package fleet

import (
	"cmp"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file reads a master's events. Only a master can fire the tags of jobs, but a minion chooses what is in its return.

// functionOf returns the kind and the function of the job that an event tells of, if it does.
func functionOf(e store.Event) (uplink.Kind, string) {
	function := clip(jobs.FunctionNames(e.Data), 500)
	for _, kind := range []jobs.Kind{jobs.Runner, jobs.Wheel} {
		if strings.HasPrefix(e.Tag, kind.Tag("")) {
			return uplink.Kind(kind), strings.TrimPrefix(function, string(kind)+".")
		}
	}
	return uplink.Local, function
}

func (b *batch) hear(e store.Event) {
	kind, function := functionOf(e)
	jid, minion := e.Data.Text("jid"), e.Data.Text("id")
	if kind != uplink.Local || pki.CheckID(minion) != nil {
		minion = ""
	}
	if rest, ok := strings.CutPrefix(e.Tag, jobs.OwnTagPrefix); ok && strings.Contains(rest, "/progress/") {
		jid, minion, _ = strings.Cut(rest, "/progress/")
		p := Progress(jobs.ProgressOf(e.Data))
		p.State, p.Function = clip(p.State, maxShownSize), clip(p.Function, maxShownSize)
		if jobs.CheckID(jid) == nil && minion != "" {
			b.note(jid, minion, note{outcome: Pending, at: e.At, progress: &p})
		}
		return // there is one for each state on each minion
	}
	b.events = append(b.events, Event{Minion: minion, At: e.At, Tag: clip(e.Tag, maxShownSize), Data: abridged(shownEvent(kind, function, e.Data))})
	if jid == jobs.Unstored || jobs.CheckID(jid) != nil {
		return
	}
	switch own := jobs.Kind(kind).Tag(jid); {
	case e.Tag == jobs.NewTag(jid):
		b.open(e, kind, function)
		b.expect(jid, wire.Texts(e.Data.Get("minions")), e.At)
	case e.Tag == jobs.ReturnTag(jid, minion) && minion != "":
		b.open(e, kind, function)
		retcode := cmp.Or(jobs.Retcode(e.Data), retcodeOf(e.Data.Get("success") != false))
		b.note(jid, minion, returned(e.At, e.Data.Get("return"), retcode, givesSecrets(kind, function)))
	case e.Tag == jobs.OutcomeTag(jid) && minion != "":
		b.note(jid, minion, note{outcome: outcomeOf(jobs.StandingOf(e.Data).Outcome), at: e.At})
	case kind != uplink.Local && e.Tag == own+"/new":
		b.open(e, kind, function)
		b.note(jid, "", note{outcome: Pending, at: e.At, hearsay: true})
	case kind != uplink.Local && e.Tag == own+"/ret":
		b.open(e, kind, function)
		n := returned(e.At, e.Data.Get("return"), retcodeOf(e.Data.Get("success") != false), false)
		n.hearsay = true
		b.note(jid, "", n)
	}
}

func retcodeOf(success bool) int {
	if success {
		return 0
	}
	return 1
}

// open notes the job of an event, in case it is new.
func (b *batch) open(e store.Event, kind uplink.Kind, function string) {
	jid := e.Data.Text("jid")
	if b.jobs == nil {
		b.jobs = map[string]Job{}
	}
	if _, noted := b.jobs[jid]; noted {
		return
	}
	aim := Aim{}
	if e.Data.Has("tgt") {
		aim[b.master] = Target{expressionOf(e.Data.Get("tgt")), cmp.Or(clip(e.Data.Text("tgt_type"), 40), "glob")}
	}
	args := e.Data.Get("arg")
	if e.Data.Has("fun_args") {
		args = e.Data.Get("fun_args")
	}
	b.jobs[jid] = Job{
		Kind: kind, Function: function, Arguments: shownArguments(kind, function, value.Listed(args)),
		Aim: aim.clipped(), User: clip(e.Data.Text("user"), 255), Started: e.At,
	}
}

func (b *batch) expect(jid string, minions []string, at time.Time) {
	for _, id := range minions {
		if id != "" {
			b.note(jid, id, note{outcome: Pending, at: at, expected: true})
		}
	}
}

func returned(at time.Time, body value.Value, retcode int, secret bool) note {
	n := note{at: at, body: body, retcode: retcode, secret: secret}
	n.outcome, n.states = judge(body, retcode != 0)
	return n
}
