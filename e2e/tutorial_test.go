//go:build unix

package e2e

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestTutorial types each sh block of the tutorial into one shell. Each line of
// a text block must then be in the output of the block before it.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	ports := freePorts()
	const divider = "--- next block ---"
	script, wanted := "set -e\n", [][]string{}
	for _, block := range regexp.MustCompile("(?ms)^```(sh|text)\n(.*?)^```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			script += block[2] + "echo " + divider + "\n"
			wanted = append(wanted, nil)
		} else {
			wanted[len(wanted)-1] = strings.Split(block[2], "\n")
		}
	}
	output := runShell(t, strings.NewReplacer("14506", ports[0], "14505", ports[1]).Replace(script))
	printed := strings.Split(output, divider)
	if len(wanted) == 0 || len(printed) != len(wanted)+1 {
		t.Fatalf("%d of %d blocks ran:\n%s", len(printed)-1, len(wanted), output)
	}
	for i, lines := range wanted {
		for _, line := range lines {
			if line = strings.TrimSpace(line); line != "..." && !strings.Contains(printed[i], line) {
				t.Errorf("block %d did not print %q:\n%s", i+1, line, printed[i])
			}
		}
	}
}

func runShell(t *testing.T, script string) string {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", script)
	shell.Dir, shell.WaitDelay = t.TempDir(), time.Second
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Errorf("the shell ended with %v", err)
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // its daemons
	}
	return string(output)
}
