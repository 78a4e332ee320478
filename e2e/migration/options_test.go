package migration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/doctor"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

func TestGrainsAreRefreshedByThemselves(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.AddMinion("timed", "grains_refresh_every: 0.005")
	f.AddMinion("eager", "grains_refresh_pre_exec: true")
	f.Write("timed/grains", "rack: seven")
	f.Write("eager/grains", "rack: eight")
	expect(t, said(f, "salt", "eager", "grains.get", "rack"), "eight")
	f.Await("the master to learn the grain", func() bool { return strings.Contains(said(f, "salt-run", "cache.grains", "timed"), "seven") })
}

func TestTheStartEventCarriesTheChosenGrains(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	events := must(event.Dial(event.MasterSockets(f.Options(fleettest.Master).Text("sock_dir"))))
	defer events.Close()
	f.AddMinion("web1", "{grains: {role: web, other: 1}, start_event_grains: [role, absent]}")
	expect(t, value.Repr(must(events.Next("salt/minion/web1/start")).Data.Get("grains")), "{'role': 'web'}")
}

func TestSeveralFunctionsInOrder(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.AddMinion("web1", "multifunc_ordered: true")
	expect(t, said(f, "salt", "web1", "test.echo,test.echo", "a", ",", "b"), `"web1": [ "a", "b" ]`)
}

func TestJobsTakeTurns(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.AddMinion("web1", "process_count_max: 1")
	for range 3 {
		f.Run("salt", "--async", "web1", "cmd.run", fmt.Sprintf("printf '(' >> %s; sleep 0.3; printf ')' >> %[1]s", f.Path("turns")))
	}
	var turns []byte
	f.Await("three jobs", func() bool {
		turns, _ = os.ReadFile(f.Path("turns"))
		return len(turns) == 6
	})
	expect(t, string(turns), "()()()")
}

func TestSaltCallTriesAsOftenAsMasterTries(t *testing.T) {
	f := fleettest.New(t, "")
	f.Stop()
	f.Configure("web1", "{auth_tries: 1, master_tries: 3}")
	if r := f.RunAt("web1", "", "salt-call", "test.ping"); r.Status == 0 || strings.Count(r.Stderr, "trying again") != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestSaltsOwnScheduledJobsAreLeftOut(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.Write("web1/minion.d/_schedule.conf", `schedule:
  __master_alive_salt: {function: status.master, seconds: 1}
  __mine_interval: {function: mine.update, minutes: 60}
  ours: {function: test.ping, hours: 1}`)
	f.AddMinion("web1", "")
	expect(t, said(f, "salt", "web1", "schedule.list", "show_all=True"), "ours", "!__m")
}

func TestBarredRenderers(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.Write("salt/plain.sls", "#!yaml\nfine: test.nop")
	f.Write("salt/templated.sls", "fine: test.nop")
	for id, option := range map[string]string{"black": "renderer_blacklist: [jinja]", "white": "renderer_whitelist: [yaml]"} {
		f.AddMinion(id, option)
		expect(t, said(f, "salt", id, "state.apply", "plain"), `"result": true`)
		expect(t, said(f, "salt", id, "state.apply", "templated"), "the renderer 'jinja' is", "renderer_"+id+"list", "!result")
	}
}

func TestBackupMode(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.AddMinion("web1", "backup_mode: minion")
	f.Write("motd", "before")
	said(f, "salt", "web1", "state.single", "file.managed", f.Path("motd"), "contents=after")
	if copies, _ := filepath.Glob(f.Path("web1/var/cache/salt/minion/file_backup") + f.Path("motd") + "_*"); len(copies) != 1 {
		t.Errorf("the copies are %v", copies)
	}
}

func TestPingInterval(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	events := must(event.Dial(event.MasterSockets(f.Options(fleettest.Master).Text("sock_dir"))))
	defer events.Close()
	f.AddMinion("web1", "ping_interval: 0.002")
	expect(t, must(events.Next("minion_ping")).Data.Text("id"), "web1")
}

func TestTheMinionsDoctor(t *testing.T) {
	f := fleettest.New(t, "")
	examine := func(flag string) string {
		var out strings.Builder
		status := doctor.Main(t.Context(), []string{"-c", f.Path("web1"), flag}, nil, &out, &out)
		return fmt.Sprint("status ", status, " ", oneLine(out.String()))
	}
	f.Configure("web1", "disable_modules: [cmdmod]")
	expect(t, examine("--migration"), "status 1", "'disable_modules': states do not", "ok permissions")
	f.StartMinion("web1", "").AwaitLog("has not accepted", 1)
	expect(t, examine("--migration"), "ok configuration", "ok own key")
	expect(t, examine("--connected"), "status 1", "takes jobs from no master")
	f.Run("salt-key", "-ya", "web1")
	f.AwaitPing("web1")
	expect(t, examine("--connected"), "status 0", "takes jobs from "+f.Address)
}

func TestIgnoredFilesAreNotListed(t *testing.T) {
	f := fleettest.New(t, `{file_ignore_glob: ['*.swp'], file_ignore_regex: ['/\.git($|/)']}`)
	for _, name := range []string{"kept.sls", "kept.sls.swp", "app/.git/config"} {
		f.Write("salt/"+name, "")
	}
	expect(t, said(f, "salt-run", "fileserver.file_list"), `[ "kept.sls" ]`)
}
