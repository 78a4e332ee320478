package console_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

func stateRun(result value.Value, changes ...value.Value) *value.Dict {
	return value.DictOf("file_|-a_|-/a_|-managed", value.DictOf("result", result, "changes", value.DictOf(changes...)))
}

func outcome(jid, minion string, o jobs.Outcome) store.Event {
	return consoletest.Event(jobs.OutcomeTag(jid), "jid", jid, "id", minion, "outcome", string(o))
}

func TestAMastersKeyMustBeAccepted(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		refused := func(err error) {
			t.Helper()
			if !errors.Is(err, uplink.ErrNotAccepted) {
				t.Fatal("not refused:", err)
			}
		}
		_, err := c.Door().Admit(t.Context(), "m1", consoletest.Key("own"))
		refused(err)
		fingerprint := c.Root.Call("master.get_masters", "").Expect("results.*.key_state", "pending").Text("results.0.fingerprint")
		c.Root.Refused("conflict", "master.authenticate_master", "master_id: m1, fingerprint: other")
		c.Root.Call("master.authenticate_master", "master_id: m1, fingerprint: '"+fingerprint+"'")
		_, err = c.Door().Admit(t.Context(), "m1", consoletest.Key("other"))
		refused(err)
		link, err := c.Door().Admit(t.Context(), "m1", consoletest.Key("own"))
		consoletest.Must(t, err)

		page := store.Page{At: time.Now(), Events: []store.Event{consoletest.Event("once")}}
		for range 2 {
			consoletest.Must(t, link.Report(t.Context(), "j", []store.Page{page, page}))
			consoletest.Must(t, link.Census(t.Context(), uplink.Census{Changed: []uplink.Minion{{ID: "a", Key: "accepted", Digest: "d"}}}))
		}
		c.Root.Call("events.get_events", "").Expect("results.*.tag", "once")
		if w, err := link.Greet(t.Context(), uplink.Hello{Journal: "j"}); !w.Cursor.Equal(page.At) || w.Minions["a"] != "d" {
			t.Error(w, err)
		}
		c.Root.Call("master.reject_master", "master_id: m1")
		refused(link.Report(t.Context(), "j", nil))
		c.Root.Call("minions.get_minions", "").Expect("count", "1")
		c.Root.Call("master.delete_master", "master_id: m1")
		c.Root.Call("minions.get_minions", "").Expect("count", "0")
	})
}

func TestAJobSpansMasters(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m1, m2 := c.Master("m1", minions), c.Master("m2", "{web9: {}, db9: {}}")
		ana := c.User("ana", "targets: ['web*']")
		jid := c.Root.Call("cmd.route_cmd", "fun: state.apply, arg: {arg: [web], kwarg: {test: true}}, "+all).Text("")
		job := "jid: '" + jid + "'"
		c.Root.Call("cmd.get_cmd_status", "jids: ['"+jid+"', x]").Expect("*", "queued not_found")
		ana.Refused("not_found", "cmd.get_cmd_details", job)
		m1.Fire(consoletest.NewJob(jid, "state.apply", "web1", "web2", "db1"), consoletest.Return(jid, "web1", "state.apply", stateRun(true, "diff", "+"), 0))
		if got := m1.Publish("web1", "web2", "db1"); got.Target != "*" || fmt.Sprint(got.Args, value.Repr(got.Kwargs)) != "[web]{'test': True}" {
			t.Errorf("%+v", got)
		}
		m2.Publish("web9", "db9")
		m1.Fire(consoletest.Return(jid, "db1", "state.apply", stateRun(false), 2), outcome(jid, "web2", jobs.NotConnected))
		c.Root.Call("cmd.get_cmd_details", job).Expect("state", "running", "pending", "2", "masters.*.stage", "answered answered", "user", "root")
		m2.Fire(consoletest.Return(jid, "web9", "state.apply", stateRun(true), 0), outcome(jid, "db9", jobs.DidNotMatch))

		c.Root.Call("ret.get_returns", job).Expect("count", "4", "results.*.outcome", "failed changed not_connected succeeded", "results.0.return", "None")
		c.Root.Call("cmd.get_cmds", "state: completed_failures, fun: 'STATE.*', minion_id: db1, user: root, since: '2000-01-01'").Expect("results.*.jid", jid)
		c.Root.Call("cmd.get_cmds", "state: running").Expect("count", "0")
		ana.Call("cmd.get_cmd_details", job).Expect("state", "completed_missing_returns", "failed", "0", "tgt", "{}")
		ana.Call("cmd.get_cmds", "minion_id: db1").Expect("count", "0")
		ana.Call("ret.get_returns", "minion_id: db1").Expect("count", "0")
		ana.Call("ret.get_returns", job+", limit: 2, page: 1").Expect("count", "3", "results.*.minion_id", "web9")
		ana.Call("ret.get_returns", job+", outcome: changed").Expect("count", "1", "results.*.states_changed", "1")
		ana.Call("events.get_events", "tag: 'salt/job/*'").Expect("results.*.minion_id", "web9 web1")

		m1.Fire(consoletest.Return(jid, "web2", "state.apply", stateRun(true), 0), outcome(jid, "web2", jobs.Lost))
		ana.Call("cmd.get_cmd_details", job).Expect("state", "completed_all_successful", "succeeded", "2")
		c.Root.Call("admin.trim_database", "jobs: 0, events: 1").Expect("jobs", "1", "events", "0")
		c.Root.Call("ret.get_returns", "minion_id: web1").Expect("count", "0")
	})
}

