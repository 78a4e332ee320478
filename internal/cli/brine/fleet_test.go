package brine_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

const autoAccept = "auto_accept: true\n"

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	m.Run()
}

// expect runs salt, and compares its returns as one line of JSON.
func expect(t *testing.T, f *fleettest.Fleet, status int, want string, words ...string) {
	t.Helper()
	got := f.Run("salt", append([]string{"--static", "--out=json", "--out-indent=-1"}, words...)...)
	if got.Status != status || strings.TrimSpace(got.Stdout) != want {
		t.Errorf("salt %q\n got %d %s%s\nwant %d %s", words, got.Status, got.Stdout, got.Stderr, status, want)
	}
}

func says(t *testing.T, got fleettest.Result, status int, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if got.Status != status || !strings.Contains(got.Stdout+got.Stderr, phrase) {
			t.Errorf("got %+v, want %d and %q", got, status, phrase)
		}
	}
}

func TestAStateRunInEachVersionOfTheProtocol(t *testing.T) {
	for _, version := range []string{"2", "3"} {
		t.Run(version, func(t *testing.T) {
			f := fleettest.New(t, autoAccept+"state_top: main.sls\nminimum_auth_version: "+version)
			f.Write("pillar/main.sls", "base: {'*': [greeting]}")
			f.Write("pillar/greeting.sls", "greeting: hello {{ grains.id }}")
			f.Write("salt/main.sls", "base: {'*': [motd]}")
			f.Write("salt/motd.sls", "{{ opts.root_dir }}/motd: {file.managed: [source: salt://motd.j2, template: jinja]}")
			f.Write("salt/motd.j2", "{{ pillar.greeting }}\n")
			f.AddMinion("web", "auth_version: "+version)
			says(t, f.Run("salt", "web", "state.apply"), 0, "Succeeded: 1 (changed=1)")
			if got, err := os.ReadFile(f.Path("web/motd")); string(got) != "hello web\n" {
				t.Errorf("the file has %q, %v", got, err)
			}
			says(t, f.RunAt("web", "", "salt-call", "state.apply"), 0, "Succeeded: 1\n")
			says(t, f.Run("salt", "web", "state.apply", "missing"), 1, "missing", "non-zero exit code")
		})
	}
}

func TestTargetsAndExitStatuses(t *testing.T) {
	f := fleettest.New(t, autoAccept+"nodegroups: {front: 'I@tier:front'}")
	f.Write("pillar/top.sls", "base: {'web*': [web]}")
	f.Write("pillar/web.sls", "tier: front")
	f.AddMinion("web", "grains: {port: 'any:80'}")
	f.AddMinion("db", "")
	for _, target := range [][]string{
		{"w*"}, {"-L", "web"}, {"-E", "w.b"}, {"-G", "port|any:*", "--delimiter=|"}, {"-P", "id:w"},
		{"-I", "tier:fr*"}, {"-J", "tier:f.+t"}, {"-N", "front"}, {"-C", "N@front and not L@db"},
	} {
		expect(t, f, 0, `{"web": true}`, append(target, "test.ping")...)
		expect(t, f, 0, `["web"]`, append(target, "--preview-target")...)
	}
	expect(t, f, 0, `{"db": false, "web": false}`, "*", "test.false")
	expect(t, f, 0, `{"db": {"test.echo": "a,b", "grains.get": "db"}}`, "db", "test.echo,grains.get", "a,b", ",", "id")
	says(t, f.Run("salt", "db", "test.ping,test.absent", ","), 1, "True", "'test.absent' is not available")
	says(t, f.Run("salt", "db", "test.echo"), 1, "ERROR executing 'test.echo'", "text")
	says(t, f.Run("salt", "db", "cmd.run", "exit 3", "--summary"), 1, "# of minions with errors: 1")
	says(t, f.Run("salt", "-L", "db, ghost", "test.ping"), 1, "True", "ghost:\n    Minion did not return")
	says(t, f.Run("salt", "-G", "os:none", "test.ping"), 2, "No minions matched the target")
	says(t, f.Run("salt", "-E", "[web", "test.ping"), 2, "No minions matched the target", "[web")
	says(t, f.Run("salt", "-N", "back", "test.ping"), 2, "No minions matched the target", "back")
	says(t, f.Run("salt", "db", "test.retcode", "3"), 1, "True", "non-zero exit code")
	says(t, f.Run("salt", "db", "test.ping", "--return=absent"), 0, "True")
	if logged, _ := os.ReadFile(f.Options("db").Text("log_file")); !strings.Contains(string(logged), "The returner absent") {
		t.Errorf("the minion did not look for the returner:\n%s", logged)
	}
	says(t, f.Run("salt", "-d", "db", "test.ping"), 0, "test.ping:\n")
	says(t, f.Run("salt", "-b", "2", "*", "test.ping"), 0, "Executing run on ['db', 'web']")
	says(t, f.Run("salt", "-G", "-I", "a:b", "test.ping"), 64, "another flag")
	says(t, f.Run("salt", "*"), 64, "a target and a function")
	says(t, f.RunAt(fleettest.Master, "test.echo\nfrom stdin\n", "salt", "--args-stdin", "db"), 0, "from stdin")
	says(t, f.Run("salt-master"), 1, "another daemon is running")
	expect(t, f, 0, `{"db": true}`, "db", "test.ping")
	f.Daemon(fleettest.Master).Stop()
	says(t, f.Run("salt", "*", "test.ping"), 1, "is salt-master running")
}

