//go:build integration

package cloud

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	// The program is built at run time; this import tells `go test` when its cached result is stale.
	_ "github.com/brine-project/brine/internal/cli/cloud"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

const (
	binVariable = "BRINE_TEST_CLOUD_BIN"
	credential  = "dummy-credential-0123456789"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	if os.Getenv(binVariable) != "" { // in a sandbox
		os.Exit(m.Run())
	}
	bin, _ := os.MkdirTemp("", "brine-cloud-")
	os.Setenv(binVariable, bin)
	const install = `go build -ldflags=-w -o "$0/" ../../cmd/brine ../../cmd/brine-minion ../../cmd/brine-cloud && "$0/brine" symlink "$0"`
	status := 1
	if output, err := exec.Command("sh", "-c", install, bin).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%v\n%s", err, output)
	} else {
		status = m.Run()
	}
	os.RemoveAll(bin)
	os.Exit(status)
}

// A site is a master in a sandbox, whose minions are to find it on loopback.
type site struct {
	*fleettest.Fleet
	t   *testing.T
	bin string
}

func newSite(t *testing.T, prepare string) *site {
	s := &site{t: t, bin: os.Getenv(binVariable)}
	hosttest.Shell(t, `echo "127.0.0.1 localhost $(hostname)" >> /etc/hosts; rm -rf /etc/salt`+"\n"+prepare)
	t.Setenv("PATH", s.bin+":"+os.Getenv("PATH"))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_AUTH_SOCK", "")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	s.Fleet = fleettest.New(t, "")
	s.Write("master/cloud", fmt.Sprintf("keysize: 2048\nminion: {master: '%s', acceptance_wait_time: 1}", s.Address))
	return s
}

// expect runs one of the master's commands. What it prints must hold each text, or with a leading ! lack it.
func (s *site) expect(command string, status int, texts ...string) string {
	s.t.Helper()
	words := strings.Fields(command)
	process := exec.Command(words[0], append([]string{"-c", s.Path(fleettest.Master), "--out=json", "--out-indent=-1"}, words[1:]...)...)
	var stdout, stderr strings.Builder
	process.Stdout, process.Stderr = &stdout, &stderr
	_ = process.Run()
	ok := process.ProcessState.ExitCode() == status
	for _, text := range append(texts, "!"+credential) {
		text, unwanted := strings.CutPrefix(text, "!")
		ok = ok && strings.Contains(stdout.String()+stderr.String(), text) != unwanted
	}
	if !ok {
		s.t.Fatalf("%s\nwant status %d and %q\ngot %v\n%s%s", command, status, texts, process.ProcessState, &stdout, &stderr)
	}
	return stdout.String()
}

func (s *site) expectShell(script, want string) {
	s.t.Helper()
	if got := hosttest.Shell(s.t, script); got != want {
		s.t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}
