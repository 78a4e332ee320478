package console

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

func local(target, function string, args ...value.Value) uplink.Command {
	return uplink.Command{Kind: uplink.Local, Target: target, TargetType: "glob", Function: function, Args: args}
}

// ask runs a function on one minion, and returns its result.
func (s *scripted) ask(f *fleettest.Fleet, id, function string, args ...value.Value) string {
	return value.Str(s.heard(f, jobs.ReturnTag(s.send(local(id, function, args...)), id))[0].Data.Get("return"))
}

func TestFilesAndPillarAreMirrored(t *testing.T) {
	s := newScripted(t)
	config := s.config + "auto_accept: true\npillar_cache: true"
	f := fleettest.New(t, config)
	f.Write("salt/motd", "from the tree")
	f.Write("pillar/top.sls", "base: {'*': [site]}")
	f.Write("pillar/site.sls", "site: {port: 80, name: tree}")
	f.AddMinion("web1", "grains: {role: web}")
	f.AddMinion("db1", "")
	port := func(n int) uplink.Pillar {
		return uplink.Pillar{
			Name: "ports", Data: value.DictOf("site", value.DictOf("port", n)),
			Targets: []uplink.Target{{Expression: "elsewhere", Type: "nodegroup"}, {Expression: "role:web", Type: "grain"}},
		}
	}
	const sls = "show: {test.succeed_with_changes: [comment: 'port {{ pillar.site.port }} of {{ pillar.site.name }} %s']}"
	for i, word := range []string{"first", "second"} {
		s.serve(word, map[string]string{"motd": word, "app/init.sls": fmt.Sprintf(sls, word), "../outside": "x", "/etc/outside": "x"}, port(8000+i))
		if got := s.ask(f, "web1", "state.apply", "app"); !strings.Contains(got, fmt.Sprintf("port %d of tree %s", 8000+i, word)) {
			t.Errorf("the %s run gave %s", word, got)
		}
	}
	for _, c := range []struct{ id, function, arg, want string }{
		{"web1", "cp.get_file_str", "salt://motd", "second"},
		{"web1", "cp.list_master", "base", "['app/init.sls', 'motd']"},
		{"web1", "cp.list_master_dirs", "base", "'app'"},
		{"web1", "pillar.explain", "site:port", "the console's pillar 'ports'"},
		{"db1", "state.apply", "app", "port 80 of tree"},
	} {
		if got := s.ask(f, c.id, c.function, c.arg); !strings.Contains(got, c.want) {
			t.Errorf("%s on %s gave %s", c.function, c.id, got)
		}
	}
	if mode := must(os.Stat(f.Path("master/var/lib/brine/master/console-mirror"))).Mode().Perm(); mode != 0o700 {
		t.Errorf("the mirror has the mode %o", mode)
	}

	s.do(func() { s.away = true })
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(config)
	f.AwaitPing("web1")
	if r := f.Run("salt", "web1", "state.apply", "app"); !strings.Contains(r.Stdout, "port 8001 of tree second") {
		t.Errorf("without the console: %s", r.Stdout)
	}

	s.serve("damaged", map[string]string{"motd": "third"})
	s.do(func() { s.away, s.files[s.content.Files[0].Digest] = false, []byte("something else") })
	if a := s.answerTo(f, s.send(local("web1", "test.ping"))); !strings.Contains(a.Error, "does not have its digest") {
		t.Errorf("with a damaged file, the answer is %+v", a)
	}
	s.serve("empty", nil)
	if got := s.ask(f, "web1", "cp.get_file_str", "salt://motd"); got != "from the tree" {
		t.Errorf("after the file was deleted: %s", got)
	}
}

