package console_test

import (
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console/consoletest"
)

func TestReportsShowOnlyOnesOwnMinions(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m := c.Master("m1", `{web1: {os: "=1+1;@x"}, db1: {os: Debian}, webnr: {kernel: proxy, hosts: [edge1, edge2]}, sw: {kernel: proxy, os: eos, vendor: Arista}}`)
		ana := c.User("ana", "perms: [cmd-run], targets: ['web*'], functions: ['*']")
		ana.Call("sec.get_checks", "limit: 1").Expect("count", "73")
		ana.Refused("forbidden", "sec.assess", all)
		c.Root.Call("sec.assess", all)
		answer(t, m, false, `{profile: linux, minions: {db1: {error: away}, web1: {counts: {passed: 5, failed: 2}, checks: {a: {status: failed}, b: {status: failed}}}}}`)
		awaitText(t, c.Root, "reports.get_compliance", "", "results.*.status", "failing not_assessed")
		c.Root.Call("sec.remediate", "checks: [a], "+all)
		answer(t, m, true, `{profile: linux, minions: {web1: {counts: {fixed: 1}, checks: {a: {status: fixed}}}}}`)
		awaitText(t, ana, "reports.get_compliance", "", "results.*.failed", "1").Expect("results.0.checks", "7", "results.0.findings.*.status", "failed fixed")

		m.Fire(consoletest.Return("20300101000000000001", "db1", "state.apply", stateRun(nil), 0))
		consoletest.Eventually(t, "the console's own drift.report", func() bool {
			tamper(t, c, "UPDATE console_drift_due SET since = 1")
			return c.Root.Call("cmd.get_cmds", "fun: drift.report").Text("count") != "0"
		})
		answer(t, m, true, `{in_line: [web1], out_of_line: {db1: {states: {conf: {status: would change}}}}}`)
		awaitText(t, c.Root, "reports.get_drift", "", "results.*.minion_id", "db1 web1").Expect("results.0.states.0.state", "conf")
		for _, report := range []string{"compliance", "drift", "versions"} {
			for _, format := range []string{"csv", "json"} {
				if text := ana.Call("reports.export", "report: "+report+", format: "+format).Text("contents"); strings.Contains(text, "db1") || !strings.Contains(text, "web1") {
					t.Error(text)
				}
			}
		}
		ana.Call("reports.export", "report: versions").
			Expect("contents", "master_id,minion_id,brineversion,saltversion,os,osrelease,kernelrelease\nm1,web1,,,'=1+1;'@x,,\nm1,webnr,,,,,\n")
		c.Root.Call("reports.get_versions", "").Expect("count", "4")
		ana.Call("devices.get_devices", "").Expect("results.*.name", "webnr edge1 edge2", "results.*.kind", "nornir nornir_host nornir_host")
		c.Root.Call("devices.get_devices", "search: arista").Expect("results.*.os", "eos", "results.*.presence", "present")
		c.Root.Call("stats.get_summary", "").Expect("minions", "4", "drifted", "1", "noncompliant", "1", "failed_jobs", "1")
		ana.Call("stats.get_summary", "").Expect("minions", "2", "drifted", "0", "jobs", "0")
		last := func(r consoletest.Reply, field string) string {
			all := strings.Fields(r.Text("points.*." + field))
			return all[len(all)-1]
		}
		if got := last(c.Root.Call("stats.get_series", ""), "drifted") + last(ana.Call("stats.get_series", ""), "drifted"); got != "10" {
			t.Error(got)
		}
	})
}

func TestSeriesAreSummedOverOnesOwnMinions(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m, ana := c.Master("m1", minions), c.User("ana", "targets: ['web*']")
		start := time.Now().Add(-5 * time.Hour).Truncate(time.Hour).UTC()
		const jid = "20300101000000000001"
		m.Fire(consoletest.NewJob(jid, "test.ping", "web1", "db1"), consoletest.Return(jid, "web1", "test.ping", true, 0), consoletest.Return(jid, "db1", "test.ping", false, 1))
		tamper(t, c, "UPDATE console_jobs SET started = ?", start.Add(90*time.Minute))
		tamper(t, c, "INSERT INTO console_level_changes VALUES ('m1', 'web1', 1, 1, 0, 0, 1), ('m1', 'db1', 1, 1, 0, 0, 1), ('m1', 'web1', ?, -1, 1, 0, 0)", start.Add(2*time.Hour))
		c.Root.Call("stats.get_series", "") // its sample folds the changes that are too old to keep
		period := "points: 3, since: '" + start.Format(time.RFC3339) + "', until: '" + start.Add(3*time.Hour).Format(time.RFC3339) + "'"
		c.Root.Call("stats.get_series", period).Expect("step_seconds", "3600", "points.*.jobs", "0 1 0", "points.*.failed_jobs", "0 1 0", "points.*.present", "2 2 1")
		ana.Call("stats.get_series", period).Expect("points.*.jobs", "0 1 0", "points.*.failed_returns", "0 0 0", "points.*.present", "1 1 0", "points.*.absent", "0 0 1")
		ana.Refused("invalid", "stats.get_series", "points: 501")
	})
}
