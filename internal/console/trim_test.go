package console_test

import (
	"slices"
	"testing"

	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/uplink"
)

func TestOldChangesAreTrimmedAndOpenOnesStay(t *testing.T) {
	consoletest.OnEachDatabase(t, "keep_changes_days: 0.00001", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		open := "plan_uuid: " + c.Root.Call("plan.propose", "name: open, "+all).Text("")
		answer(t, m, true, "{file: one, groups: [{minions: [web1], changes: []}]}")
		awaitText(t, c.Root, "plan.get_plan", open, "state", "proposed")
		c.Root.Call("plan.withdraw", "plan_uuid: "+c.Root.Call("plan.propose", "name: ended, "+all).Text("")) // while it is being made
		answer(t, m, true, "{file: two, groups: [{minions: [web1], changes: []}]}")

		m.Fire(consoletest.Return("20300101000000000000", "web1", "pkg.list_upgrades", consoletest.YAML(t, "{curl: '2'}"), 0))
		awaitText(t, c.Root, "updates.get_packages", "", "count", "1")
		running := c.Root.Call("updates.patch", all).Text("")
		c.Root.Call("updates.stop_patch", "patch_uuid: "+c.Root.Call("updates.patch", all).Text(""))

		c.Root.Call("fs.save_file", "path: a.sls, contents: \"one\\n\"")
		c.Root.Call("fs.save_file", "path: a.sls, contents: \"two\\n\", revision: 1")
		awaitText(t, c.Root, "fs.get_history", "path: a.sls", "results.*.revision", "2")
		c.Root.Call("fs.get_diff", "path: a.sls, revision: 2").Expect("", "--- revision 0\n+++ revision 2\n@@ -0,0 +1 @@\n+two\n")
		awaitText(t, c.Root, "plan.get_plans", "", "results.*.name", "open")
		c.Root.Call("plan.get_plan", open).Expect("statuses.*.minion_id", "web1")
		awaitText(t, c.Root, "updates.get_patches", "", "results.*.uuid", running)
	})
}

func TestTheFindingsOfAMinionThatHasGoneAreTrimmed(t *testing.T) {
	consoletest.OnEachDatabase(t, "keep_days: 0.00001", func(t *testing.T, c *Console) {
		m := c.Master("m1", minions)
		const scan, report = "20300101000000000000", "20300101000000000001"
		for _, id := range []string{"web1", "web2"} {
			m.Fire(consoletest.Return(scan, id, "pkg.list_upgrades", consoletest.YAML(t, "{curl: '2'}"), 0))
		}
		m.Fire(consoletest.Event("salt/run/"+report+"/ret", "jid", report, "fun", "runner.drift.report", "return", consoletest.YAML(t, "{in_line: [web1, web2]}")))
		awaitText(t, c.Root, "reports.get_drift", "", "count", "2")
		database := c.Database()
		consoletest.Must(t, m.Census(t.Context(), uplink.Census{Gone: []string{"web1"}}))
		consoletest.Eventually(t, "the trimming", func() bool {
			left, err := db.All[string](t.Context(), database.Handle, "SELECT minion FROM console_scans UNION SELECT minion FROM console_updates UNION SELECT minion FROM console_drift")
			consoletest.Must(t, err)
			return slices.Equal(left, []string{"web2"})
		})
	})
}
