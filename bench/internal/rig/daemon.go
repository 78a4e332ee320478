package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// A Daemon is a command that a Site has left running.
type Daemon struct{ command *exec.Cmd }

// Start starts a Command, which runs until Stop or the site's Close. What it prints is added to NAME.log.
func (s *Site) Start(ctx context.Context, name string, args ...string) (*Daemon, error) {
	log, err := os.OpenFile(s.Path(name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	d := &Daemon{s.Command(ctx, name, args...)}
	d.command.Stdout, d.command.Stderr = log, log
	d.command.Cancel = func() error { return d.command.Process.Signal(syscall.SIGTERM) } // a kill would orphan Salt's workers
	if err := d.command.Start(); err != nil {
		return nil, err
	}
	s.daemons = append(s.daemons, d)
	return d, nil
}

// StartMinion starts a minion with the site's configuration, and an id and a root_dir of its own.
func (s *Site) StartMinion(ctx context.Context, id string) (*Daemon, error) {
	shared, err := os.ReadFile(s.Path("conf/minion"))
	if err != nil {
		return nil, err
	}
	own := fmt.Sprintf("{id: %s, root_dir: $DIR/%[1]s}", id)
	if err := s.Write(map[string]string{id + "/minion": string(shared), id + "/minion.d/id.conf": own}); err != nil {
		return nil, err
	}
	return s.Start(ctx, "salt-minion", "-c", s.Path(id))
}

// Pid is the id of the daemon's first process.
func (d *Daemon) Pid() int { return d.command.Process.Pid }

// Stop ends the daemon, if it still runs, and waits for it.
func (d *Daemon) Stop() {
	_, _ = d.command.Process.Signal(syscall.SIGTERM), d.command.Wait()
}

// Memory sums a line of smaps_rollup, such as Rss or Pss, over the daemon and its descendants, in bytes.
func (d *Daemon) Memory(line string) (total int, err error) {
	for _, pid := range family(strconv.Itoa(d.Pid())) {
		text, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup") // a child may have ended
		total += field(string(text), line) << 10
	}
	if total == 0 {
		return 0, fmt.Errorf("%s is not running, or this is not Linux", d.command.Path)
	}
	return total, nil
}

// PeakMemory returns the most that the daemon's first process has had resident, in bytes.
func (d *Daemon) PeakMemory() (int, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.Pid()))
	return field(string(text), "VmHWM") << 10, err
}

// Wakeups counts how often the threads of the daemon and its descendants have gone to sleep.
func (d *Daemon) Wakeups() (total int) {
	for _, pid := range family(strconv.Itoa(d.Pid())) {
		for _, text := range ofThreads(pid, "status") {
			total += field(text, "voluntary_ctxt_switches")
		}
	}
	return total
}

func family(pid string) []string {
	all := []string{pid}
	for child := range strings.FieldsSeq(strings.Join(ofThreads(pid, "children"), " ")) {
		all = append(all, family(child)...)
	}
	return all
}

func ofThreads(pid, file string) (texts []string) {
	paths, _ := filepath.Glob("/proc/" + pid + "/task/*/" + file)
	for _, path := range paths {
		text, _ := os.ReadFile(path) // a thread may have ended
		texts = append(texts, string(text))
	}
	return texts
}

// field reads the number of a line "name: 123", or gives 0.
func field(text, name string) (n int) {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	_, _ = fmt.Sscan(rest, &n)
	return n
}
