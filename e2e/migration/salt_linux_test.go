//go:build integration

package migration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

// saltBin returns the folder of real Salt's commands.
func saltBin(t *testing.T) string {
	folder := os.Getenv("SALT_BIN")
	if folder == "" {
		t.Skip("SALT_BIN does not name a folder with Salt's commands")
	}
	return folder
}

// await is slow enough for Salt on a busy machine.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

const site = "/var/lib/site/"

// A mixedFleet has machines in site, each of which runs the commands in Salt's folder or in Brine's.
type mixedFleet struct {
	*testing.T
	bins    map[string]string
	daemons map[string]*exec.Cmd
}

func (f mixedFleet) stop(machine string) {
	if daemon := f.daemons[machine]; daemon != nil {
		_, _ = daemon.Process.Signal(syscall.SIGTERM), daemon.Wait() // Salt's status is that of the signal
		_ = syscall.Kill(-daemon.Process.Pid, syscall.SIGKILL)       // as its unit would; there may be none left
	}
}

func (f mixedFleet) switchTo(machine, bin string) {
	f.Logf("%s runs %s", machine, bin)
	f.stop(machine)
	program := map[bool]string{true: "salt-master", false: "salt-minion"}[machine == "master"]
	daemon := exec.Command(filepath.Join(bin, program), "-c", site+machine)
	daemon.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := daemon.Start(); err != nil {
		f.Fatal(err)
	}
	f.bins[machine], f.daemons[machine] = bin, daemon
}

func (f mixedFleet) said(command string, words ...string) string {
	out, _ := exec.Command(filepath.Join(f.bins["master"], command), append([]string{"-c", site + "master", "--out=json"}, words...)...).Output()
	return oneLine(string(out))
}

func (f mixedFleet) awaitAnswers() {
	await(f.T, "both minions", func() bool { return strings.Count(f.said("salt", "-t", "10", "*", "test.ping"), ": true") == 2 })
}

// expectWhole checks that every minion answers, and that each finds both in the mine under these names.
func (f mixedFleet) expectWhole(names ...string) {
	f.Helper()
	f.awaitAnswers()
	got := f.said("salt", "-t", "60", "*", "mine.get", "*", strings.Join(names, ","))
	for _, id := range []string{"web1", "web2"} {
		if strings.Count(got, fmt.Sprintf("%q: %[1]q", id)) != 2*len(names) {
			f.Fatalf("the mine lacks some of %s's %v: %s", id, names, got)
		}
	}
}

func TestAFleetMovesOneMachineAtATimeAndBack(t *testing.T) {
	salt := saltBin(t)
	if !hosttest.Sandboxed(t, "-test.timeout=30m") {
		return
	}
	const brine = "/usr/lib/brine-test"
	hosttest.Shell(t, `useradd --system salt; echo "127.0.0.1 $(hostname)" >> /etc/hosts
		mkdir -p `+brine+` `+site+`{master,web1,web2}; cp `+must(os.Executable())+` `+brine+`/salt
		for name in master minion run; do ln `+brine+`/salt `+brine+`/salt-$name; done
		cd `+site+`
		mkdir -p master/var/log/salt; chown salt master/var/log/salt # as Salt's package does
		echo "{root_dir: $PWD/master, user: salt, interface: 127.0.0.1, auto_accept: true, worker_threads: 2}" > master/master
		for id in web1 web2; do
			echo "{id: $id, root_dir: $PWD/$id, master: 127.0.0.1, master_alive_interval: 30, random_reauth_delay: 1, recon_max: 1000,
				acceptance_wait_time: 1, enable_fqdns_grains: false, mine_functions: {timed: [{mine_function: grains.get}, id]}}" > $id/minion
		done`)
	defer func() {
		if t.Failed() {
			t.Log(hosttest.Shell(t, "tail -n 30 "+site+"*/var/log/salt/*"))
		}
	}()
	f := mixedFleet{t, map[string]string{}, map[string]*exec.Cmd{}}
	for _, machine := range []string{"master", "web1", "web2"} {
		f.switchTo(machine, salt)
	}
	f.awaitAnswers()
	send := func(name string) {
		f.said("salt", "-t", "60", "*", "mine.send", name, "mine_function=grains.get", "id")
	} // no minion sends this again
	f.said("salt", "-t", "60", "*", "mine.update")
	send("under_salt")
	f.expectWhole("timed", "under_salt")

	f.switchTo("web1", brine)
	f.expectWhole("timed", "under_salt")
	f.switchTo("master", brine)
	f.expectWhole("timed", "under_salt")
	expect(t, hosttest.Shell(t, fmt.Sprint("ps -o user= -p ", f.daemons["master"].Process.Pid)), "salt")
	await(t, "Salt's history", func() bool {
		return strings.Count(f.said("salt-run", "jobs.last_run", "function=mine.send"), `"return": true`) == 2
	})
	expect(t, f.said("salt-run", "cache.grains", "web2"), `"saltversion"`)
	f.switchTo("web2", brine)
	f.expectWhole("timed", "under_salt")
	send("under_brine")

	f.switchTo("web2", salt)
	f.expectWhole("timed", "under_salt", "under_brine")
	f.stop("master")
	expect(t, hosttest.Shell(t, "exec -a brine "+brine+"/salt store -c "+site+"master export"), "Wrote 2 minions")
	f.switchTo("master", salt)
	f.expectWhole("timed", "under_salt", "under_brine")
	expect(t, f.said("salt-run", "jobs.last_run", "function=mine.send"), "under_brine", `"return": true`)
	f.switchTo("web1", salt)
	f.expectWhole("timed", "under_salt", "under_brine")
}

