package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/value"
)

func TestFilesHaveVersionsAndLoseNoEdit(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m, ana := c.Master("m1", minions), c.User("ana", "perms: [fs-read, fs-write], targets: ['*']")
		c.Root.Refused("invalid", "auth.save_role", "role_name: web, perms: [fs-write], targets: ['web*']")
		const file = "path: web/init.sls"
		c.Root.Call("fs.save_file", file+`, contents: "a: test.nop\n"`)
		ana.Call("fs.save_file", file+`, contents: "b: test.nop\n", revision: 1`)
		for _, stale := range []string{", revision: 1", ""} {
			c.Root.Try("fs.save_file", file+", contents: c"+stale).
				Expect("error.detail.kind", "conflict", "error.detail.current.author", "ana", "error.detail.current.contents", "b: test.nop\n")
		}
		ana.Call("fs.get_diff", file+", revision: 2").Expect("", "--- revision 1\n+++ revision 2\n@@ -1 +1 @@\n-a: test.nop\n+b: test.nop\n")
		for _, path := range []string{"web", "web/init.sls/x", "../x", "/x", "''"} {
			ana.Refused("invalid", "fs.save_file", "contents: x, path: "+path)
		}
		ana.Refused("invalid", "fs.save_file", "path: big, contents: "+strings.Repeat("x", 1<<20+1))

		ana.Call("fs.check", "").Expect("findings", "[]")
		ana.Call("fs.check", `path: db.sls, contents: "include: [web]\nx: test.nopp"`).
			Expect("findings.*.file", "db.sls", "findings.*.line", "2", "findings.*.kind", "unknown-function")

		ana.Call("fs.delete_file", file)
		ana.Call("fs.file_exists", file).Expect("", "False")
		emptied, err := m.Content(t.Context())
		consoletest.Must(t, err)
		ana.Call("fs.restore_file", file+", from_revision: 1, revision: 3")
		ana.Call("fs.get_history", file).Expect("results.*.author", "ana ana ana root", "results.*.deleted", "False True False False")
		ana.Call("fs.get_envs", "").Expect("*", "base")
		content, err := m.Content(t.Context())
		if err != nil || len(emptied.Files) != 0 || len(content.Files) != 1 || content.Version == emptied.Version {
			t.Fatal(emptied, content, err)
		}
		if body, err := m.File(t.Context(), content.Files[0].Digest); string(body) != "a: test.nop\n" {
			t.Error(string(body), err)
		}
		ana.Call("fs.save_file", "path: empty, contents: ''")
		ana.Call("fs.get_env", "").Expect("results.*.path", "empty web/init.sls")
	})
}

func TestPillarGoesOnlyWhereItsWritersSay(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		m1, m2 := c.Master("m1", minions), c.Master("m2", "{}")
		ana := c.User("ana", "perms: [target-write, pillar-read], targets: ['web*']")
		target := ana.Call("tgt.save_target_group", "name: dbs, tgt: {m1: {tgt: 'db*'}}").Text("")
		fields := "name: db, tgt_uuids: [" + target + "], pillar: "
		id := "pillar_uuid: " + c.Root.Call("pillar.save_pillar", fields+"'word: hunter2'").Text("uuid")
		served := func(m *consoletest.Master) (text string) {
			content, err := m.Content(t.Context())
			consoletest.Must(t, err)
			for _, p := range content.Pillars {
				text += fmt.Sprint(value.Repr(p.Data), p.Targets)
			}
			return text
		}
		if got := served(m1) + served(m2); got != "{'word': 'hunter2'}[{db* glob}]" {
			t.Error(got)
		}
		retarget := "name: dbs, tgt: {'*': {tgt: 'web*'}}, tgt_uuid: " + target
		ana.Refused("forbidden", "tgt.save_target_group", retarget)
		ana.Refused("not_found", "pillar.get_pillar", id)
		ana.Refused("not_found", "pillar.get_diff", id+", revision: 1")
		ana.Refused("forbidden", "pillar.save_pillar", fields+"'word: hunter2'")
		c.Root.Refused("conflict", "tgt.delete_target_group", "tgt_uuid: "+target)
		c.Root.Call("tgt.save_target_group", retarget)

		c.Root.Call("pillar.save_pillar", id+", revision: 1, "+fields+"{word: hunter3}")
		c.Root.Refused("conflict", "pillar.save_pillar", id+", "+fields+"'word: hunter4'")
		for _, bad := range []string{"'hunter5: ['", "'- hunter6'"} {
			c.Root.Refused("invalid", "pillar.save_pillar", id+", revision: 2, "+fields+bad)
		}
		c.Root.Call("pillar.check", `pillar: "a: 1\nb: c: d\n"`).Expect("findings.*.line", "2")
		c.Root.Call("pillar.check", `pillar: "\uFEFFa: 2030-01-01\r\nb: 1\r\n"`).Expect("findings", "[]")
		c.Root.Call("pillar.restore_pillar", id+", from_revision: 1, revision: 2")
		if got := served(m2); got != "{'word': 'hunter2'}[{web* glob}]" {
			t.Error(got)
		}
		c.Root.Call("pillar.save_pillar_access", id+", access_payload: {ana: {read: true}}")
		ana.Call("pillar.get_pillar", id+", revision: 2").Expect("version.contents", "{word: hunter3}\n", "revision", "3")
		c.Root.Call("pillar.delete_pillar", id)
		var trail string
		consoletest.Eventually(t, "the audit log", func() bool {
			trail = c.Root.Call("audit.get_records", "").Text("")
			return strings.Contains(trail, "pillar.delete_pillar")
		})
		if strings.Contains(trail, "hunter") || served(m1) != "" {
			t.Error(trail, served(m1))
		}
	})
}
