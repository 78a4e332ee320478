package master_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
)

func TestAReturnCountsOnlyFromAMinionThatTheJobMayHaveMeant(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	master := must(client.FromOptions(f.Options(fleettest.Master)))
	web, db, windows := signedIn(t, f, "web", ""), signedIn(t, f, "db", linked), signedIn(t, f, "WEB2", "")
	must(db.Compile(t.Context(), pillar.Request{Grains: value.DictOf("role", "db")}))
	publish := func(jid string, kind client.TargetType, expression string) {
		must(master.Publish(t.Context(), client.Command{JID: jid, Target: client.Target{Type: kind, Expression: expression}, Calls: []client.Call{{Function: "test.ping"}}}))
	}
	publish("glob", client.Glob, "web*")
	publish("list", client.IDs, "web")
	publish("regex", client.Regex, "w")
	publish("stale", client.Grain, "role:web")
	publish("twice", client.IDs, "web")
	publish("twice", client.IDs, "db")
	runner := must(master.Runner(t.Context(), client.Call{Function: "test.arg"})).ID
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(autoAccept)

	for jid, want := range map[string]string{
		"glob": "WEB2 web", "list": "web", "regex": "web", "stale": "WEB2 db web", "twice": "db web", "unknown": "WEB2 db web", runner: "",
	} {
		for _, a := range []*agent.Agent{web, db, windows} {
			f.Check(a.Return(t.Context(), value.DictOf("jid", jid, "return", "mine"), time.Minute))
		}
		var got []string
		for _, stored := range storedReturns(t, f, jid) {
			if id, ours := strings.CutSuffix(stored, " 'mine'"); ours {
				got = append(got, id)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the job %s has returns of %q, want %q", jid, got, want)
		}
	}
}

func TestAnEventFromASyndicIsNoReturn(t *testing.T) {
	f := fleettest.New(t, autoAccept+"order_masters: true\nsyndic_wait: 0")
	local, syndic := signedIn(t, f, "local", ""), signedIn(t, f, "region", "")
	command := client.Command{Target: client.Target{Expression: "local"}, Calls: []client.Call{{Function: "test.ping"}}, Timeout: time.Minute}
	run := must(must(client.FromOptions(f.Options(fleettest.Master))).Run(t.Context(), command))
	defer run.Close()
	relayed := value.DictOf("tag", jobs.ReturnTag(run.ID, "local"), "data", value.DictOf("minions", value.NewList(), "return", "the syndic's"))
	must(syndic.Request(t.Context(), "_minion_event", value.DictOf("events", value.NewList(relayed), "pretag", "syndic/region")))
	f.Check(local.Return(t.Context(), value.DictOf("jid", run.ID, "return", "its own"), 0))
	var got []value.Value
	for ret, err := range run.Returns(t.Context()) {
		f.Check(err)
		got = append(got, ret.Value)
	}
	if !slices.Equal(got, []value.Value{"its own"}) {
		t.Errorf("the client got %q", got)
	}
}

func TestAPeerLearnsNothingFromAPatternInACompoundTarget(t *testing.T) {
	f := fleettest.New(t, autoAccept+"peer: {web: [test.ping]}")
	f.Write("pillar/top.sls", "base: {db: [word]}")
	f.Write("pillar/word.sls", "word: hunter2")
	web := signedIn(t, f, "web", "")
	for _, a := range []*agent.Agent{web, signedIn(t, f, "db", "")} {
		must(a.Compile(t.Context(), pillar.Request{}))
	}
	for term, want := range map[string]bool{"I@word:h*": false, "I@word:x*": false, "J@word:h": false, "J@word:x": false, "I@word:hunter2": true} {
		reply := must(web.Request(t.Context(), "minion_pub", value.DictOf("fun", "test.ping", "tgt", "web or "+term, "tgt_type", "compound")))
		if value.Truthy(reply) != want {
			t.Errorf("%s gives %s", term, value.Repr(reply))
		}
	}
}
