package commands

import (
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

// expect checks a command's exit status, and that each of the texts is in what it printed.
func expect(t *testing.T, got fleettest.Result, status int, texts ...string) {
	t.Helper()
	if got.Status != status {
		t.Errorf("the status is %d, not %d: %+v", got.Status, status, got)
	}
	for _, text := range texts {
		if !strings.Contains(got.Stdout+got.Stderr, text) {
			t.Errorf("%q is not in %+v", text, got)
		}
	}
}

func TestSalt(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.AddMinion("web1", "")
	f.AddMinion("web2", "")
	f.AddMinion("gone", "").Stop()
	f.Daemon(fleettest.Master).AwaitLog("A minion has gone", 1)
	salt := func(line string) fleettest.Result { return f.Run("salt", strings.Fields(line)...) }

	for _, mode := range []string{"", "--static", "-b 1", "-b 50% --static", "--subset 1", "--out summary", "--retries 1 --retry-wait 0.01", "--batch-safe-limit 2"} {
		t.Run("exit statuses with "+mode, func(t *testing.T) {
			expect(t, salt(mode+" web* test.ping"), 0, "True")
			expect(t, salt(mode+" web* test.exception boom"), 1, "boom", "non-zero exit code")
			expect(t, salt(mode+" gone test.ping"), 1, "gone", "Minion did not return. [Not connected]")
			expect(t, salt(mode+" nobody test.ping"), 2, "No minions matched the target")
		})
	}
	for _, faulty := range []string{"-b 0", "-b x", "--subset 0", "--async -b 1", "--async --subset 1", "--retries -1", "--batch-wait x"} {
		expect(t, salt(faulty+" * test.ping"), 64)
	}
	expect(t, salt("--hide-timeout * test.ping"), 0)
	expect(t, salt("-H"), 0, "- gone\n- web1\n- web2\n")
	expect(t, salt("--batch-size 1 --failhard web* test.exception"), 1, "Executing run on ['web1']", "not sent to: web2")
	expect(t, salt("-b 1 --out json --out-indent -1 web1 test.ping"), 0, `{"retcode": 0, "jid": "2`, `"web1": true}`)
	expect(t, salt("--summary -v * test.ping"), 1, "Last seen", "targeted: 3", "did not return: 1", "Minions not connected: gone")
	expect(t, salt("--module-executors [direct_call] web1 test.ping"), 0)
	expect(t, salt("--module-executors sudo web1 test.ping"), 1, "does not support module_executors")

	f.Write("salt/site.sls", "same: test.nop\nnew: test.succeed_with_changes\n")
	expect(t, salt("--out summary * state.apply site"), 1,
		"2 minions: web1, web2\n    Changed: new (test.succeed_with_changes)\n    Unchanged: 1\n1 minion failed: gone\n    Minion did not return. [Not connected]\n")

	// The master still holds the grain, which the daemon has dropped.
	expect(t, salt("web* grains.setval role cache"), 0)
	expect(t, salt("web2 grains.setval role other refresh_pillar=False"), 0)
	expect(t, salt("-v -G role:cache --hide-timeout test.ping"), 0, "web2 was expected to match the target, and did not")
}

func TestBlackout(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.Write("pillar/top.sls", "base: {'*': [brake]}")
	f.Write("pillar/brake.sls", "{minion_blackout: true, minion_blackout_whitelist: [test.ping]}")
	f.AddMinion("web1", "")
	expect(t, f.Run("salt", "web1", "test.echo", "hi"), 1, "minion_blackout")
	f.Write("pillar/brake.sls", "{minion_blackout: false}")
	expect(t, f.Run("salt", "web1", "saltutil.refresh_pillar"), 0)
	expect(t, f.Run("salt", "web1", "test.echo", "hi"), 0, "hi")
}
