package minion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/host/memory"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/spool"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// JobFlag is the first argument of a job's own process. The job's id follows, for ps to show.
const JobFlag = "--run-job"

// runInChild starts a process for a job. That sends the return itself; if it
// dies first, the daemon says so in its place.
func (p *post) runInChild(ctx context.Context, env builtin.Environment, load *value.Dict) {
	admitted, spooled := p.admit(ctx, load)
	if !admitted {
		return
	}
	defer p.daemon.courier.wake()
	ended, err := p.startChild(env, load, spooled)
	if err != nil {
		p.answerFor(ctx, load, failure("ERROR: the job was not run: cannot start its process: %v", err))
		return
	}
	select {
	case err = <-ended:
		if err != nil {
			p.log.Warn("A job's process died", "jid", load.Text("jid"), "reason", err)
			p.answerFor(ctx, load, failure("ERROR: the job's process ended before it had a result: %v", err))
		}
	case <-ctx.Done(): // the job goes on without us
	}
}

// admit decides whether a job that acts is to run. One that the spool has no room for is answered.
func (p *post) admit(ctx context.Context, load *value.Dict) (admitted, spooled bool) {
	err := p.begin(load)
	switch {
	case errors.Is(err, spool.ErrSeen):
		return false, false
	case errors.Is(err, spool.ErrFull):
		p.deliver(ctx, nil, load, failure("ERROR: the job was not run: %v", err).fields())
		return false, false
	case err != nil: // this may be the job that frees the disk
		p.log.Warn("A job runs without the spool, so its return may be lost", "jid", load.Text("jid"), "error", err)
	}
	return true, err == nil
}

// begin puts a job in the spool. Failing that it leaves the id of one that a master may send again.
func (p *post) begin(load *value.Dict) error {
	s := spoolOf(p.opts)
	err := s.Begin(p.agent.Master(), load)
	if err == nil || errors.Is(err, spool.ErrSeen) || errors.Is(err, spool.ErrFull) || load.Has(unaskedField) {
		return err
	}
	return s.Mark(load.Text("jid"))
}

// answerFor gives a job an outcome, unless its process has left one.
func (p *post) answerFor(ctx context.Context, load *value.Dict, o outcome) {
	claim, err := spoolOf(p.opts).Claim(load.Text("jid"))
	if err == nil {
		defer claim.Release()
	}
	if err != nil || claim.Return == nil {
		p.deliver(ctx, claim, load, o.fields())
	}
}

func (p *post) startChild(env builtin.Environment, load *value.Dict, spooled bool) (ended <-chan error, err error) {
	briefing := value.DictOf("job", load, "opts", env.Opts, "grains", env.Grains, "credentials", p.agent.Credentials(), "spooled", spooled)
	if env.Pillar != nil {
		briefing.Set("pillar", env.Pillar)
	}
	packed, packErr := wire.MarshalExact(briefing)
	program, programErr := ownProgram()
	if err := errors.Join(packErr, programErr); err != nil {
		return nil, err
	}
	jid := load.Text("jid")
	child := &exec.Cmd{Path: program, Args: []string{"salt-minion", JobFlag, jid}, Stderr: os.Stderr, SysProcAttr: detached()}
	if launcher := p.daemon.launcher(); launcher != nil {
		child.Path, child.Args = launcher[0], append(slices.Clone(launcher), JobFlag, jid)
	}
	pipe, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	if err := p.daemon.running.AddProcess(load, child.Process.Pid); err != nil {
		p.log.Warn("A job cannot be recorded, so saltutil.running will not show it", "jid", jid, "error", err)
	}
	_, _ = pipe.Write(packed) // a child that cannot read it all fails, and Wait says so
	pipe.Close()
	result := make(chan error, 1)
	go func() {
		err := child.Wait()
		p.daemon.running.RemoveProcess(jid)
		result <- err
	}()
	return result, nil
}

// ownProgram names the program that is running, even once an upgrade has replaced its file.
func ownProgram() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// RunJob is the whole life of a job's own process. It reads what the daemon
// wrote to stdin, runs the job and sends its return.
func RunJob(ctx context.Context, stdin io.Reader, stderr io.Writer, parse WordParser) error {
	memory.DelayCollection()
	packed, err := io.ReadAll(stdin)
	if err != nil {
		return err
	}
	briefing, err := wire.UnmarshalExact(packed)
	if err != nil {
		return fmt.Errorf("%s is for the daemon's own use: %w", JobFlag, err)
	}
	opts, load := briefing.Dict("opts"), briefing.Dict("job")
	log, closeLog, err := logging.New(opts, stderr)
	if err != nil {
		return err
	}
	defer closeLog()
	a, err := agent.New(opts, briefing.Dict("grains"), log)
	if err != nil {
		return err
	}
	defer a.Close()
	if err := a.Resume(briefing.Dict("credentials")); err != nil {
		return err
	}
	defer jobs.NewTable(opts.Text("cachedir")).RemoveProcess(load.Text("jid"))
	claim, err := spoolOf(opts).Claim(load.Text("jid"))
	if err == nil { // else the daemon could not begin it either, and has said so
		defer claim.Release()
	}
	if briefing.Get("spooled") == true && answeredFor(claim, err) {
		return nil
	}
	w := worker{opts: opts, agent: a, log: log, parse: parse}
	w.perform(ctx, w.environment(briefing.Dict("grains"), briefing.Dict("pillar"), parent{w}), nil, load, func(fields *value.Dict) {
		w.deliver(context.WithoutCancel(ctx), claim, load, fields)
	})
	return nil
}

// answeredFor reports whether a daemon has already taken the job for dead, as one does that starts before the job's process has its claim.
func answeredFor(claim *spool.Claim, err error) bool {
	return err == nil && claim.Return != nil || errors.Is(err, fs.ErrNotExist) || errors.As(err, new(*lock.HeldError))
}
