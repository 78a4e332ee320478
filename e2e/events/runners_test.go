package events

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheHistoryIsSearchedAndNamesSilentMinions(t *testing.T) {
	f := newFleet(t, "job_cache_store_endtime: true")
	f.AddMinion("here", "")
	f.AddMinion("away", "")
	f.Daemon("away").Stop()
	f.Await("its absence", func() bool { return run(f, "manage.present") == `["here"]` })
	jid := regexp.MustCompile(`\d{20}`).FindString(f.Run("salt", "-v", "*", "test.echo", "hello").Stdout)
	has(t, run(f, "jobs.lookup_jid", jid, "missing=True"), `{"here": "hello", "away": "Minion did not return"}`)
	has(t, run(f, "jobs.last_run", "function=test.e*"), `"Outcomes": {"away": {"outcome": "not connected", "last_seen"`, `"EndTime"`)
	has(t, run(f, "jobs.exit_success", jid), `{"away": false, "here": true}`)
	has(t, run(f, "jobs.list_jobs", "start_time=1h", "search_target=?"), jid)
	has(t, run(f, "jobs.list_jobs", "end_time=2020, Jan 31 09:00"), "{}")
	has(t, run(f, "jobs.list_jobs_filter", "1"), "runner.jobs.list_jobs", "!"+jid)
	has(t, run(f, "manage.status"), `{"up": ["here"], "down": ["away"]}`)
	has(t, run(f, "manage.versions"), `"Minion offline": {"away": false}`, `"Up to date": {"here"`)
	has(t, run(f, "survey.diff", "*", "test.echo", "x"), "-False\n+x")
}

func TestMistakesFail(t *testing.T) {
	f := newFleet(t, "")
	for words, want := range map[string]string{
		"manage.stauts": "did you mean 'manage.status'", "queue.list_queues": "Salt has this function", "manage": "is a module",
		"jobs.lookup_jid": "jid", "jobs.list_jobs start_time=soon": "must be a time", "fileserver.update test=True": "has no dry run",
	} {
		if got := f.Run("salt-run", strings.Fields(words)...); got.Status != 1 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: status %d, and %s", words, got.Status, got.Stderr)
		}
	}
}

func TestTheWheel(t *testing.T) {
	f := newFleet(t, "")
	wheel := func(words ...string) string {
		return run(f, append([]string{"salt.cmd", "saltutil.wheel"}, words...)...)
	}
	has(t, wheel("key.gen_accept", "seeded"), "PRIVATE KEY")
	has(t, wheel("key.gen_accept", "seeded"), `"return": {}`)
	has(t, wheel("key.gen_accept", "../escape"), "!PRIVATE KEY")
	has(t, run(f, "event.replay", "1h"), "wheel.key.gen_accept", "!PRIVATE KEY")
	has(t, wheel("key.reject", "seeded", "include_accepted=True"), `"return": {"minions_rejected": ["seeded"]}`)
	has(t, wheel("key.accept_dict", "{minions_rejected: [seeded]}", "include_rejected=True"), `"return": {"minions": ["seeded"]}`)
	has(t, wheel("key.finger", "*"), `"seeded": "`, `"master.pub": "`)
	has(t, wheel("key.delete", "see*"), `"return": {}`)
	has(t, wheel("file_roots.write", "text", "web/init.sls"), "Wrote data")
	f.Check(os.Chmod(f.Path("salt/web/init.sls"), 0o660))
	has(t, wheel("file_roots.write", "text", "web/init.sls"), "Wrote data")
	if info, err := os.Stat(f.Path("salt/web/init.sls")); err != nil || info.Mode().Perm() != 0o660 {
		t.Errorf("the file's mode was not kept: %v, %v", info, err)
	}
	has(t, wheel("file_roots.read", "web/init.sls"), `init.sls": "text"`)
	f.Check(os.Symlink(f.Path("master"), f.Path("salt/out")))
	for _, path := range []string{"../master/master", "out/master"} {
		has(t, wheel("file_roots.read", path), `"return": []`)
		has(t, wheel("file_roots.write", "text", path), "!Wrote data")
	}
	has(t, wheel("config.update_config", "../../escape", "{a: 1}"), "not a path inside")
}
