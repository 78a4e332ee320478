//go:build integration

package windows

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/host/hosttest"
)

// programsVariable names a folder that holds brine and brine-minion.exe. Without it, they are built.
const programsVariable = "BRINE_TEST_PROGRAMS"

const wine = "/usr/lib/wine/wine64"

// lab is a master, and a Wine whose minion was installed from the MSI.
type lab struct {
	t   *testing.T
	dir string
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, words ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log")) // Wine's servers would hold a pipe open
	must(t, err)
	defer log.Close()
	command := exec.Command(words[0], words[1:]...)
	command.Stdout, command.Stderr = log, log
	if err := command.Run(); err != nil {
		said, _ := os.ReadFile(log.Name())
		t.Fatalf("%v: %v\n%s", words, err, said)
	}
}

// newLab returns nil outside the sandbox, whose end is that of all the lab's processes.
func newLab(t *testing.T) *lab {
	if os.Getenv(programsVariable) == "" {
		t.Setenv(programsVariable, t.TempDir())
		run(t, "go", "build", "-o", os.Getenv(programsVariable), "../../cmd/brine")
		run(t, "env", "GOOS=windows", "go", "build", "-o", os.Getenv(programsVariable), "../../cmd/brine-minion")
	}
	if !hosttest.Sandboxed(t) {
		return nil
	}
	l := &lab{t: t, dir: "/run/lab"}
	run(t, "ip", "link", "set", "lo", "up")
	l.startMaster()
	l.install()
	return l
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

// onC returns where a file of the drive C: lies.
func (l *lab) onC(name string) string { return filepath.Join(os.Getenv("WINEPREFIX"), "drive_c", name) }

func (l *lab) brine(command string, words ...string) *exec.Cmd {
	return &exec.Cmd{Path: filepath.Join(os.Getenv(programsVariable), "brine"), Args: append([]string{command, "-c", l.dir}, words...)}
}

func (l *lab) startMaster() {
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	_, err := archive.Create("bundle/empty.txt")
	must(l.t, err, archive.Close(), os.CopyFS(l.dir, os.DirFS("testdata")), os.WriteFile(l.path("salt/bundle.zip"), bundle.Bytes(), 0o644))
	config := fmt.Appendf(nil, "{root_dir: %s, interface: 127.0.0.1, auto_accept: true, file_roots: {base: [%s]}}", l.dir, l.path("salt"))
	must(l.t, os.WriteFile(l.path("master"), config, 0o644), l.brine("salt-master").Start())
}

func (l *lab) install() {
	t := l.t
	t.Setenv("WINEPREFIX", t.TempDir())
	t.Setenv("WINEDEBUG", "-all")
	t.Setenv("WINEDLLOVERRIDES", "mscoree,mshtml=") // or Wine would offer to download them
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := os.ReadFile(l.onC("ProgramData/Salt Project/Salt/var/log/salt/minion"))
			t.Logf("the minion logged:\n%s", log)
		}
		_ = exec.Command("/usr/lib/wine/wineserver", "-k").Run() // that of this prefix, which may have ended
	})
	run(t, wine, "wineboot", "--init")
	run(t, "/usr/lib/wine/wineserver", "-w") // services have a whole environment only from the second boot on
	run(t, "/usr/lib/wine/wineserver", "-p")
	run(t, "x86_64-w64-mingw32-ld", "--shared", "-e", "0", "-o", l.onC("windows/system32/bcryptprimitives.dll"), "testdata/bcryptprimitives.def")
	program, err := filepath.Rel("/", filepath.Join(os.Getenv(programsVariable), "brine-minion.exe"))
	source, sourceErr := filepath.Abs("../../packaging/minion.wxs")
	must(t, err, sourceErr)
	run(t, "env", "-C", "/", "wixl", "-a", "x64", "-D", "Version=1.0.0", "-D", "Maintainer=Test", "-D", "Program="+program, "-o", l.onC("minion.msi"), source)
	run(t, wine, "msiexec", "/i", `C:\minion.msi`, "/qn", "MASTER=127.0.0.1", "MINION_ID=win1")
	l.await("the minion's first answer", func() bool { return l.brine("salt", "win1", "test.ping").Run() == nil })
}

func (l *lab) await(what string, done func() bool) {
	l.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.t.Fatal("gave up waiting for ", what)
		}
	}
}

// salt returns what a job printed, as JSON on one line.
func (l *lab) salt(words ...string) string {
	out, _ := l.brine("salt", append([]string{"--out=json", "--timeout=120", "win1"}, words...)...).CombinedOutput() // failures are expected too
	return strings.Join(strings.Fields(string(out)), " ")
}

// expect looks for texts in got. One that begins with ! must be missing.
func (l *lab) expect(got string, texts ...string) {
	l.t.Helper()
	for _, text := range texts {
		if bare, unwanted := strings.CutPrefix(text, "!"); strings.Contains(got, bare) == unwanted {
			l.t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

func (l *lab) expectFile(name, want string) {
	l.t.Helper()
	if got, err := os.ReadFile(l.onC(name)); err != nil || string(got) != want {
		l.t.Errorf("%s holds %q, not %q (%v)", name, got, want, err)
	}
}

func (l *lab) expectMissing(name string) {
	l.t.Helper()
	if _, err := os.Stat(l.onC(name)); err == nil {
		l.t.Errorf("%s exists", name)
	}
}
