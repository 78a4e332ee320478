//go:build unix

// Package e2e tests the real programs, from the outside, in scratch folders and on loopback.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	// The programs are built at run time; this import tells `go test` when its cached result is stale.
	_ "github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	bin, err := os.MkdirTemp("", "brine-e2e-")
	if err == nil {
		err = install(bin)
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	os.RemoveAll(bin)
	os.Exit(status)
}

// install does what the README says, but for brine-cloud, which is slow to link, and puts the result first on PATH.
func install(bin string) error {
	programs, _ := filepath.Glob("../cmd/*")
	programs = slices.DeleteFunc(programs, func(dir string) bool { return filepath.Base(dir) == "brine-cloud" })
	for _, words := range [][]string{append([]string{"go", "install"}, programs...), {filepath.Join(bin, "brine"), "symlink", bin}} {
		command := exec.Command(words[0], words[1:]...)
		command.Env = append(os.Environ(), "GOBIN="+bin)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w\n%s", words, err, output)
		}
	}
	return os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// TestScripts runs testdata/*.txtar. Unless a script brings its own conf/minion, it gets a
// masterless minion `box`, with states in salt/ and pillar in pillar/.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Setup: setup, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"eventually": eventually, "expand": expand},
	})
}

func setup(env *testscript.Env) error {
	conf := filepath.Join(env.WorkDir, "conf")
	env.Setenv("SALT_CONFIG_DIR", conf)
	env.Defer(func() { // a daemon that a failed script has left in the background
		text, _ := os.ReadFile(filepath.Join(env.WorkDir, "daemon.pid"))
		if pid, err := strconv.Atoi(string(text)); err == nil {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
	})
	ports := freePorts()
	env.Setenv("RET_PORT", ports[0])
	env.Setenv("PUB_PORT", ports[1])
	if _, err := os.Stat(filepath.Join(conf, "minion")); err == nil {
		return nil
	}
	if err := os.MkdirAll(conf, 0o755); err != nil {
		return err
	}
	text := fmt.Sprintf("id: box\nfile_client: local\nroot_dir: %[1]s/root\ngrains: {work: %[1]s}\n"+
		"file_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n", env.WorkDir)
	return os.WriteFile(filepath.Join(conf, "minion"), []byte(text), 0o644)
}

func freePorts() [2]string {
	return [2]string{strconv.Itoa(hosttest.FreePort()), strconv.Itoa(hosttest.FreePort())}
}

// eventually COMMAND... repeats a command until it succeeds.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := ts.Exec(args[0], args[1:]...); err == nil || time.Now().After(deadline) {
			ts.Check(err)
			return
		}
	}
}

// expand FILE... replaces $NAME in files with the script's variables.
func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o644))
	}
}
