package upgrade

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/version"
)

const build = "brine-minion-linux-" + runtime.GOARCH

// A host is a fleet whose minion runs a program of its own.
type host struct {
	*fleettest.Fleet
	t       *testing.T
	program string
	daemon  *exec.Cmd
}

func (h *host) read(path string) string {
	data, err := os.ReadFile(path)
	h.Check(err)
	return string(data)
}

func (h *host) compile(to, release string) string {
	linker := "-s -w -X github.com/brine-project/brine/internal/version.Brine=" + release
	if out, err := exec.Command("go", "build", "-ldflags", linker, "-o", to, "../../cmd/brine-minion").CombinedOutput(); err != nil {
		h.t.Fatalf("%v\n%s", err, out)
	}
	return h.read(to)
}

func (h *host) start() {
	daemon := exec.Command(h.program, "-c", h.Path("web"))
	h.Check(daemon.Start())
	h.t.Cleanup(func() { _, _ = daemon.Process.Kill(), daemon.Wait() })
	h.daemon = daemon
}

func (h *host) offer(program string) {
	h.Write("salt/brine/"+build, program)
	h.Write("salt/brine/SHA256SUMS", fmt.Sprintf("\uFEFF%x *%s\r\n", sha256.Sum256([]byte(program)), build))
}

func (h *host) upgrade(want string, words ...string) {
	h.t.Helper()
	if got := h.Run("salt", append([]string{"--out=txt", "web", "brine.upgrade"}, words...)...); !strings.Contains(got.Stdout, want) {
		h.t.Errorf("want %q, got %+v", want, got)
	}
}

// runs checks that the daemon is still the process that was started, and which program and release it has.
func (h *host) runs(program, release string) {
	h.t.Helper()
	h.Await("release "+release, func() bool {
		return strings.Contains(h.Run("salt", "web", "grains.get", "brineversion").Stdout, release)
	})
	if h.read(h.program) != program || h.read(fmt.Sprintf("/proc/%d/exe", h.daemon.Process.Pid)) != program {
		h.t.Fatal("the daemon has another program")
	}
	if entries, _ := os.ReadDir(filepath.Dir(h.program)); len(entries) != 1 {
		h.t.Errorf("left beside the program: %v", entries)
	}
}

// impostor passes for Brine until it is started as a daemon.
func impostor(arch, daemon string) string {
	return fmt.Sprintf("#!/bin/sh\n[ $2 != --versions-report ] || exec printf 'Brine: 9\\nPlatform: linux/%s\\n'\n%s\n", arch, daemon)
}

func TestAMinionKeepsAWorkingProgram(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	h := &host{Fleet: f, t: t, program: f.Path("bin/brine-minion")}
	old, fresh := h.compile(h.program, version.Brine), h.compile(f.Path("fresh"), "77.0.0")
	f.Configure("web", "")
	h.start()
	h.runs(old, version.Brine)

	h.upgrade("there is no salt://brine/SHA256SUMS")
	h.offer(fresh)
	h.upgrade("should have "+strings.Repeat("a", 64), "source_hash=sha256="+strings.Repeat("a", 64))
	const machineField = 18 // in an ELF header
	for _, bad := range [][2]string{
		{fresh[:len(fresh)/2], "does not start"},
		{fresh[:machineField] + "\x2b" + fresh[machineField+1:], "exec format error"},
		{impostor("mips", ""), "is not Brine for linux/" + runtime.GOARCH},
		{impostor(runtime.GOARCH, "echo my last words >&2; exit 3"), "my last words"},
	} {
		h.offer(bad[0])
		h.upgrade(bad[1])
		h.runs(old, version.Brine)
	}
	h.offer(impostor(runtime.GOARCH, "exec sleep 600"))
	h.upgrade("did not sign in within 1s", "timeout=1")
	h.runs(old, version.Brine)

	for _, victim := range []string{"candidate", "job", "daemon"} {
		h.killDuringTrial(victim)
		h.runs(old, version.Brine)
	}

	h.offer(fresh)
	h.upgrade("'changed': True, 'old': '" + version.Brine + "', 'new': '77.0.0'")
	h.runs(fresh, "77.0.0")
	h.upgrade("'changed': False")
}

func (h *host) killDuringTrial(victim string) {
	note := h.Path(victim + ".pid")
	h.offer(impostor(runtime.GOARCH, "echo $$ >"+note+"; exec sleep 600"))
	started := strings.Fields(h.Run("salt", "--async", "web", "brine.upgrade").Stdout)
	var candidate int
	h.Await("the trial", func() bool {
		text, _ := os.ReadFile(note)
		_, err := fmt.Sscanln(string(text), &candidate)
		return err == nil
	})
	jid, reported := started[len(started)-1], "the minion keeps Brine "+version.Brine
	switch victim {
	case "daemon":
		h.Check(h.daemon.Process.Kill())
		_ = h.daemon.Wait()
		h.start()
	case "job":
		_, err := jobs.NewTable(h.Path("web/var/cache/salt/minion")).Signal(jid, int(syscall.SIGKILL))
		h.Check(err)
		reported = "ERROR"
		fallthrough
	default:
		h.Check(syscall.Kill(candidate, syscall.SIGKILL))
	}
	h.Await("the candidate's end", func() bool {
		_, err := os.Stat(fmt.Sprintf("/proc/%d/exe", candidate))
		return err != nil
	})
	h.Await("the job's return", func() bool {
		return strings.Contains(h.Run("salt-run", "jobs.lookup_jid", jid).Stdout, reported)
	})
}
