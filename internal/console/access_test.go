package console_test

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

const (
	minions = "{web1: {os: Debian, site: {rack: 1}}, web2: {os: Alma}, db1: {os: Debian}}"
	all     = "tgt: {'*': {tgt: '*'}}"
)

func TestTwoRolesDoNotMultiply(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		ana := c.User("ana", "perms: [cmd-run], targets: ['web*'], functions: ['pkg.*', test.ping]", "perms: [cmd-run], targets: [db1], functions: [test.ping]",
			"perms: [job-run], targets: ['web*'], functions: ['*']")
		for _, call := range []string{
			"fun: pkg.upgrade, " + all, "fun: cmd.run, tgt: {m1: {tgt: web1}}", "fun: test.pings, " + all, "cmd: runner, fun: test.ping",
			"fun: test.ping, tgt: {m1: {tgt: other}}", "fun: saltutil.find_job, " + all,
		} {
			ana.Refused("forbidden", "cmd.route_cmd", call)
		}
		for _, call := range []string{"fun: 'pkg.a,cmd.run', " + all, "fun: test.ping, tgt: {m1: {tgt: 'a:b', tgt_type: pillar}}", "fun: test.ping"} {
			ana.Refused("invalid", "cmd.route_cmd", call)
		}
		m.Has("accepted", "{other: {os: Debian}}")
		ana.Call("cmd.route_cmd", "fun: test.ping, tgt: {'*': {tgt: 'os:Debian', tgt_type: grain}}")
		if got := m.Publish(); got.Target != "db1,web1" || got.TargetType != "list" || got.User != "ana" {
			t.Errorf("%+v", got)
		}
		m.Has("accepted", "{'web3,other': {}}")
		ana.Refused("invalid", "cmd.route_cmd", "fun: test.ping, "+all)
		c.User("bo", "perms: [job-run], targets: ['*'], functions: ['*']").Refused("forbidden", "cmd.route_cmd", "fun: test.ping, "+all)
	})
}

func TestSLSLimits(t *testing.T) {
	c := consoletest.Start(t, "", "")
	c.Master("m1", minions)
	ana := c.User("ana", "perms: [cmd-run], targets: ['*'], functions: ['state.*'], sls: [web, 'web.*', 'dev:app']")
	for _, call := range []string{
		"apply, arg: {arg: [web]}", "apply, arg: {arg: ['web, web.tls', test=True]}", "sls, arg: {kwarg: {mods: [web], saltenv: base}}",
		"sls_id, arg: {arg: [db, web]}", "apply, arg: {arg: [app, saltenv=dev]}", "running",
	} {
		ana.Call("cmd.route_cmd", all+", fun: state."+call)
	}
	for _, call := range []string{
		"apply", "highstate", "apply, arg: {arg: ['']}", "apply, arg: {arg: [[]]}", "apply, arg: {arg: [db]}", "apply, arg: {arg: ['web,db']}",
		"apply, arg: {arg: [[web, db]]}", "apply, arg: {arg: [mods=db]}", "apply, arg: {arg: [web, mods=db]}", "apply, arg: {arg: [web, {__kwarg__: true, mods: db}]}",
		"apply, arg: {arg: ['web.*']}", "apply, arg: {arg: [web./../db]}", "apply, arg: {arg: [web...db]}", "sls_id, arg: {arg: [web, db]}",
		"apply, arg: {arg: [web], kwarg: {saltenv: dev}}", "apply, arg: {arg: [app]}", "apply, arg: {arg: [web, false, false, dev]}",
		"apply, arg: {arg: [web, 'pillar={a: 1}']}", "apply, arg: {arg: [web, pillarenv=x]}", "single, arg: {arg: [cmd.run, id]}", "top, arg: {arg: [web]}",
		"high", "low", "template_str", "apply_plan", "orchestrate, arg: {arg: [web]}",
	} {
		ana.Refused("forbidden", "cmd.route_cmd", all+", fun: state."+call)
	}
	for _, role := range []string{
		"sls: [web], functions: ['*']", "sls: [web], functions: [schedule.add]", "targets: [web1], runners: [salt.execute]",
		"targets: ['I@a:b']", "targets: ['N@group']", "targets: ['a and']", "perms: [cmd-rum]", "functions: ['a|b']",
	} {
		c.Root.Refused("invalid", "auth.save_role", "role_name: r, "+role)
	}
}

