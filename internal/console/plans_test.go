package console_test

import (
	"fmt"
	"testing"

	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

// answer has a master take a command, and answer it with a result in YAML.
func answer(t *testing.T, m *consoletest.Master, success bool, result string) uplink.Command {
	t.Helper()
	command := m.Take()
	consoletest.Must(t, m.Answer(t.Context(), uplink.Answer{JID: command.JID, Success: success, Result: consoletest.YAML(t, result)}))
	return command
}

func TestAPlanTakesTwoPeople(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m1, m2 := c.Master("m1", minions), c.Master("m2", "{web9: {}}")
		c.Another()
		const limits = "targets: ['web*'], functions: [state.apply], sls: "
		ana, bo := c.User("ana", "perms: [plan-propose], "+limits+"['dev:web']"), c.User("bo", "perms: [cmd-run], "+limits+"['dev:web']")
		cy, di := c.User("cy", "perms: [cmd-run], "+limits+"[web]"), c.User("di", "perms: [cmd-run], targets: [web1], functions: ['*']")
		propose := func(by *consoletest.Client) string {
			id := "plan_uuid: " + by.Call("plan.propose", "name: ports, sls: [web], saltenv: dev, "+all).Text("")
			answer(t, m1, true, "{file: one, groups: [{minions: [web1], changes: [{id: conf, changes: {diff: '+80'}}]}, {minions: [web2], changes: []}]}")
			answer(t, m2, true, "{file: two, groups: [{minions: [web9], changes: []}]}")
			awaitText(t, by, "plan.get_plan", id, "state", "proposed")
			return id
		}
		ana.Refused("forbidden", "plan.propose", "name: other, sls: [db], "+all)
		ana.Refused("forbidden", "cmd.route_cmd", "fun: state.apply, arg: {arg: [web], kwarg: {saltenv: dev}}, "+all)
		id := propose(ana)
		bo.Call("plan.get_plan", id).Expect("may_review", "True", "groups.0.changes.0.changes.diff", "+80", "minions", "3", "changing", "1")
		cy.Call("plan.get_plan", id).Expect("may_review", "False", "masked", "True", "groups", "[]")
		cy.Refused("forbidden", "plan.approve", id)
		di.Refused("not_found", "plan.approve", id)
		bo.Refused("invalid", "plan.approve", id+", batch: none")
		bo.Call("plan.approve", id+", batch: 1, comment: fine")
		c.Root.Refused("conflict", "plan.reject", id)
		got := answer(t, m1, false, "{web1: {status: stale, differences: [{subject: conf, reason: changed}]}, web2: {status: skipped}}")
		if text := fmt.Sprint(got.User, " ", got.Target, " ", value.Repr(got.Kwargs)); text != "bo web1,web2 {'file': 'one', 'batch': '1', 'batch_wait': 0}" {
			t.Error(text)
		}
		awaitText(t, ana, "plan.get_plan", id, "state", "failed").Expect("statuses.*.status", "stale skipped skipped", "statuses.0.differences.0", "conf: changed", "comment", "fine")

		id = propose(bo)
		bo.Refused("forbidden", "plan.approve", id)
		c.Root.Call("plan.approve", id)
		answer(t, m2, true, "{web9: {status: applied}}")
		answer(t, m1, true, "{web1: {status: applied}, web2: {status: applied}}")
		awaitText(t, bo, "plan.get_plan", id, "state", "applied")
		c.Root.Call("cmd.get_cmds", "cmd: apply").Expect("count", "3")

		bo.Call("plan.reject", propose(ana))
		id = propose(ana)
		bo.Refused("forbidden", "plan.withdraw", id)
		ana.Call("plan.withdraw", id)
		ana.Call("plan.get_plans", "").Expect("results.*.state", "withdrawn rejected applied failed")
	})
}

func TestPatchingGoesInBatchesAndStopsAtAFailure(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		c.Another()
		ana := c.User("ana", "targets: ['web*']")
		c.Root.Refused("invalid", "updates.patch", all)
		jid := c.Root.Call("updates.scan", all).Text("")
		m.Publish("db1", "web1", "web2")
		for id, offered := range map[string]string{"db1": "{curl: '2', psql: '9'}", "web1": "{curl: '2'}", "web2": "{curl: '3'}"} {
			m.Fire(consoletest.Return(jid, id, "pkg.list_upgrades", consoletest.YAML(t, offered), 0))
		}
		awaitText(t, c.Root, "updates.get_packages", "", "results.*.minions", "3 1").Expect("results.*.package", "curl psql", "results.*.versions", "2 1")
		ana.Call("updates.get_packages", "").Expect("results.*.minions", "2")
		ana.Call("updates.get_updates", "package: psql").Expect("count", "0")
		c.Root.Refused("invalid", "updates.patch", "packages: ['-y'], "+all)

		id := "patch_uuid: " + c.Root.Call("updates.patch", "packages: [curl], batch: 1, "+all).Text("")
		m.Fire(consoletest.Return(m.Publish("db1").JID, "db1", "pkg.upgrade", consoletest.YAML(t, "{curl: {old: '1', new: '2'}}"), 0))
		second := m.Publish("web1")
		if text := second.Target + value.Repr(second.Kwargs); text != "web1{'pkgs': ['curl']}" {
			t.Error(text)
		}
		m.Fire(consoletest.Return(second.JID, "web1", "pkg.upgrade", "the disk is full", 1))
		awaitText(t, c.Root, "updates.get_patches", id, "results.0.state", "failed").Expect("results.0.done", "1")
		c.Root.Call("updates.get_batches", id).Expect("results.*.state", "completed_all_successful completed_failures ")
		c.Root.Call("cmd.get_cmds", "fun: pkg.upgrade").Expect("count", "2")
		awaitText(t, c.Root, "updates.get_minions", "", "results.*.updates", "1 1 1")
		ana.Refused("not_found", "updates.stop_patch", id)

		id = "patch_uuid: " + c.Root.Call("updates.patch", "packages: [psql], "+all).Text("")
		m.Fire(consoletest.Return(m.Publish("db1").JID, "db1", "pkg.upgrade", value.NewDict(0), 0))
		awaitText(t, c.Root, "updates.get_patches", id, "results.0.state", "completed")
		id = "patch_uuid: " + c.Root.Call("updates.patch", all).Text("")
		c.Root.Call("updates.stop_patch", id)
		c.Root.Refused("conflict", "updates.stop_patch", id)
	})
}
