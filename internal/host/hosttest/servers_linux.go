//go:build integration

package hosttest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Shell runs a script in a Sandboxed test, and returns what it printed. The servers that it leaves running end with the sandbox.
// "await COMMAND" repeats a command until it succeeds.
func Shell(t *testing.T, script string) string {
	t.Helper()
	if os.Getenv(insideVariable) == "" {
		t.Fatal("the test is not in a sandbox")
	}
	const prelude = `ip link set lo up
await() { for try in $(seq 900); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done; "$@"; }
`
	out, err := exec.Command("bash", "-ec", prelude+script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}