func TestCommandsAreDoneInTheirUsersName(t *testing.T) {
	s := newScripted(t)
	f := fleettest.New(t, s.config+"auto_accept: true")
	f.AddMinion("web1", "")
	f.Write("salt/site.sls", fmt.Sprintf("%s: {file.managed: [contents: hello]}", f.Path("made")))

	ping, runner := s.send(local("*", "test.ping")), s.send(uplink.Command{Kind: uplink.Runner, Function: "manage.up"})
	if a := s.answerTo(f, ping); !a.Success || !slices.Equal(a.Minions, []string{"web1"}) {
		t.Errorf("the ping: %+v", a)
	}
	if a := s.answerTo(f, runner); !a.Success || value.Repr(a.Result) != "['web1']" {
		t.Errorf("the runner: %+v", a)
	}
	for _, jid := range []string{ping, runner} {
		if history := f.Run("salt-run", "jobs.list_job", jid).Stdout; !strings.Contains(history, "alice") {
			t.Errorf("the history has: %s", history)
		}
		f.Await("an audit record", func() bool {
			return slices.ContainsFunc(strings.Split(f.Run("salt-run", "audit.list", "--out=json", "--out-indent=-1").Stdout, "}"), func(record string) bool {
				return strings.Contains(record, jid) && strings.Contains(record, `"alice"`) && strings.Contains(record, `"console"`)
			})
		})
	}

	late := local("*", "test.ping")
	late.Expires = time.Now().Add(-time.Second)
	for want, command := range map[string]uplink.Command{
		"too late":           late,
		"":                   local("nobody", "test.ping"),
		"upgrade it":         {Kind: "newer"},
		"the plan is refuse": {Kind: uplink.Apply, Kwargs: value.DictOf("file", "{}")},
	} {
		if a := s.answerTo(f, s.send(command)); !strings.Contains(a.Error, want) || a.Success != (want == "") || len(a.Minions) > 0 {
			t.Errorf("%+v: %+v", command, a)
		}
	}

	planned := s.answerTo(f, s.send(uplink.Command{Kind: uplink.Plan, Target: "*", Args: []value.Value{"site"}}))
	proposal, _ := planned.Result.(*value.Dict)
	if groups := value.Repr(proposal.Get("groups")); !strings.Contains(groups, "'minions': ['web1']") || !strings.Contains(groups, "would change") {
		t.Fatalf("the plan: %+v, %s", planned, groups)
	}
	for _, status := range []string{"applied", "stale"} {
		a := s.answerTo(f, s.send(uplink.Command{Kind: uplink.Apply, Kwargs: value.DictOf("file", proposal.Get("file"), "batch", 1)}))
		byMinion, _ := a.Result.(*value.Dict)
		if byMinion.Dict("web1").Text("status") != status || a.Success != (status == "applied") || string(must(os.ReadFile(f.Path("made")))) != "hello\n" {
			t.Errorf("to be %s: %+v, %s", status, a, value.Repr(a.Result))
		}
	}
}

