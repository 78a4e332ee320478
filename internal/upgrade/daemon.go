package upgrade

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

const (
	// trialVariable tells a daemon that it is a candidate.
	trialVariable = "BRINE_ON_TRIAL"
	// settling is how long a candidate must last once it has signed in.
	settling  = 2 * time.Second
	stopGrace = 10 * time.Second
)

// Answers are a minion's replies to the questions on its bus, by tag.
type Answers = map[string]func(question *value.Dict) *value.Dict

type daemon struct {
	place
	program string
	log     *slog.Logger
	asked   chan request
}

type request struct {
	patience time.Duration
	release  func() // of trialLock
}

// Serve runs a minion until it ends. If a job ends it for a trial, Serve replaces the process, and returns only if that fails.
func Serve(ctx context.Context, opts *value.Dict, log *slog.Logger, minion func(context.Context, Answers) error) error {
	program, err := os.Executable()
	if err != nil || !supported {
		return minion(ctx, nil)
	}
	d := daemon{place: placeOf(opts), program: program, log: log, asked: make(chan request, 1)}
	if os.Getenv(trialVariable) != "" {
		opts.Set("startup_states", "") // the daemon that follows runs them
		return errors.Join(os.Unsetenv(trialVariable), minion(ctx, nil))
	}
	d.tidy(opts)
	running, stop := context.WithCancel(ctx)
	defer stop()
	err = minion(running, Answers{
		askProgram: func(*value.Dict) *value.Dict { return value.DictOf("program", program) },
		askTrial:   func(question *value.Dict) *value.Dict { return d.accept(question, stop) },
	})
	if len(d.asked) == 0 {
		return err
	}
	d.judge(ctx, <-d.asked)
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("starting %s again: %w", program, replaceProcess(program))
}

// tidy deals with what an earlier upgrade left: a candidate that nobody wants, and jobs that were this process's children before it.
func (d daemon) tidy(opts *value.Dict) {
	if _, err := os.Lstat(candidateOf(d.program)); err == nil {
		if release, err := lock.Try(d.file(jobLock), ""); err == nil {
			os.Remove(candidateOf(d.program))
			release()
		}
	}
	running, _ := jobs.NewTable(opts.Text("cachedir")).Running() // at worst one stays a zombie
	for _, job := range running {
		if pid, _ := job.Get("pid").(int); pid > 0 {
			go reap(pid)
		}
	}
}

func (d daemon) accept(question *value.Dict, stop func()) *value.Dict {
	release, err := lock.Try(d.file(trialLock), "the daemon")
	if err != nil {
		return value.DictOf("error", err.Error())
	}
	milliseconds, _ := question.Get("milliseconds").(int)
	d.asked <- request{time.Duration(milliseconds) * time.Millisecond, release}
	stop()
	return value.NewDict(0)
}

// judge makes the candidate the program, or removes it and leaves the reason in trialLog.
func (d daemon) judge(ctx context.Context, r request) {
	defer r.release()
	defer os.Remove(candidateOf(d.program))
	output, err := os.OpenFile(d.file(trialLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		d.log.Error("The upgrade is called off", "reason", err)
		return
	}
	defer output.Close()
	d.log.Info("Trying a new program", "program", d.program)
	if err = d.try(ctx, r.patience, output); err == nil {
		err = d.promote()
	}
	if err != nil {
		d.log.Error("The upgrade is called off", "reason", err)
		fmt.Fprintln(output, err)
	}
}

func (d daemon) try(ctx context.Context, patience time.Duration, output *os.File) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	child := exec.CommandContext(ctx, candidateOf(d.program))
	child.Args = append(slices.Clone(os.Args), "--pid-file", d.file(trialPID))
	child.Env = append(os.Environ(), trialVariable+"=1", "NOTIFY_SOCKET=")
	child.Stderr, child.WaitDelay = output, stopGrace
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		cancel(fmt.Errorf("the new program ended: %w", runTied(child)))
	}()
	timer := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the new program did not sign in within %v", patience)) })
	err := await(ctx, d.connected)
	if timer.Stop(); err == nil {
		since := time.Now()
		_ = await(ctx, func() bool { return time.Since(since) > settling })
		err = context.Cause(ctx)
	}
	cancel(nil)
	<-ended
	return err
}

func (d daemon) promote() error {
	folder, err := os.Open(filepath.Dir(d.program))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := os.Rename(candidateOf(d.program), d.program); err != nil {
		return err
	}
	return folder.Sync()
}