func TestMinionsAndKeys(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		m.Has("pending", "{web_3: , db2: }")
		ana := c.User("ana", "perms: [minion-key-write], targets: ['web*']", "targets: [db2]")
		consoletest.Must(t, m.Census(t.Context(), uplink.Census{Changed: []uplink.Minion{{ID: "web1", Key: "accepted", Connected: new(false)}}}))
		ana.Call("minions.get_minions", "").Expect("count", "4", "results.*.minion_id", "db2 web1 web2 web_3", "results.1.facts.os", "Debian")
		ana.Call("minions.get_minions", "presence: absent").Expect("count", "1", "results.*.minion_id", "web1")
		ana.Call("minions.get_minions", "search: B_").Expect("results.*.minion_id", "web_3")
		ana.Call("minions.get_minions", "grains: ['os:deb*', 'site:rack:1']").Expect("results.*.minion_id", "web1")
		ana.Call("minions.get_grain_names", "prefix: s").Expect("*.text", "site site:rack")
		ana.Call("minions.get_grain_values", "name: os").Expect("*.text", "Alma Debian", "*.count", "1 1")
		m.Has("accepted", "{web2: {os: Debian}}")
		ana.Call("minions.get_grain_values", "name: os").Expect("*.count", "2")
		ana.Call("minions.get_minion_details", "master_id: m1, minion_id: web1").Expect("grains.site.rack", "1")
		ana.Refused("not_found", "minions.get_minion_details", "master_id: m1, minion_id: db1")

		ana.Refused("forbidden", "minions.set_minion_key_state", "state: accept, minions: [[m1, db2]]")
		ana.Refused("forbidden", "minions.set_minion_key_state", "state: accept, minions: [[m1, 'web*']]")
		taken := make(chan uplink.Command)
		go func() { taken <- m.Publish() }()
		ana.Call("minions.set_minion_key_state", "state: accept, minions: [[m1, web_3]]").Expect("*.success", "True")
		if got := <-taken; got.Function != "key.accept_dict" || value.Repr(got.Kwargs.Get("match")) != "{'minions_pre': ['web_3']}" {
			t.Errorf("%+v", got)
		}
	})
}