func TestNobodyGivesMoreThanTheyHave(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(_ *testing.T, c *Console) {
		ana := c.User("ana", "perms: [metadata-auth-write, cmd-run], targets: ['web*'], functions: ['pkg.*', state.apply], sls: ['web.*']", "targets: [db1], functions: ['*']")
		ana.Call("auth.save_role", "role_name: less, perms: [cmd-run], targets: ['web*'], functions: [pkg.upgrade], sls: [web.tls]")
		ana.Call("auth.save_user", "username: bo, roles: [less], password: "+password)
		for _, role := range []string{
			"perms: [audit-read]", "targets: ['*']", "perms: [cmd-run], targets: [db1], functions: [pkg.upgrade]",
			"perms: [cmd-run], targets: ['web*'], functions: [state.apply]", "perms: [cmd-run], targets: ['web*'], functions: [state.apply], sls: ['@highstate']",
		} {
			ana.Refused("forbidden", "auth.save_role", "role_name: less, "+role)
		}
		c.Root.Call("auth.save_group", "group_name: admins, roles: [Administrator]")
		ana.Refused("forbidden", "auth.save_user", "username: ana, roles: [Administrator]")
		ana.Refused("forbidden", "auth.save_user", "username: ana, groups: [admins]")
		ana.Refused("forbidden", "auth.save_user", "username: root, password: now it is mine")
		ana.Refused("forbidden", "auth.delete_user", "username: root")
		ana.Refused("forbidden", "auth.save_group_link", "group_name: admins, config_name: ldap, external_group: all")
		ana.Refused("conflict", "auth.delete_role", "role_name: less")

		c.Root.Call("auth.save_user", "username: ana, groups: [admins]")
		ana.Call("auth.get_all_users", "").Expect("results.*.username", "ana bo root", "results.0.password", "None")
		ana.Refused("forbidden", "auth.save_user", "username: ana, roles: [Superuser]")
		c.Root.Call("auth.delete_group", "group_name: admins")
		c.Root.Call("auth.save_group", "group_name: admins, roles: [Administrator]")
		ana.Refused("forbidden", "auth.get_all_users", "")

		c.Root.Refused("invalid", "auth.delete_role", "role_name: Superuser")
		c.Root.Refused("conflict", "auth.delete_user", "username: root")
		c.Root.Refused("conflict", "auth.save_user", "username: root, roles: []")
		c.Root.Refused("conflict", "auth.save_user", "username: root, disabled: true")
		c.Root.Call("auth.save_user", "username: bo, roles: [Superuser]")
		c.Root.Call("auth.delete_user", "username: root")
	})
}

func TestSavedTargets(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(_ *testing.T, c *Console) {
		c.Master("m1", minions)
		c.Master("m2", "{web9: {}, db9: {}}")
		ana, bo := c.User("ana", "perms: [target-write, target-delete], targets: ['*']"), c.User("bo", "perms: [target-write, target-delete], targets: ['*'], masters: [m2]")
		const aim = "tgt: {'*': {tgt: 'web*'}, m2: {tgt: [db9], tgt_type: list}}"
		id := "tgt_uuid: " + ana.Call("tgt.save_target_group", "name: front, "+aim).Text("")
		ana.Call("tgt.preview", id).Expect("count", "3", "results.*.minion_id", "db9 web1 web2")
		bo.Call("tgt.get_target_group", "").Expect("count", "0")
		bo.Refused("not_found", "tgt.preview", id)

		ana.Call("tgt.save_target_group_access", id+", access_payload: {bo: {discover: true}}")
		bo.Call("tgt.get_target_group", "").Expect("results.*.name", "front", "results.0.tgt", "{}")
		bo.Refused("forbidden", "tgt.preview", id)
		ana.Call("tgt.save_target_group_access", id+", access_payload: {bo: {write: true}}")
		ana.Call("tgt.get_target_group_access", id).Expect("bo.read", "True", "bo.delete", "False")
		bo.Call("tgt.preview", id).Expect("results.*.minion_id", "db9")
		bo.Call("tgt.save_target_group", id+", name: renamed, revision: 1, "+aim)
		ana.Refused("conflict", "tgt.save_target_group", id+", name: late, revision: 1, "+aim)
		bo.Refused("forbidden", "tgt.delete_target_group", id)
		bo.Refused("forbidden", "tgt.save_target_group_access", id+", access_payload: {bo: {delete: true}}")
		ana.Refused("invalid", "tgt.save_target_group_access", id+", access_payload: {bo: {raed: true}}")
		ana.Call("tgt.delete_target_group", id)
		c.Root.Call("tgt.get_target_group", "").Expect("count", "0")
	})
}

