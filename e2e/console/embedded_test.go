package console

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/value"
)

type args = fleettest.Args

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// gated is a command that notes that it has begun, and waits for the file go in the fleet's folder.
func gated(f *fleettest.Fleet) string {
	return fmt.Sprintf("cd %q; echo once >>began; for i in $(seq 2400); do [ -e go -o ! -e began ] && break; sleep .05; done; echo finished", f.Dir)
}

func timesBegun(f *fleettest.Fleet) int {
	noted, _ := os.ReadFile(f.Path("began"))
	return strings.Count(string(noted), "once")
}

// column joins some fields of each row.
func column(rows []*value.Dict, names ...string) string {
	var lines []string
	for _, row := range rows {
		var fields []string
		for _, name := range names {
			fields = append(fields, value.Str(row.Get(name)))
		}
		lines = append(lines, strings.Join(fields, " "))
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func awaitMinions(f *fleettest.Fleet, c *fleettest.Console, want string) {
	f.Await("the minions "+want, func() bool {
		return column(c.List("minions.get_minions", nil), "minion_id", "key_state", "presence") == want
	})
}

func TestAnEmbeddedConsole(t *testing.T) {
	f, c := fleettest.NewWithConsole(t, "pillar_secrets: [password]")
	f.Write("pillar/top.sls", "base: {'*': [site]}")
	f.Write("pillar/site.sls", "password: correct-horse")
	f.StartMinion("web1", "grains: {role: web}")
	f.StartMinion("db1", "")
	awaitMinions(f, c, "db1 pending unknown, web1 pending unknown")
	c.Call("minions.set_minion_key_state", args{"state": "accept", "minions": [][]string{{fleettest.ConsoleMaster, "web1"}, {fleettest.ConsoleMaster, "db1"}}})
	if keys := column(c.List("minions.get_minions", nil), "key_state"); keys != "accepted, accepted" {
		t.Errorf("when the call had ended, the keys were: %s", keys)
	}
	f.AwaitPing("web1")
	f.AwaitPing("db1")
	awaitMinions(f, c, "db1 accepted present, web1 accepted present")
	f.Await("grains", func() bool {
		return column(c.List("minions.get_minions", args{"grains": []string{"role:web"}}), "minion_id") == "web1"
	})

	t.Run("a state run is watched", func(t *testing.T) {
		f.Write("salt/slow.sls", fmt.Sprintf("first: test.nop\nwait: {cmd.run: [name: %q]}", gated(f)))
		jid := c.Start("web1", "state.apply", "slow")
		f.Await("progress", func() bool {
			rows := c.List("ret.get_returns", args{"jid": jid})
			return len(rows) == 1 && rows[0].Dict("progress").Text("state") == "wait"
		})
		f.Write("go", "")
		if result := c.Finish(jid)["web1"]; result.Text("outcome") != "changed" {
			t.Errorf("the result is %s", value.Repr(result))
		}
	})

	t.Run("secrets are masked as in the history", func(t *testing.T) {
		results := value.Repr(c.Finish(c.Start("web1", "pillar.get", "password"))["web1"])
		jid := value.Str(c.Call("cmd.route_cmd", args{"cmd": "runner", "fun": "pillar.show_pillar", "arg": args{"arg": []string{"web1"}}}))
		results += value.Repr(c.Finish(jid)[""])
		if all := results + value.Repr(c.Call("events.get_events", nil)); strings.Contains(all, "correct-horse") || strings.Count(results, "'succeeded'") != 2 {
			t.Errorf("the console has: %s", all)
		}
	})

	t.Run("jobs from elsewhere appear", func(*testing.T) {
		f.Run("salt", "db1", "test.echo", "from the shell")
		f.Await("the job", func() bool {
			return strings.Contains(column(c.List("ret.get_returns", args{"minion_id": "db1", "full": true}), "return"), "from the shell")
		})
	})

	t.Run("a minion that is away has an outcome", func(t *testing.T) {
		f.Daemon("db1").Stop()
		awaitMinions(f, c, "db1 accepted absent, web1 accepted present")
		if results := c.Finish(c.Start("*", "test.ping")); results["db1"].Text("outcome") != "not_connected" || results["web1"].Get("return") != true {
			t.Errorf("the results are %s", value.Repr(value.From(results)))
		}
		f.Run("salt-key", "-y", "-d", "db1")
		awaitMinions(f, c, "web1 accepted present")
	})

	t.Run("the host's owner gets a new login", func(t *testing.T) {
		if masters := column(f.LogIn(c.URL, f.ConsoleLogin(fleettest.Master)).List("master.get_masters", nil), "master_id", "connected"); masters != "main True" {
			t.Errorf("the masters are: %s", masters)
		}
	})
}

func TestAMasterRefusesAConsoleThatWouldMislead(t *testing.T) {
	f := fleettest.New(t, "")
	f.Stop()
	for config, want := range map[string]string{
		"console: {listen: '127.0.0.1:0'}\nkeep_events: false":         "must keep keep_events on",
		"console: {url: 'http://127.0.0.1:1'}\njob_cache: false":       "must keep job_cache on",
		"console: {url: 'http://192.0.2.1'}":                           "must begin with https://",
		"console: {url: 'https://127.0.0.1:1', fingerprint: abc}":      "must be a certificate's SHA-256",
		"console: {url: 'https://127.0.0.1:1', listen: '127.0.0.1:0'}": "one of listen and url",
		"console: true": "one of listen and url",
		"console: {listen: '127.0.0.1:0', keep_day: 3}":                   "did you mean 'keep_days'?",
		"console: {listen: '127.0.0.1:0', tls_cert: /no, tls_key: /none}": "tls_cert and tls_key",
	} {
		f.Write("master/master.d/test.conf", config)
		if r := f.Run("salt-master"); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%s: status %d, %s", config, r.Status, r.Stderr)
		}
	}
}

func TestTheCommandsSayWhatIsAmiss(t *testing.T) {
	f := fleettest.New(t, "console: {url: 'http://127.0.0.1:1'}")
	if r := f.Run("connector"); r.Status == 0 || !strings.Contains(r.Stderr, "dials its console itself") {
		t.Errorf("a connector beside Brine's master: %+v", r)
	}
	for config, want := range map[string]string{
		"":                      "does not set the option postgres",
		"file_roots: {}":        "has no option 'file_roots'",
		"postgres: x\nredis: y": "redis must be a URL",
	} {
		f.Write("central/console", fmt.Sprintf("root_dir: %q\n%s", f.Path("central"), config))
		if r := f.RunAt("central", "", "console"); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%q: %+v", config, r)
		}
	}
}
