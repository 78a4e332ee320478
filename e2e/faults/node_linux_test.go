//go:build integration

package faults

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// nodeVariable names the node in the environment of its daemon, and so in that of its jobs.
const nodeVariable = "FAULTS_NODE"

// A node is a machine with one daemon: it has an address, and a small disk that is its root_dir.
type node struct {
	fleet                  *fleet
	name, command, address string

	mu      sync.Mutex
	downFor int // so many faults keep it from running
	process *os.Process
	ended   chan struct{}
}

func (n *node) disk(path string) string { return filepath.Join(n.fleet.dir, n.name, path) }
func (n *node) configDir() string       { return filepath.Join(n.fleet.dir, "config", n.name) }
func (n *node) logPath() string         { return filepath.Join(n.fleet.logs, n.name+".log") }

// kill keeps the daemon down until revive.
func (n *node) kill() {
	n.mu.Lock()
	n.downFor++
	process, ended := n.process, n.ended
	n.mu.Unlock()
	if process != nil {
		_ = process.Kill() // it may have ended
		<-ended
	}
}

func (n *node) revive() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.downFor--
	n.startIfDue()
}

// startIfDue needs mu.
func (n *node) startIfDue() {
	if n.downFor > 0 || n.process != nil {
		return
	}
	log := must(os.OpenFile(n.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer log.Close()
	earlier := must(log.Stat()).Size()
	command := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{n.command, "-c", n.configDir(), "-l", "info"},
		Env: append(os.Environ(), nodeVariable+"="+n.name), Stdout: log, Stderr: log,
	}
	check(command.Start())
	n.process, n.ended = command.Process, make(chan struct{})
	go n.supervise(command, earlier)
}

// supervise does as a service manager would. A daemon may fail to start during a fault, but must not end once it is ready.
func (n *node) supervise(command *exec.Cmd, logOffset int64) {
	const restartDelay = 500 * time.Millisecond
	err := command.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.process = nil
	close(n.ended)
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		log := must(os.ReadFile(n.logPath()))[logOffset:]
		if bytes.Contains(log, []byte("The master is ready")) || bytes.Contains(log, []byte("ready for jobs")) || bytes.Contains(log, []byte("goroutine ")) {
			n.fleet.note(func(h *History) {
				h.Lapses = append(h.Lapses, fmt.Sprintf("%s ended by itself (%v):\n%s", n.name, err, log[max(0, len(log)-2000):]))
			})
		}
	}
	time.AfterFunc(restartDelay, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.startIfDue()
	})
}

// jobProcesses returns the ids of the minion's jobs that have a process, by the id of that.
func (n *node) jobProcesses() map[int]string {
	found := map[int]string{}
	for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
		words, _ := os.ReadFile(dir + "/cmdline") // it may have ended
		if jid, isJob := strings.CutPrefix(string(words), "salt-minion\x00--run-job\x00"); isJob {
			if variables, _ := os.ReadFile(dir + "/environ"); bytes.Contains(variables, []byte(nodeVariable+"="+n.name+"\x00")) {
				found[must(strconv.Atoi(filepath.Base(dir)))] = strings.TrimSuffix(jid, "\x00")
			}
		}
	}
	return found
}

// crash kills the daemon and its jobs, after a short wait for there to be one.
func (n *node) crash() {
	for try := 0; try < 100 && len(n.jobProcesses()) == 0; try++ {
		time.Sleep(10 * time.Millisecond)
	}
	n.kill()
	n.killJobs()
}

func (n *node) killJobs() {
	for pid, jid := range n.jobProcesses() {
		n.fleet.note(func(h *History) { h.Killed = append(h.Killed, Task{jid, n.name}) })
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
	}
}

func (n *node) spoolDir() string { return n.disk("var/lib/brine/minion/" + n.name + "/spool/open") }

// spooled returns the files of the jobs that a minion has not closed.
func (n *node) spooled() []string {
	return must(filepath.Glob(n.spoolDir() + "/[0-9]*"))
}
