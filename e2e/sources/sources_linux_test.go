//go:build integration

package sources

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// TestMain runs the tests in namespaces of their own, so that the servers' ports and processes vanish with them.
func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	if os.Getenv("BRINE_TEST_ISOLATED") != "" {
		os.Exit(m.Run())
	}
	const prepare = `ip link set lo up && mount -t tmpfs tmpfs /run && mkdir /run/sshd /run/home && "$@"`
	again := exec.Command("unshare", append([]string{"-n", "-m", "-p", "-f", "--kill-child", "--mount-proc", "sh", "-c", prepare, "sh"}, os.Args...)...)
	again.Env = []string{"BRINE_TEST_ISOLATED=1", "HOME=/run/home", "PATH=" + os.Getenv("PATH")}
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	if err := again.Run(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

const autoAccept = "auto_accept: true\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// serve starts a server and waits for its port. It stops when the test ends, or sooner by the function returned.
func serve(t *testing.T, f *fleettest.Fleet, port, line string) (stop func()) {
	server := exec.Command("sh", "-c", "exec "+line)
	server.Dir = f.Dir
	f.Check(server.Start())
	stop = func() { _, _ = server.Process.Kill(), server.Wait() }
	t.Cleanup(stop)
	f.Await(line, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return stop
}

func restart(f *fleettest.Fleet, config string) {
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(autoAccept + config)
}

// call runs salt-call, and gives the result as Python writes it, or all that was printed for a failure.
func call(f *fleettest.Fleet, id string, words ...string) string {
	result := f.RunAt(id, "", "salt-call", append([]string{"--out=json"}, words...)...)
	printed, _ := json.Load(result.Stdout, nil)
	if returned, ok := printed.(*value.Dict); ok && result.Status == 0 {
		return value.Str(returned.Get("local"))
	}
	return "failed: " + result.Stdout + result.Stderr
}

func is(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func has(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in %s", part, got)
		}
	}
}

func lacks(t *testing.T, got, part string) {
	t.Helper()
	if strings.Contains(got, part) {
		t.Errorf("%q is in %s", part, got)
	}
}