func TestSecretResultsAreMasked(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		ana := c.User("ana", "perms: [cmd-run], targets: ['*'], functions: ['*'], runners: ['*']")
		bo := c.User("bo", "targets: ['*']", "perms: [pillar-read], targets: [web1]")
		jid := ana.Call("cmd.route_cmd", "fun: pillar.items, arg: {kwarg: {pillar: {a: hush}}}, "+all).Text("")
		m.Publish("db1", "web1")
		m.Fire(consoletest.Return(jid, "db1", "test.ping", "hush", 0), consoletest.Return(jid, "web1", "pillar.items", "hush", 0))
		ana.Call("ret.get_returns", "full: true, jid: '"+jid+"'").Expect("results.*.return", "hush hush")
		bo.Call("ret.get_jid", "jid: '"+jid+"'").Expect("db1.return", "**********", "web1.return", "hush")

		jid = ana.Call("cmd.route_cmd", "cmd: runner, fun: sdb.get, arg: {arg: [hush]}").Text("")
		m.Fire(consoletest.Event("salt/run/"+jid+"/ret", "jid", jid, "fun", "runner.sdb.get", "fun_args", value.NewList("hush"), "return", "masked, hush"))
		consoletest.Must(t, m.Answer(t.Context(), uplink.Answer{JID: m.Take().JID, Result: "hush", Success: true}))
		ana.Call("ret.get_jid", "jid: '"+jid+"'").Expect("m1.return", "hush")
		bo.Call("ret.get_jid", "jid: '"+jid+"'").Expect("m1.masked", "True")
		for _, method := range []string{"events.get_events", "cmd.get_cmds"} {
			if text := bo.Call(method, "").Text(""); strings.Contains(text, "hush") || !strings.Contains(text, "sdb.get") {
				t.Error(method, text)
			}
		}
	})
}

func TestTheAuditLog(t *testing.T) {
	c := consoletest.Start(t, "", "")
	c.Master("m1", minions)
	c.Root.Post("/rpc", `{"resource": "auth", "method": "save_user", "arg": ["ana", "`+password+`"]}`).Expect("error", "None")
	c.Root.Call("cmd.route_cmd", "fun: shadow.set_password, arg: {arg: [ana, "+password+"]}, "+all)
	c.Browser().TryLogIn(fields{"username": "=1+1", "password": password})
	c.LogIn("ana").Refused("forbidden", "audit.get_records", "")
	consoletest.Eventually(t, "the records", func() bool { return c.Root.Call("audit.get_records", "outcome: refused").Text("count") == "2" })
	c.Root.Call("audit.get_records", "user: root, limit: 3").Expect("results.*.action", "cmd.route_cmd shadow.set_password auth.save_user", "count", "4")
	c.Root.Call("audit.get_records", "user: root, limit: 1, page: 1").Expect("results.*.target", "*: * (glob)")
	if text := c.Root.Call("audit.export_csv", "").Text(""); strings.Contains(text, password) || !strings.Contains(text, ",'=1+1,") {
		t.Error(text)
	}
}

func TestWhatIsNewReplacesNothing(t *testing.T) {
	c := consoletest.Start(t, "", "")
	for method, kwarg := range map[string]string{
		"auth.save_role": "role_name: web", "auth.save_group": "group_name: web", "auth.save_user": "username: ana, config_name: ldap",
	} {
		id := c.Root.Call(method, kwarg+", only_new: true").Text("")
		c.Root.Refused("conflict", method, kwarg+", only_new: true")
		c.Root.Call(method, kwarg).Expect("", id)
	}
}
