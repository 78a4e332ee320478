package jobs

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// birthKey tells a job's process from a later one that was given the same id.
const birthKey = "brine_process"

// A Table knows which jobs a minion is running. One that has its own process is
// recorded in Salt's folder cachedir/proc, and so is still known after the
// daemon restarts. It is safe for concurrent use.
type Table struct {
	dir string

	mu     sync.Mutex
	inside map[string]insideJob
}

type insideJob struct {
	record *value.Dict
	stop   func()
}

// NewTable returns the table of the minion that uses cacheDir.
func NewTable(cacheDir string) *Table {
	return &Table{dir: filepath.Join(cacheDir, "proc"), inside: map[string]insideJob{}}
}

func record(load *value.Dict, pid int) *value.Dict {
	r := load.Clone()
	r.Set("pid", pid)
	return r
}

// AddInside notes a job that runs as a goroutine of this process, until done is called.
// stop is what a signal does to it; with nil, it cannot be signalled.
func (t *Table) AddInside(load *value.Dict, stop func()) (done func()) {
	jid := load.Text("jid")
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inside[jid] = insideJob{record(load, os.Getpid()), stop}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.inside, jid)
	}
}

// AddProcess notes a job that has a process to itself.
func (t *Table) AddProcess(load *value.Dict, pid int) error {
	jid := load.Text("jid")
	if err := CheckID(jid); err != nil {
		return err
	}
	r := record(load, pid)
	r.Set(birthKey, birthOf(pid))
	data, err := wire.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(t.dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(t.dir, jid), data, 0o600)
}

// RemoveProcess undoes AddProcess. A record left behind does no harm.
func (t *Table) RemoveProcess(jid string) {
	if CheckID(jid) == nil {
		os.Remove(filepath.Join(t.dir, jid))
	}
}

// Running returns each job's publication with its pid, in the order of their ids.
func (t *Table) Running() ([]*value.Dict, error) {
	entries, err := os.ReadDir(t.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	t.mu.Lock()
	inside := slices.Collect(maps.Values(t.inside))
	t.mu.Unlock()
	var running []*value.Dict
	for _, job := range inside {
		running = append(running, job.record.Copy())
	}
	for _, entry := range entries {
		if r, ok := t.process(entry.Name()); ok {
			running = append(running, r)
		}
	}
	slices.SortFunc(running, func(a, b *value.Dict) int { return strings.Compare(a.Text("jid"), b.Text("jid")) })
	return running, nil
}

// process returns the record of a job whose process lives, and clears away one whose process does not.
func (t *Table) process(jid string) (*value.Dict, bool) {
	if CheckID(jid) != nil {
		return nil, false
	}
	data, err := os.ReadFile(filepath.Join(t.dir, jid))
	if err != nil {
		return nil, false
	}
	r, err := wire.UnmarshalDict(data)
	if err != nil {
		return nil, false // it is being written
	}
	pid, _ := r.Get("pid").(int)
	recorded, ours := r.Delete(birthKey)
	birth := birthOf(pid)
	if birth == "" || ours && recorded != birth {
		t.RemoveProcess(jid)
		return nil, false
	}
	return r, ours // a record of Salt's cannot be told from a stale one
}

// Signal sends a signal to a job's process and all that it started. It returns
// the job's pid, or 0 when there is no such job to signal.
func (t *Table) Signal(jid string, signal int) (pid int, err error) {
	t.mu.Lock()
	stop := t.inside[jid].stop
	t.mu.Unlock()
	if stop != nil {
		if !slices.Contains([]syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL}, syscall.Signal(signal)) {
			return 0, errors.New("it has no process of its own, so it can only be stopped, with signal 2, 9 or 15")
		}
		stop()
		return os.Getpid(), nil
	}
	r, ok := t.process(jid)
	if !ok {
		return 0, nil
	}
	pid, _ = r.Get("pid").(int)
	return pid, signalFamily(pid, signal)
}
