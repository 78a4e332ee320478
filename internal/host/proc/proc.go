// Package proc starts child processes. A child gets its environment and umask
// from the job's scope, and nothing about this process is changed to that end.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/host/scope"
)

// lingerTime is how long output is awaited from what a tool left running.
const lingerTime = time.Second

// Identity is whom a child runs as.
type Identity struct {
	UID, GID int
	Groups   []int
}

// Command describes a child process.
type Command struct {
	Args     []string // the program, which is sought on the child's own PATH, and its arguments
	Dir      string
	Env      []string // NAME=VALUE pairs, laid over the job's; a later one wins
	CleanEnv bool     // leave the job's environment out
	Stdin    string
	As       *Identity    // nil for this process's user
	Umask    *fs.FileMode // nil for the job's
	Timeout  time.Duration
	// MergeStderr sends standard error to standard output, in the order written.
	MergeStderr bool
	// Daemonizes says that the child may leave a process behind that holds its
	// output open, so that the end of the output is not awaited.
	Daemonizes bool
}

// Result is how a child ended.
type Result struct {
	PID            int
	Code           int // the exit status, or the negated number of the signal that ended it
	Stdout, Stderr string
	TimedOut       bool
}

// Run runs c to its end. An exit status other than 0 is no error. On a
// timeout, the child's whole process group is killed.
func (c Command) Run(ctx context.Context) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	child, err := c.prepare(ctx, false)
	if err != nil {
		return Result{}, err
	}
	var pipes plumbing
	defer pipes.close()
	var stdout, stderr bytes.Buffer
	if err := pipes.connect(child, c, &stdout, &stderr); err != nil {
		return Result{}, err
	}
	if err := child.Start(); err != nil {
		return Result{}, fmt.Errorf("cannot start %s: %w", c.Args[0], err)
	}
	pipes.closeChildEnds()

	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	spare := context.AfterFunc(limited, func() {
		kill(child.Process, c.Timeout > 0)
		pipes.giveUpAfter(lingerTime)
	})
	err = child.Wait()
	if c.Daemonizes {
		pipes.giveUpAfter(lingerTime)
	}
	pipes.copying.Wait()
	killed := !spare()
	if child.ProcessState == nil {
		return Result{}, err
	}
	result := Result{PID: child.Process.Pid, Code: exitCode(child.ProcessState), Stdout: stdout.String(), Stderr: stderr.String()}
	if killed && ctx.Err() != nil {
		return result, ctx.Err()
	}
	result.TimedOut = killed
	return result, nil
}

// Start starts c in a session of its own, discards its output and returns its process id.
func (c Command) Start(ctx context.Context) (int, error) {
	child, err := c.prepare(ctx, true)
	if err != nil {
		return 0, err
	}
	if c.Stdin != "" {
		child.Stdin = strings.NewReader(c.Stdin)
	}
	if err := child.Start(); err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", c.Args[0], err)
	}
	stop := func() bool { return false }
	if c.Timeout > 0 {
		stop = time.AfterFunc(c.Timeout, func() { kill(child.Process, true) }).Stop
	}
	go func() {
		_ = child.Wait() // only to reap it
		stop()
	}()
	return child.Process.Pid, nil
}

func (c Command) prepare(ctx context.Context, detached bool) (*exec.Cmd, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("the command is empty")
	}
	job := scope.Of(ctx)
	if job.Childless != nil {
		return nil, fmt.Errorf("cannot start %s: %w", c.Args[0], job.Childless)
	}
	env := []string{}
	if !c.CleanEnv {
		env = append(env, Inherited(ctx)...)
	}
	env = append(env, c.Env...)
	program := c.Args[0]
	if !isPath(program) {
		if program = search(program, Getenv(env, "PATH")); program == "" {
			return nil, fmt.Errorf("cannot start %s: %w", c.Args[0], exec.ErrNotFound)
		}
	}
	child := &exec.Cmd{Path: program, Args: c.Args, Dir: c.Dir, Env: env}
	if c.Umask == nil {
		c.Umask = job.Umask
	}
	return child, c.configure(child, detached)
}

// Inherited returns the job's environment as a child gets it: without the variable by which it could speak for us to systemd.
func Inherited(ctx context.Context) []string {
	return slices.DeleteFunc(scope.Of(ctx).Env.Pairs(), scope.Sets("NOTIFY_SOCKET"))
}

// Getenv returns the last value that a list of NAME=VALUE pairs gives name.
func Getenv(env []string, name string) string {
	sets := scope.Sets(name)
	for _, pair := range slices.Backward(env) {
		if sets(pair) {
			return pair[len(name)+1:]
		}
	}
	return ""
}

// plumbing connects a child's standard streams. Unlike os/exec's, its copying
// can be abandoned without waiting for every holder of a pipe to exit.
type plumbing struct {
	ours, theirs []*os.File
	copying      sync.WaitGroup
}

func (p *plumbing) connect(child *exec.Cmd, c Command, stdout, stderr *bytes.Buffer) (err error) {
	if c.Stdin != "" {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		child.Stdin, p.theirs, p.ours = r, append(p.theirs, r), append(p.ours, w)
		go func() {
			_, _ = io.WriteString(w, c.Stdin) // a child need not read its input
			w.Close()
		}()
	}
	if child.Stdout, err = p.collect(stdout); err != nil || c.MergeStderr {
		child.Stderr = child.Stdout
		return err
	}
	child.Stderr, err = p.collect(stderr)
	return err
}

func (p *plumbing) collect(into *bytes.Buffer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.ours, p.theirs = append(p.ours, r), append(p.theirs, w)
	p.copying.Go(func() { _, _ = into.ReadFrom(r) }) // the one error is the deadline
	return w, nil
}

func (p *plumbing) giveUpAfter(delay time.Duration) {
	for _, end := range p.ours {
		if err := end.SetDeadline(time.Now().Add(delay)); errors.Is(err, os.ErrNoDeadline) { // as on Windows
			time.AfterFunc(delay, func() { end.Close() })
		}
	}
}

func (p *plumbing) closeChildEnds() {
	for _, end := range p.theirs {
		end.Close()
	}
	p.theirs = nil
}

func (p *plumbing) close() {
	p.closeChildEnds()
	for _, end := range p.ours {
		end.Close()
	}
}