func TestTheDaemonLearnsOfNewData(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.Write("pillar/top.sls", "base: {'*': [paint]}")
	f.Write("pillar/paint.sls", "colour: red")
	f.AddMinion("web", "")
	f.Write("pillar/paint.sls", "colour: blue")
	expect(t, f, 0, `{"web": "red"}`, "web", "pillar.get", "colour")
	expect(t, f, 0, `{"web": true}`, "web", "saltutil.refresh_pillar")
	expect(t, f, 0, `{"web": "blue"}`, "-I", "colour:blue", "pillar.get", "colour")

	f.Write("web/grains", "rack: 7")
	expect(t, f, 0, `{"web": true}`, "web", "saltutil.refresh_grains")
	expect(t, f, 0, `{"web": 7}`, "-G", "rack:7", "grains.get", "rack")

	f.Write("pillar/paint.sls", "{minion_blackout: true, minion_blackout_whitelist: [test.ping]}")
	says(t, f.RunAt("web", "", "salt-call", "saltutil.refresh_pillar"), 0, "True")
	says(t, f.Run("salt", "web", "cmd.run", "true"), 1, "minion_blackout")
	expect(t, f, 0, `{"web": true}`, "web", "test.ping")
}

// hold starts a job that runs until the file "go" exists, and returns its id.
func hold(t *testing.T, f *fleettest.Fleet) string {
	t.Helper()
	f.Write("held", "")
	f.Check(os.Remove(f.Path("held")))
	script := "touch held; until [ -e go ] || [ ! -e held ]; do sleep 0.05; done"
	got := f.Run("salt", "--async", "web", "cmd.run", script, "cwd="+f.Dir)
	f.Await("the job to start", func() bool { _, err := os.Stat(f.Path("held")); return err == nil })
	return regexp.MustCompile(`\d{20}`).FindString(got.Stdout)
}

func TestAJobOutlivesBothDaemons(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.AddMinion("web", "")
	jid := hold(t, f)
	if status := f.Daemon("web").Stop(); status != 0 {
		t.Errorf("the minion ended with %d", status)
	}
	f.AddMinion("web", "")
	says(t, f.Run("salt", "web", "saltutil.find_job", jid), 0, "cmd.run", "pid:")
	f.Daemon(fleettest.Master).Stop()
	f.Write("go", "")
	f.StartMaster("")
	f.Daemon(fleettest.Master).AwaitLog("jid="+jid, 1)
	f.AwaitPing("web")
	f.Await("the job to end", func() bool { return !strings.Contains(f.Run("salt", "web", "saltutil.running").Stdout, jid) })
	expect(t, f, 0, `{"web": {}}`, "web", "saltutil.find_job", jid)
}