// The counts that are kept for a limited user must be those of the rows, however minions come, go, change and return.
func TestKeptCountsStayExact(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m, random := c.Master("m1", ""), rand.New(rand.NewPCG(1, 2))
		users := []*consoletest.Client{c.Root, c.User("ana", "targets: ['G@side:0']")}
		late := c.User("bo", "targets: ['not G@side:0', n1]")
		m.Fire(consoletest.NewJob("j", "test.ping"))
		for step := range 120 {
			id := fmt.Sprint("n", random.IntN(25))
			switch random.IntN(6) {
			case 0:
				consoletest.Must(t, m.Census(t.Context(), uplink.Census{Gone: []string{id}}))
			case 1, 2:
				m.Has([]string{"accepted", "rejected"}[random.IntN(2)], fmt.Sprintf("%s: {side: %d}", id, random.IntN(2)))
			case 3:
				m.Fire(consoletest.Return("j", id, "test.ping", true, random.IntN(2)))
			default:
				m.Fire(outcome("j", id, []jobs.Outcome{jobs.StillRunning, jobs.Lost, jobs.DidNotMatch}[random.IntN(3)]))
			}
			if step == 60 {
				users = append(users, late)
			}
			for _, u := range users[:len(users)*(step%4/3)] {
				for _, call := range [][2]string{
					{"minions.get_minions", "key_state: accepted"}, {"minions.get_minions", "limit: 99"}, {"ret.get_returns", "jid: j"}, {"ret.get_returns", "jid: j, outcome: lost"},
				} {
					if counted := u.Call(call[0], call[1]+", search: n"); counted.Text("count") != "0" || u.Try(call[0], call[1]).Text(kind) != "not_found" {
						u.Call(call[0], call[1]).Expect("", counted.Text(""))
					}
				}
			}
		}
		if late.Call("ret.get_returns", "jid: j").Text("count") == "0" {
			t.Error("the limited user saw nothing")
		}
	})
}

func TestWhatMinionsSendStaysText(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		const id, odd = `a'"?;--%`, "a\x00\xff'?"
		m := c.Master("m1", "")
		consoletest.Must(t, m.Census(t.Context(), uplink.Census{Changed: []uplink.Minion{{ID: id, Key: "accepted", Grains: value.DictOf("os", odd, odd, 1)}, {ID: odd}}}))
		m.Fire(consoletest.Event(odd, "id", odd, "jid", odd), consoletest.NewJob("j", odd, id, odd), consoletest.Event(jobs.ProgressTag("j", id), "state", odd),
			consoletest.Event(jobs.ProgressTag(odd, odd)), consoletest.Return("j", id, odd, value.DictOf(odd, value.Bytes(odd), 1, math.Inf(1)), 0))
		c.Root.Call("minions.get_minions", `search: "'\"?;"`).Expect("results.*.minion_id", id, "results.0.facts.os", "a\x00\uFFFD'?")
		c.Root.Call("minions.get_minions", `search: "\0"`).Expect("count", "0")
		c.Root.Call("ret.get_returns", "jid: j, full: true").Expect("count", "1", "results.0.return.1", "inf", "results.0.fun", "a\uFFFD\uFFFD'?")
		c.Root.Call("events.get_events", `tag: "a\0*"`).Expect("count", "1")
	})
}

func TestStoppingAndGivingUp(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		ana, bo := c.User("ana", "perms: [cmd-run], targets: ['web*'], functions: [test.sleep]"), c.User("bo", "targets: ['*']")
		run := func() string { return "jid: '" + ana.Call("cmd.route_cmd", "fun: test.sleep, "+all).Text("") + "'" }
		job := run()
		ana.Call("cmd.stop_cmd", job).Expect("jid", "")
		ana.Call("cmd.get_cmd_details", job).Expect("state", "stopped")
		job = run()
		jid := m.Publish("web1", "web2").JID
		m.Fire(consoletest.Return(jid, "web1", "test.sleep", true, 0))
		bo.Refused("forbidden", "cmd.stop_cmd", job)
		ana.Call("cmd.stop_cmd", job)
		if got := m.Publish(); got.Function != "saltutil.term_job" || got.Target != "web2" || got.Args[0] != jid {
			t.Errorf("%+v", got)
		}

		aged := func(jid string, age time.Duration) store.Event {
			e := consoletest.NewJob(jid, "test.sleep", "web1")
			e.At = e.At.Add(-age)
			return e
		}
		m.Fire(aged("silent", 7*time.Hour), aged("old", 31*24*time.Hour))
		consoletest.Eventually(t, "the upkeep", func() bool {
			return ana.Call("cmd.get_cmd_status", "jids: [silent, old]").Text("*") == "completed_missing_returns not_found"
		})
		c.Root.Call("events.get_events", "tag: '*/new'").Expect("results.*.tag", "salt/job/silent/new")
	})
}