func TestACrashOfTheMasterLosesAndRepeatsNothing(t *testing.T) {
	s := newScripted(t)
	config := s.config + "auto_accept: true"
	f := fleettest.New(t, config)
	f.Stop()
	f.Processes = true
	f.StartMaster(config)
	f.AddMinion("web1", "")
	s.do(func() { s.deaf = true })
	job, sleep := s.send(local("web1", "cmd.run", "echo once >>"+f.Path("began"))), s.send(uplink.Command{Kind: uplink.Runner, Function: "test.sleep", Args: []value.Value{600}})
	s.heard(f, jobs.ReturnTag(job, "web1"))
	s.heard(f, jobs.Runner.Tag(sleep)+"/new")
	namesake := s.send(local("web1", "runner.drift.report"))
	s.heard(f, jobs.ReturnTag(namesake, "web1"))
	f.Daemon(fleettest.Master).Kill()

	// This is what a crash leaves between the storing of a return and that of its event.
	db := must(open.Store(t.Context(), f.Options(fleettest.Master)))
	must(db.AddJob(t.Context(), store.Job{JID: "old", Started: time.Now().Add(-time.Hour), Load: value.DictOf("jid", "old")}))
	must(db.AddReturn(t.Context(), store.Return{JID: "old", Minion: "web1", Received: time.Now(), Load: value.DictOf("jid", "old", "id", "web1", "return", "unannounced")}))
	f.Check(db.Close())
	s.do(func() { s.deaf = false })
	f.StartMaster(config)

	if a := s.answerTo(f, job); !a.Success || len(a.Minions) != 1 {
		t.Errorf("the job: %+v", a)
	}
	if a := s.answerTo(f, sleep); !strings.Contains(a.Error, "the master stopped") {
		t.Errorf("the runner: %+v", a)
	}
	if got := s.heard(f, jobs.ReturnTag("old", "web1"))[0].Data.Text("return"); got != "unannounced" {
		t.Errorf("the return is %q", got)
	}

	f.Daemon(fleettest.Master).Stop()
	offline := f.Run("salt-run", "test.arg", "offline")
	f.StartMaster(config)
	s.await(f, "the runner that ran without the master: "+offline.Stderr, func() bool {
		return slices.ContainsFunc(s.events, func(e store.Event) bool { return strings.Contains(value.Repr(e.Data.Get("return")), "offline") })
	})
	s.do(func() {
		if slices.ContainsFunc(s.events, func(e store.Event) bool { return e.Tag == jobs.Runner.Tag(namesake)+"/ret" }) {
			t.Error("a minion's return has passed for a runner's")
		}
	})
	for _, tag := range []string{jobs.NewTag(job), jobs.ReturnTag(job, "web1"), jobs.Runner.Tag(sleep) + "/new", jobs.ReturnTag("old", "web1")} {
		if n := len(s.heard(f, tag)); n != 1 || timesBegun(f) != 1 {
			t.Errorf("%s came %d times, and the job ran %d", tag, n, timesBegun(f))
		}
	}
}

func TestTheCensusHasOnlyChanges(t *testing.T) {
	s := newScripted(t)
	config := s.config + "auto_accept: true"
	f := fleettest.New(t, config)
	f.AddMinion("web1", "")
	f.AddMinion("db1", "")
	told := func(id string, fits func(uplink.Minion) bool) func() bool {
		return func() bool {
			return slices.ContainsFunc(s.censuses, func(c uplink.Census) bool {
				return slices.ContainsFunc(c.Changed, func(m uplink.Minion) bool { return m.ID == id && fits(m) })
			})
		}
	}
	s.await(f, "the grains of db1", told("db1", func(m uplink.Minion) bool { return m.Grains.Text("id") == "db1" }))
	s.await(f, "db1", told("db1", func(m uplink.Minion) bool { return m.Connected != nil && *m.Connected }))
	f.Run("salt", "web1", "grains.setval", "colour", "green")
	s.await(f, "a new grain", told("web1", func(m uplink.Minion) bool { return m.Grains.Text("colour") == "green" }))

	s.do(func() { s.censuses = nil })
	f.Stop()
	f.StartMaster(config)
	s.await(f, "that db1 has gone", told("db1", func(m uplink.Minion) bool { return !*m.Connected }))
	s.do(func() {
		if told("db1", func(m uplink.Minion) bool { return m.Grains != nil })() {
			t.Error("grains that the console has were sent again")
		}
	})
}

func TestTheHistoryWaitsForAConsoleThatIsAway(t *testing.T) {
	s := newScripted(t)
	config := s.config + "auto_accept: true\nkeep_jobs_seconds: 1"
	f := fleettest.New(t, config)
	f.AddMinion("web1", "")
	s.ask(f, "web1", "test.ping")
	f.Daemon(fleettest.Master).Stop()
	s.do(func() { s.away = true })
	f.StartMaster(config)
	f.AwaitPing("web1")
	f.Run("salt", "web1", "test.echo", "meanwhile")
	time.Sleep(3 * time.Second) // in which the history is pruned twice
	s.do(func() { s.away = false })
	s.await(f, "the return", func() bool {
		return slices.ContainsFunc(s.events, func(e store.Event) bool { return e.Data.Text("return") == "meanwhile" })
	})
}