func TestTheShippedStateSwitchesAMinionOrPutsSaltBack(t *testing.T) {
	salt := saltBin(t)
	if !hosttest.Inside() {
		t.Setenv("EXAMPLE", must(filepath.Abs("../../examples/switch-minion/salt")))
	}
	if !hosttest.UnderSystemd(t) {
		return
	}
	hosttest.Shell(t, `echo "127.0.0.1 $(hostname)" >> /etc/hosts`)
	f := fleettest.New(t, autoAccept)
	f.Configure("web1", "{enable_fqdns_grains: false, random_reauth_delay: 1}")
	install := func(unit, command string) {
		text := "[Service]\nExecStart=" + command + " -c " + f.Path("web1") + "\nKillMode=process\nStandardOutput=null\n[Install]\nWantedBy=multi-user.target\n"
		f.Check(os.WriteFile("/lib/systemd/system/"+unit+".service", []byte(text), 0o644))
		hosttest.Shell(t, "systemctl daemon-reload")
	}
	install("salt-minion", salt+"/salt-minion")
	hosttest.Shell(t, `cp -r "$EXAMPLE" `+f.Path("salt")+"; cp "+must(os.Executable())+" /usr/bin/brine-minion; ln -sf "+salt+`/salt-call /usr/bin/
		systemctl enable --now salt-minion`)
	apply := func(sls string, patience int, outcome, units string) {
		t.Helper()
		await(t, "the minion", func() bool { return f.Run("salt", "web1", "test.ping").Status == 0 })
		hosttest.Shell(t, ": > /var/log/switch-minion.log")
		jid := strings.Fields(f.Run("salt", "--async", "web1", "state.apply", sls, fmt.Sprintf("pillar={to_brine: {patience: %d}}", patience)).Stdout)
		var result string
		await(t, "the state's return", func() bool {
			result = said(f, "salt-run", "jobs.lookup_jid", jid[len(jid)-1])
			return strings.Contains(result, "web1")
		})
		if expect(t, result, `"result": true`, `!"result": false`); t.Failed() {
			t.FailNow()
		}
		await(t, "the switch", func() bool { return exec.Command("systemctl", "is-active", "switch-minion").Run() != nil })
		expect(t, hosttest.Shell(t, "cat /var/log/switch-minion.log"), outcome)
		expect(t, oneLine(hosttest.Shell(t, "for verb in active enabled; do systemctl is-$verb salt-minion brine-minion || true; done")), units)
		await(t, "the minion afterwards", func() bool { return f.Run("salt", "web1", "test.ping").Status == 0 })
	}
	install("brine-minion", "/bin/sh -c 'exec sleep 1000'")
	apply("to_brine", 10, "salt-minion is back", "active inactive enabled disabled")
	install("brine-minion", "/usr/bin/brine-minion minion")
	apply("to_brine", 120, "brine-minion has taken over", "active disabled enabled")
	apply("to_brine.back", 120, "salt-minion has taken over", "active inactive enabled disabled")
}
