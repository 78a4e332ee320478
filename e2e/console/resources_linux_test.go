//go:build integration

package console

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/console/hub/redis/redistest"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/store/pgtest"
	"github.com/brine-project/brine/internal/value"
)

func everyMinion() args { return args{"*": args{"tgt": "*"}} }

func TestFilesAndPillarTakeEffectThroughAPlan(t *testing.T) {
	f, c := fleettest.NewWithConsole(t, "auto_accept: true")
	f.AddMinion("web1", "")
	f.AddMinion("web2", "")
	awaitMinions(f, c, "web1 accepted present, web2 accepted present")
	written := func(id string) string { text, _ := os.ReadFile(f.Path(id + ".conf")); return string(text) }
	target := c.Call("tgt.save_target_group", args{"name": "all", "tgt": everyMinion()})
	document := args{"name": "shop", "pillar": "port: 80", "tgt_uuids": []any{target}}
	document["pillar_uuid"] = c.Call("pillar.save_pillar", document).(*value.Dict).Text("uuid")
	shop := fmt.Sprintf("conf:\n  file.managed:\n    - name: %s/{{ grains.id }}.conf\n    - contents: port {{ pillar.port }}\n", f.Dir)
	c.Call("fs.save_file", args{"path": "shop.sls", "contents": shop})
	if results := c.Finish(c.Start("*", "state.apply", "shop")); written("web1") != "port 80\n" {
		t.Fatal(value.Repr(value.From(results)))
	}

	document["pillar"], document["revision"] = "port: 8080", 1
	c.Call("pillar.save_pillar", document)
	c.Call("fs.save_file", args{"path": "shop.sls", "revision": 1, "contents": strings.Replace(shop, ": port", ": listen", 1)})
	c.Call("auth.save_role", args{"role_name": "web", "perms": []string{"plan-propose"}, "targets": []string{"web*"}, "functions": []string{"state.apply"}, "sls": []string{"shop"}})
	c.Call("auth.save_user", args{"username": "ana", "password": "only-for-one-login", "one_time": true, "roles": []string{"web"}})
	ana := f.LogIn(c.URL, "user: ana\npassword: only-for-one-login")
	id := args{"plan_uuid": ana.Call("plan.propose", args{"name": "new port", "sls": []string{"shop"}, "saltenv": "base", "tgt": everyMinion()})}
	past := func(state string) (plan *value.Dict) {
		f.Await("the end of "+state, func() bool { plan = c.Call("plan.get_plan", id).(*value.Dict); return plan.Text("state") != state })
		return plan
	}
	if plan := value.Repr(past("planning")); !strings.Contains(plan, "+listen 8080") || written("web1") != "port 80\n" {
		t.Fatal(plan)
	}
	f.Write("web2.conf", "edited by hand\n")
	c.Call("plan.approve", args{"plan_uuid": id["plan_uuid"], "batch": "1"})
	plan := past("applying")
	if got := value.Repr(plan); written("web1") != "listen 8080\n" || written("web2") != "edited by hand\n" || !strings.Contains(got, "'stale'") || !strings.Contains(got, "'applied'") {
		t.Error(got)
	}

	c.Finish(value.Str(c.Call("cmd.route_cmd", args{"fun": "state.apply", "tgt": everyMinion(), "arg": args{"arg": []string{"shop"}, "kwarg": args{"test": true}}})))
	c.Call("reports.refresh_drift", nil)
	f.Await("drift", func() bool {
		return column(c.List("reports.get_drift", nil), "minion_id", "status") == "web1 in_line, web2 out_of_line"
	})
	c.Call("fs.save_file", args{"path": "compliance/site.yaml", "contents": "checks:\n" +
		"  good: {title: Good, states: [test.succeed_without_changes: {name: a}]}\n  bad: {title: Bad, states: [test.succeed_with_changes: {name: b}]}"})
	for _, checks := range [][]string{nil, {"good"}} {
		jid := value.Str(value.Listed(c.Call("sec.assess", args{"tgt_uuid": target, "profile": "site", "checks": checks}))[0])
		f.Await("compliance", func() bool {
			return column(c.List("reports.get_compliance", nil), "jid", "checks", "failed") == jid+" 2 1, "+jid+" 2 1"
		})
	}
}

func TestAScheduleFiresOnceThoughAnInstanceAndRedisAreKilled(t *testing.T) {
	postgres, redis := pgtest.Start(t), redistest.Start(t)
	one, two := fmt.Sprint("127.0.0.1:", hosttest.FreePort()), fmt.Sprint("127.0.0.1:", hosttest.FreePort())
	f := fleettest.New(t, fmt.Sprintf("auto_accept: true\nconsole: {url: 'http://%s', id: east}", two))
	f.AddMinion("m1", "")
	f.Processes = true
	central := fmt.Sprintf("postgres: %q\nredis: %q", postgres.NewDatabase(t), redis.URL)
	f.StartConsole("one", one, central)
	f.StartConsole("two", two, central)
	c := f.LogIn("http://"+two, f.ConsoleLogin("two"))
	f.Await("the master's key", func() bool { return len(c.List("master.get_masters", nil)) == 1 })
	c.Call("master.authenticate_master", args{"master_id": "east"})
	awaitMinions(f, c, "m1 accepted present")

	job := c.Call("job.save_job", args{"name": "note", "fun": "cmd.run", "tgt": everyMinion(), "arg": args{"arg": []string{"echo once >>" + f.Path("began")}}})
	id := c.Call("schedule.save", args{"name": "often", "job_uuid": job, "schedule": args{"seconds": 2, "maxrunning": 100}})
	for _, blow := range []func(){func() {}, func() { f.Daemon("one").Kill(); redis.Kill(); redis.Resume(t) }} {
		blow()
		before := timesBegun(f)
		f.Await("three more runs", func() bool { return timesBegun(f) >= before+3 })
	}
	c.Call("schedule.update", args{"sched_uuid": id, "enabled": false})
	var firings []*value.Dict
	f.Await("the last firing", func() bool {
		firings = c.List("schedule.get_history", args{"sched_uuid": id})
		return strings.Count(column(firings, "status"), "sent") == len(firings)
	})
	for _, firing := range firings {
		c.Finish(firing.Text("jid"))
	}
	if jobs := c.List("cmd.get_cmds", args{"sched_uuid": id}); len(jobs) != len(firings) || timesBegun(f) != len(firings) {
		t.Errorf("%d jobs and %d runs came of: %s", len(jobs), timesBegun(f), column(firings, "time", "jid"))
	}
}
