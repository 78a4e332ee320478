// Package ps finds and signals processes, from what Linux shows in /proc.
package ps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	proc     fs.FS
	accounts *accounts.DB
}

// New returns the module's functions.
func New(proc fs.FS, db *accounts.DB) []*fn.Function {
	m := module{proc, db}
	doc := fn.Docs("ps")
	return []*fn.Function{
		fn.ReadOnly("get_pid_list", m.pids, doc("List the ids of all processes.", "get_pid_list")),
		fn.ReadOnly("pgrep", m.pgrep, doc("List the ids of the processes that match, or return None.", "pgrep nginx user=www-data")),
		fn.ReadOnly("num_cpus", m.processors, doc("Count the processors.", "num_cpus")),
		fn.ReadOnly("boot_time", m.bootTime, doc("Return when the host was booted, in seconds since 1970.", "boot_time")),
		fn.ReadOnly("total_physical_memory", m.totalMemory, doc("Return the size of memory, in bytes.", "total_physical_memory")),
		fn.ReadOnly("virtual_memory", m.memory, doc("Return the use of memory, in bytes.", "virtual_memory")),
		fn.ReadOnly("swap_memory", m.swap, doc("Return the use of swap space, in bytes.", "swap_memory")),
		fn.Acting("pkill", m.pkill, doc("Signal the processes that match, other than the one that is doing so.", "pkill nginx signal=1")),
		fn.Acting("kill_pid", killPID, doc("Signal a process, and report whether it was there.", "kill_pid 4711 signal=9")),
	}
}

func (m module) pids(context.Context, *fn.Job, fn.NoArgs) ([]int, error) {
	entries, err := fs.ReadDir(m.proc, ".")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids, err
}

// read gives "" for a process that has ended meanwhile.
func (m module) read(pid int, name string) string {
	data, _ := fs.ReadFile(m.proc, strconv.Itoa(pid)+"/"+name)
	return strings.TrimSpace(strings.ReplaceAll(string(data), "\x00", " "))
}

// name returns a process's name. The kernel keeps 15 bytes of it, so a longer one is completed from the command line.
func (m module) name(pid int) string {
	const kept = 15
	name := m.read(pid, "comm")
	if len(name) < kept {
		return name
	}
	program, _, _ := strings.Cut(m.read(pid, "cmdline"), " ")
	if whole := path.Base(program); strings.HasPrefix(whole, name) {
		return whole
	}
	return name
}

type patternArgs struct {
	Pattern string `arg:"pattern,required" doc:"Text that the process's name contains."`
	User    string `arg:"user" doc:"Only this user's processes."`
}

type pgrepArgs struct {
	patternArgs
	Full  bool `arg:"full" doc:"Look at the whole command line."`
	Regex bool `arg:"pattern_is_regex" doc:"The pattern is a regular expression."`
}

func (m module) find(ctx context.Context, job *fn.Job, a pgrepArgs) ([]int, error) {
	if !a.Regex {
		a.Pattern = pyre.Escape(a.Pattern)
	}
	pattern, patternErr := pyre.Compile(a.Pattern, 0, pyre.TimeoutFrom(job.Opts()))
	pids, listErr := m.pids(ctx, job, fn.NoArgs{})
	owner, ownerErr := m.ownerLine(ctx, a.User)
	if err := errors.Join(patternErr, listErr, ownerErr); err != nil {
		return nil, err
	}
	title := m.name
	if a.Full {
		title = func(pid int) string { return m.read(pid, "cmdline") }
	}
	return slices.DeleteFunc(pids, func(pid int) bool {
		match, _ := pattern.Search(title(pid)) // one that runs out of time is left alone
		return match == nil || owner != "" && !strings.Contains(m.read(pid, "status"), owner)
	}), nil
}

// ownerLine returns how a process's status begins the line that names this user as its real one.
func (m module) ownerLine(ctx context.Context, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	user, err := m.accounts.User(ctx, name)
	if user == nil {
		return "", errors.Join(err, fmt.Errorf("the user '%s' does not exist", name))
	}
	return fmt.Sprintf("\nUid:\t%d\t", user.UID), nil
}

func (m module) pgrep(ctx context.Context, job *fn.Job, a pgrepArgs) (value.Value, error) {
	pids, err := m.find(ctx, job, a)
	if len(pids) == 0 {
		return nil, err
	}
	return value.From(pids), nil
}

type signalArg struct {
	Signal int `arg:"signal" default:"15" doc:"The signal's number."`
}

type pkillArgs struct {
	patternArgs
	signalArg
	Full bool `arg:"full" doc:"Look at the whole command line."`
}

func (m module) pkill(ctx context.Context, job *fn.Job, a pkillArgs) (*value.Dict, error) {
	if a.Pattern == "" {
		return nil, errors.New("an empty pattern would match every process")
	}
	pids, err := m.find(ctx, job, pgrepArgs{patternArgs: a.patternArgs, Full: a.Full})
	killed := value.NewList()
	// The pattern is on our own command line.
	for _, pid := range slices.DeleteFunc(pids, func(pid int) bool { return pid == os.Getpid() }) {
		reached, signalErr := killPID(ctx, job, killArgs{pid, a.signalArg})
		if err = errors.Join(err, signalErr); reached {
			killed.Append(pid)
		}
	}
	if len(killed.Items) == 0 {
		return nil, err
	}
	return value.DictOf("killed", killed), err
}

type killArgs struct {
	PID int `arg:"pid,required" doc:"The process's id."`
	signalArg
}

func killPID(_ context.Context, _ *fn.Job, a killArgs) (bool, error) {
	if a.PID <= 0 {
		return false, fmt.Errorf("%d is not a process's id", a.PID)
	}
	process, err := os.FindProcess(a.PID)
	if err == nil {
		err = errors.Join(process.Signal(syscall.Signal(a.Signal)), process.Release())
	}
	if errors.Is(err, os.ErrProcessDone) {
		return false, nil
	}
	return err == nil, err
}
