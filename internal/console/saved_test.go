package console_test

import (
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/value"
)

// awaitText calls a method until a path of its result has a text.
func awaitText(t *testing.T, c *consoletest.Client, method, kwarg, path, want string) (r consoletest.Reply) {
	t.Helper()
	consoletest.Eventually(t, method+" to give "+want, func() bool { r = c.Call(method, kwarg); return r.Text(path) == want })
	return r
}

// tamper changes the database as time or a crash would.
func tamper(t *testing.T, c *Console, statement string, args ...any) {
	t.Helper()
	consoletest.Must(t, c.Database().Exec(t.Context(), statement, args...))
}

func TestASavedJobsInputsStayData(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		ana := c.User("ana", "perms: [job-run], targets: ['web*'], functions: [state.apply], sls: [web]")
		const fields = `name: deploy, fun: state.apply, arg: {arg: [web], kwarg: {pillar: {site: a}}}, inputs: [{name: release, required: true, pillar: true},
			{name: workers, type: number, default: 4, pillar: true}, {name: test, type: boolean}, {name: tier, type: choice, choices: [a, b], pillar: true}]`
		job := "job_uuid: " + c.Root.Call("job.save_job", fields).Text("")
		run := job + ", " + all + ", inputs: "
		ana.Refused("not_found", "job.run_job", run+"{release: x}")
		c.Root.Call("job.save_job_access", job+", access_payload: {ana: {discover: true}}")
		ana.Call("job.get_jobs", "").Expect("results.0.name", "deploy", "results.0.fun", "", "results.0.arg", "{}")
		ana.Refused("forbidden", "job.run_job", run+"{release: x}")
		c.Root.Call("job.save_job_access", job+", access_payload: {ana: {read: true}}")
		for _, inputs := range []string{"{}", "{release: 1}", "{release: x, workers: '2'}", "{release: x, mods: db}", "{release: x, tier: c}"} {
			ana.Refused("invalid", "job.run_job", run+inputs)
		}
		ana.Call("job.run_job", run+"{release: 'mods=db {{ x }}', test: true}")
		got := m.Publish("web1", "web2")
		if text := got.Target + " " + value.Repr(got.Kwargs); text != "web1,web2 {'pillar': {'site': 'a', 'release': 'mods=db {{ x }}', 'workers': 4}, 'test': True}" {
			t.Error(text)
		}
		ana.Refused("forbidden", "cmd.route_cmd", "fun: state.apply, arg: {arg: [web]}, "+all)

		c.Root.Call("job.save_job", job+", revision: 1, tgt: {m1: {tgt: db1}}, "+fields)
		c.Root.Refused("conflict", "job.save_job", job+", revision: 1, "+fields)
		ana.Refused("invalid", "job.run_job", run+"{release: x}")
		ana.Refused("forbidden", "job.run_job", job+", inputs: {release: x}")
		for _, bad := range []string{"fun: ping", "fun: a.b, cmd: runner, " + all, "fun: a.b, inputs: [{name: n, type: number, default: x}]", "fun: a.b, inputs: [{name: n}, {name: n}]"} {
			c.Root.Refused("invalid", "job.save_job", "name: bad, "+bad)
		}
		c.Root.Call("job.run_job", "job_uuid: "+c.Root.Call("job.save_job", "name: up, cmd: runner, fun: manage.up").Text(""))
		if got := m.Take(); got.Kind != "runner" || got.Function != "manage.up" {
			t.Error(got)
		}
		c.Root.Call("job.delete_job", job)
		ana.Call("job.get_jobs", "").Expect("count", "0")
	})
}

func TestASchedulesTimes(t *testing.T) {
	c := consoletest.Start(t, "", "")
	for timing, want := range map[string]string{
		"at: '02:30', timezone: Europe/Paris, after: '2090-03-25T00:00', until: '2090-03-28T00:00'": "2090-03-25T01:30:00Z 2090-03-26T01:00:00Z 2090-03-27T00:30:00Z",
		"at: '09:00', days: [mon, sun], after: '2090-01-01T10:00', until: '2090-01-09T00:00'":       "2090-01-02T09:00:00Z 2090-01-08T09:00:00Z",
		"seconds: 90, after: '2090-01-01T00:00:00Z', until: '2090-01-01T00:03'":                     "2090-01-01T00:00:00Z 2090-01-01T00:01:30Z 2090-01-01T00:03:00Z",
		"cron: '0 0 1 1 *', after: '2090-01-01T00:00', until: '2091-06-01T00:00'":                   "2090-01-01T00:00:00Z 2091-01-01T00:00:00Z",
		"once: '2090-01-01T09:00', timezone: Asia/Tokyo":                                            "2090-01-01T00:00:00Z",
		"cron: '0 0 30 2 *'": "",
	} {
		c.Root.Call("schedule.get_times", "schedule: {"+timing+"}").Expect("*", want)
	}
	for _, timing := range []string{"", "seconds: 5, cron: '* * * * *'", "at: '25:00'", "at: '01:00', days: [x]", "cron: x", "seconds: 5, timezone: Mars", "seconds: 5, splay: 5", "second: 5"} {
		c.Root.Refused("invalid", "schedule.get_times", "schedule: {"+timing+"}")
	}
}