func TestFeedsFollowTheDatabaseAndTheUser(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		t.Parallel()
		m := c.Master("m1", minions)
		ana := c.User("ana", "targets: ['web*']")
		m.Fire(consoletest.NewJob("j", "state.apply", "web1", "db1"))
		far, err := c.Another().LogIn("ana").Dial()
		consoletest.Must(t, err)
		far.Send(1, "events.follow", "tag: 'shop/*'").Expect("riq", "1", "error", "None")
		near, err := ana.Dial()
		consoletest.Must(t, err)
		near.Send(1, "ret.follow", "jid: absent").Expect(kind, "not_found")
		near.Send(2, "ret.follow", "jid: j").Expect("error", "None")
		near.Next().Expect("riq", "2", "news.job.pending", "1")
		m.Fire(consoletest.Event(jobs.ProgressTag("j", "db1"), "number", 1), consoletest.Event(jobs.ProgressTag("j", "web1"), "number", 2))
		near.Next().Expect("news.results.*.progress.number", "2")
		m.Fire(consoletest.Return("j", "db1", "state.apply", true, 0), consoletest.Return("j", "web1", "state.apply", true, 0))
		near.Next().Expect("news.results.*.minion_id", "web1")

		c.Root.Call("auth.save_role", "role_name: ana, targets: [db1]")
		m.Fire(consoletest.Event("shop/a", "id", "web1"), consoletest.Event("other", "id", "db1"), consoletest.Event("shop/b", "id", "db1"), consoletest.Event("shop/c"))
		far.Next().Expect("news.*.tag", "shop/b")
		far.SendText(`{"riq": 2, "resource": "api", "method": "unsubscribe", "arg": [1]}`).Expect("riq", "2", "error", "None")
		m.Fire(consoletest.Event("shop/d", "id", "db1"))
		far.Send(3, "minions.get_minions", "").Expect("ret.results.*.minion_id", "db1")
		c.Root.Call("auth.delete_user", "username: ana")
		far.Next().Expect("closed", "1008")
	})
}

func TestAMinionsWordCountsOnlyForItsOwnJobs(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(_ *testing.T, c *Console) {
		m, huge := c.Master("m1", minions), strings.Repeat("x", 100_000)
		m.Fire(consoletest.NewJob("j", "state.apply", "web1"), consoletest.Event(jobs.ProgressTag("j", "web1"), "state", huge),
			consoletest.Event(jobs.ProgressTag("j", "db1")), consoletest.Event(jobs.ProgressTag("j", "")))
		c.Root.Call("ret.get_returns", "jid: j").Expect("results.*.minion_id", "web1", "results.0.progress.state", huge[:2000]+"…")

		jid := c.Root.Call("reports.refresh_drift", "").Text("")
		m.Fire(consoletest.Return(jid, "db1", "test.ping", value.DictOf("in_line", value.NewList("web1")), 0))
		c.Root.Call("ret.get_returns", "jid: '"+jid+"'").Expect("count", "0")

		m.Fire(consoletest.Event("large", "data", huge, "id", "db1"))
		c.Root.Call("events.get_events", "tag: large").Expect("results.0.data", "{'id': 'db1', '_fields_left_out': 1}")
	})
}

func TestTrimmingLeavesJobsThatHaveNotEnded(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(_ *testing.T, c *Console) {
		m := c.Master("m1", minions)
		jid := c.Root.Call("cmd.route_cmd", "fun: test.ping, "+all).Text("")
		c.Root.Call("admin.trim_database", "jobs: 0").Expect("jobs", "0")
		m.Publish("web1")
		c.Root.Call("admin.trim_database", "jobs: 0").Expect("jobs", "0")
		m.Fire(consoletest.Return(jid, "web1", "test.ping", true, 0))
		c.Root.Call("admin.trim_database", "jobs: 0").Expect("jobs", "1")
	})
}

func TestASlowTargetIsRefusedAndNotTakenForNoMatch(t *testing.T) {
	c := consoletest.Start(t, "", "")
	var ids []string
	for i := range 1000 { // a second for each would outlast the test
		ids = append(ids, fmt.Sprint(strings.Repeat("a", 60), i, ": {}"))
	}
	c.Master("m1", "{"+strings.Join(ids, ", ")+"}")
	const slow = "tgt: {'*': {tgt: 'not E@(a|aa)+$', tgt_type: compound}}"
	c.Root.Refused("invalid", "tgt.preview", slow)
	c.User("ana", "perms: [cmd-run], targets: ['a*'], functions: ['*']").Refused("invalid", "cmd.route_cmd", "fun: test.ping, "+slow)
	c.Root.Call("tgt.preview", "tgt: {'*': {tgt: 'a+1$', tgt_type: pcre}}").Expect("count", "1")
}