func TestAKilledJobStillReturns(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.AddMinion("web", "")
	jid := hold(t, f)
	says(t, f.Run("salt", "web", "saltutil.is_running", "cmd.*"), 0, jid)
	says(t, f.Run("salt", "web", "saltutil.kill_job", jid), 0, "Signal 9 sent to job "+jid)
	f.Daemon(fleettest.Master).AwaitLog("id=web jid="+jid, 1)
	expect(t, f, 0, `{"web": []}`, "web", "saltutil.running")
	expect(t, f, 0, `{"web": ""}`, "web", "saltutil.kill_job", jid)
}

func TestSaltWaitsForALongJobAndNotForASilentMinion(t *testing.T) {
	f := fleettest.New(t, autoAccept+"timeout: 0.05\ngather_job_timeout: 2")
	f.AddMinion("web", "")
	f.AddMinion("down", "").Stop()
	says(t, f.Run("salt", "*", "cmd.run", "sleep 2.5; echo finished"), 1, "finished", "down:\n    Minion did not return")
	expect(t, f, 0, "", "down", "test.ping", "--hide-timeout")
}

func TestAResultThatIsTooLargeIsExplained(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.AddMinion("web", "max_message_size: 100000")
	says(t, f.Run("salt", "web", "cmd.run", "yes | head -c 200000"), 1, "the job ran", "max_message_size")
}

func TestTheLifeOfAKey(t *testing.T) {
	f := fleettest.New(t, "")
	web, db := f.StartMinion("web", ""), f.StartMinion("db", "")
	web.AwaitLog("salt-key -a web", 1)
	db.AwaitLog("salt-key -a db", 1)
	says(t, f.Run("salt", "web", "test.ping"), 2, "No minions matched")
	finger := f.RunAt("web", "", "salt-call", "--local", "key.finger", "--out=newline_values_only").Stdout
	says(t, f.Run("salt-key", "-f", "web"), 0, "Unaccepted Keys:\nweb:  "+finger)
	says(t, f.Run("salt-key", "-a", "web"), 1, "no answer")
	says(t, f.RunAt(fleettest.Master, "n\n", "salt-key", "-A"), 0, "Proceed?")
	says(t, f.RunAt(fleettest.Master, "\n", "salt-key", "-D"), 0, "Proceed?")
	says(t, f.Run("salt-key", "-y", "-D", "web"), 64, "unexpected argument")
	says(t, f.Run("salt-key", "-l", "pre"), 0, "Unaccepted Keys:\ndb\nweb\n")
	says(t, f.RunAt(fleettest.Master, "\n", "salt-key", "-a", "w*,db"), 0, "web accepted", "db accepted")
	f.AwaitPing("web")
	f.AwaitPing("db")
	says(t, f.Run("salt-key", "-F"), 0, "master.pub:  "+f.RunAt("web", "", "salt-call", "--local", "key.finger_master", "--out=newline_values_only").Stdout)

	// The next job is under a new shared key, which one minion can get and the other cannot.
	says(t, f.Run("salt-key", "-y", "-r", "db", "--include-all"), 0, "db rejected")
	expect(t, f, 0, `{"web": true}`, "*", "test.ping")
	if status := db.Wait(); status != 77 || strings.Count(db.Log(), "Taking a job") != 1 {
		t.Errorf("the rejected minion ended with %d:\n%s", status, db.Log())
	}
	says(t, f.Run("salt-key", "-y", "-a", "ghost"), 0, "'ghost' does not match any unaccepted keys.")
	says(t, f.Run("salt-key", "--gen-keys=new", "--gen-keys-dir="+f.Dir), 0, "")
	says(t, f.Run("salt-key", "--gen-keys=new", "--gen-keys-dir="+f.Dir), 1, "already exists")
}
