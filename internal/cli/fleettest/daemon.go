package fleettest

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/brine-project/brine/internal/cli/brine"
)

// A Daemon is a master or a minion that a Fleet has started.
type Daemon struct {
	fleet       *Fleet
	stop        context.CancelFunc
	process     *os.Process // nil when it runs in this one
	ended       chan struct{}
	status      int
	connections int // that AwaitPing has waited for

	mu  sync.Mutex
	log strings.Builder
}

func (f *Fleet) launch(name, command string) *Daemon { return f.launchAt(name, name, command) }

func (f *Fleet) launchAt(folder, name string, command ...string) *Daemon {
	ctx, stop := context.WithCancel(context.Background())
	d := &Daemon{fleet: f, stop: stop, ended: make(chan struct{})}
	f.daemons[name] = d
	argv := slices.Concat(command, []string{"-c", f.Path(folder), "-l", "info"})
	run := func() int { return brine.Main(ctx, argv, nil, d, d) }
	if f.Processes {
		run = d.startProcess(ctx, argv)
	}
	go func() {
		defer close(d.ended)
		d.status = run()
	}()
	return d
}

func (d *Daemon) startProcess(ctx context.Context, argv []string) (wait func() int) {
	program, err := os.Executable()
	d.fleet.Check(err)
	command := &exec.Cmd{Path: program, Args: argv, Stdout: d, Stderr: d}
	d.fleet.Check(command.Start())
	context.AfterFunc(ctx, func() { _ = command.Process.Signal(syscall.SIGTERM) }) // it may have ended
	d.process = command.Process
	return func() int {
		state, _ := command.Process.Wait() // not the command's, which would wait for the jobs that outlive it
		return state.ExitCode()
	}
}

// Signal signals a daemon that has a process of its own.
func (d *Daemon) Signal(signal os.Signal) { d.fleet.Check(d.process.Signal(signal)) }

// Kill ends a daemon that has a process of its own, as a crash would.
func (d *Daemon) Kill() {
	d.Signal(os.Kill)
	d.Wait()
}

// Write takes the daemon's log.
func (d *Daemon) Write(text []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.Write(text)
}

// Log returns what the daemon has logged.
func (d *Daemon) Log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.String()
}

// AwaitLog waits until the daemon has logged text so many times.
func (d *Daemon) AwaitLog(text string, times int) {
	logged := func() bool { return strings.Count(d.Log(), text) >= times }
	d.fleet.Await("the log line '"+text+"'", func() bool { return logged() || d.hasEnded() })
	if !logged() {
		d.fleet.fatal("the daemon ended without logging '", text, "':\n", d.Log())
	}
}

func (d *Daemon) hasEnded() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

// Wait returns the exit status of a daemon that is ending.
func (d *Daemon) Wait() int {
	d.fleet.Await("a daemon to end", d.hasEnded)
	return d.status
}

// Stop ends the daemon as a signal would, and returns its exit status.
func (d *Daemon) Stop() int {
	d.stop()
	return d.Wait()
}
