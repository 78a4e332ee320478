package commands

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestASlipIsToldItsCure(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.AddMinion("web1", "")
	f.Write("salt/web.sls", "web: test.nop")
	f.Write(fleettest.Master+"/etc/salt/pki/master/minions_pre/db1", "")
	for _, c := range []struct {
		line   string
		status int
		says   string
	}{
		{"salt wbe1 test.ping", 2, "did you mean 'web1'?"},
		{"salt db* test.ping", 2, "waits to be accepted"},
		{"salt web1,db1 test.ping", 2, "needs -L"},
		{"salt os:Debian test.ping", 2, "needs -G"},
		{"salt G@os:Debian test.ping", 2, "needs -C"},
		{"salt -G os=Debian test.ping", 2, "write it as os:Debian"},
		{"salt test.ping *", 2, "give the target first"},
		{"salt web1 cmd.run ls -l", 64, "quote a command together with its options"},
		{"salt web1 test.ping --retr 2", 64, "did you mean --retries, or --retry-wait?"},
		{"salt web1 state.apply web db", 1, "join several SLS names with commas"},
		{"salt web1 state.apply /srv/salt/web.sls", 1, "not a path"},
		{"salt-key -D master", 64, "unexpected argument"},
		{"salt-key -f nobody", 0, "No key matches 'nobody'"},
		{"salt-run jobs.lookup_jid 123", 0, "no such job"},
		{"salt-run fileserver.update remotes=nothing", 0, "neither the name nor the URL"},
	} {
		words := strings.Fields(c.line)
		expect(t, f.Run(words[0], words[1:]...), c.status, c.says)
	}
}

func TestTheMastersFingerprintAsSaltsManualAsksForIt(t *testing.T) {
	expect(t, fleettest.New(t, "").Run("salt-key", "-F", "master"), 0, "master.pub:")
}

// interrupter is an operator who presses Ctrl-C at a question, and then Enter.
type interrupter func()

func (interrupt interrupter) Read(p []byte) (int, error) {
	interrupt()
	return copy(p, "\n"), nil
}

func TestAnInterruptedQuestionAcceptsNoKey(t *testing.T) {
	f := fleettest.New(t, "")
	f.StartMinion("web1", "")
	pending := f.Path(fleettest.Master + "/etc/salt/pki/master/minions_pre/web1")
	waits := func() bool {
		_, err := os.Stat(pending)
		return err == nil
	}
	f.Await("the key", waits)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	status := brine.Main(ctx, []string{"salt-key", "-c", f.Path(fleettest.Master), "-A"}, interrupter(interrupt), io.Discard, io.Discard)
	if status != 1 || !waits() {
		t.Errorf("the status is %d, and the key still waits: %v", status, waits())
	}
}