func TestAScheduleFiresOnceWithItsOwnersPresentRights(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		c.Another()
		ana := c.User("ana", "perms: [job-run, job-write, schedule-write], targets: ['web*'], functions: [test.ping]")
		fields := "name: nightly, " + all + ", job_uuid: " + ana.Call("job.save_job", "name: ping, fun: test.ping").Text("")
		ana.Refused("invalid", "schedule.save", fields+", schedule: {once: '2001-01-01T00:00'}")
		id := "sched_uuid: " + ana.Call("schedule.save", fields+", schedule: {seconds: 86400}").Text("")
		dueSince := func(ago time.Duration, want string) consoletest.Reply {
			tamper(t, c, "UPDATE console_schedules SET next_at = ?", time.Now().Add(-ago))
			return awaitText(t, c.Root, "schedule.get_history", id, "results.*.status", want)
		}
		dueSince(time.Hour, "missed")
		jid := dueSince(time.Minute, "sent missed").Text("results.0.jid")
		if got := m.Publish("web1"); got.JID != jid || got.User != "ana" || got.Target != "web1,web2" {
			t.Error(got)
		}
		dueSince(0, "skipped sent missed")
		m.Fire(consoletest.Return(jid, "web1", "test.ping", true, 0))

		// A worker died after it had sent one job, and before it had sent another.
		tamper(t, c, "UPDATE console_firings SET status = 'sending' WHERE status = 'sent'")
		tamper(t, c, "UPDATE console_firings SET status = 'sending', jid = '20300101000000000001' WHERE status = 'skipped'")
		awaitText(t, ana, "schedule.get_history", id, "results.*.status", "sent sent missed")
		c.Root.Call("cmd.get_cmds", id).Expect("count", "2")
		m.Publish()

		c.Root.Call("auth.save_role", "role_name: ana, perms: [schedule-write], targets: ['web*']")
		dueSince(0, "refused sent sent missed")
		ana.Call("schedule.update", id+", enabled: false")
		ana.Call("schedule.get", "").Expect("results.0.next_time", "None", "results.0.last.status", "refused")
		ana.Refused("forbidden", "schedule.update", id+", enabled: true")
		c.Root.Call("schedule.run_now", id)
		c.Root.Call("schedule.save", id+", revision: 2, "+fields+", schedule: {at: '03:00'}")
		c.Root.Call("schedule.get", "").Expect("results.0.owner", "root")
		ana.Call("schedule.get", "").Expect("count", "0")
		c.Root.Call("schedule.remove", id)
	})
}

func TestNobodyBorrowsTheRightsOfASchedulesOwner(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		t.Parallel()
		m := c.Master("m1", minions)
		bo := c.User("bo", "perms: [job-run, job-write, target-write, schedule-write], targets: ['web*'], functions: ['test.*']")
		target := "tgt_uuid: " + bo.Call("tgt.save_target_group", "name: t, tgt: {m1: {tgt: web1}}").Text("")
		job := "job_uuid: " + bo.Call("job.save_job", "name: j, fun: test.ping, "+target).Text("")
		fields := "name: s, schedule: {seconds: 86400}, " + job
		id := "sched_uuid: " + c.Root.Call("schedule.save", fields).Text("")
		fires := func(want string) {
			t.Helper()
			tamper(t, c, "DELETE FROM console_firings")
			tamper(t, c, "UPDATE console_schedules SET next_at = ?", time.Now())
			if awaitText(t, c.Root, "schedule.get_history", id, "results.*.status", want); want == "sent" {
				m.Publish()
			}
		}
		bo.Call("job.save_job", job+", name: j, fun: cmd.run, "+target)
		fires("refused")
		bo.Call("job.save_job", job+", name: j, fun: test.version, "+target)
		fires("sent")
		bo.Call("tgt.save_target_group", target+", name: t, "+all)
		fires("refused")
		c.Root.Call("schedule.save", id+", "+fields)
		fires("sent")

		c.Root.Call("schedule.save_access", id+", access_payload: {bo: {write: true}}")
		bo.Call("schedule.update", id+", enabled: false")
		bo.Refused("forbidden", "schedule.update", id+", enabled: true")
		c.Root.Call("schedule.update", id+", enabled: true")
	})
}
