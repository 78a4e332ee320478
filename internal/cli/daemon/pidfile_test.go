//go:build unix

package daemon

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/host/machine"
)

func TestADaemonIsKnownWithoutProc(t *testing.T) {
	if os.Getenv("AS_DAEMON") != "" {
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is told to end
		return
	}
	twin, err := Detached([]string{"salt-minion", "-test.run=^" + t.Name() + "$"})
	if err != nil {
		t.Fatal(err)
	}
	twin.Env = append(os.Environ(), "AS_DAEMON=1")
	for program, ours := range map[*exec.Cmd]bool{twin: true, exec.Command("cat"): false} {
		input, err := program.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := program.Start(); err != nil {
			t.Fatal(err)
		}
		// The kernel may not have renamed it yet.
		settled := func() (bool, error) { return hasOurName(t.Context(), program.Process.Pid) == ours, nil }
		if done, _ := machine.Poll(t.Context(), time.Minute, 10*time.Millisecond, settled); !done {
			t.Errorf("%s: want %v", program, ours)
		}
		input.Close()
		if err := program.Wait(); err != nil || hasOurName(t.Context(), program.Process.Pid) {
			t.Errorf("%s is still taken for a daemon, or failed: %v", program, err)
		}
	}
}
