//go:build unix

package jobs

import (
	"os"
	"os/exec"
	"testing"
)

func TestProcessesByPS(t *testing.T) {
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	pid := child.Process.Pid
	if parentOf, err := parentsByPS(); err != nil || parentOf[pid] != os.Getpid() {
		t.Errorf("the parent is %d, with the error %v", parentOf[pid], err)
	}
	if birthByPS(pid) == "" {
		t.Error("a live process has no birth")
	}
	if err := child.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = child.Wait() // it was killed
	if birth := birthByPS(pid); birth != "" {
		t.Errorf("a process that has gone was born %s", birth)
	}
}
