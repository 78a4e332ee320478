package minion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// JobFlag is the first argument of a job's own process. The job's id follows, for ps to show.
const JobFlag = "--run-job"

// runInChild starts a process for a job. That sends the return itself; if it
// dies first, the daemon says so in its place.
func (d *daemon) runInChild(ctx context.Context, env builtin.Environment, load *value.Dict) {
	ended, err := d.startChild(env, load)
	if err != nil {
		d.deliver(ctx, load, failure("ERROR: the job was not run: cannot start its process: %v", err).fields())
		return
	}
	select {
	case err = <-ended:
		if err != nil {
			d.log.Warn("A job's process died", "jid", load.Text("jid"), "reason", err)
			d.deliver(ctx, load, failure("ERROR: the job's process ended before it had a result: %v", err).fields())
		}
	case <-ctx.Done(): // the job goes on without us
	}
}

func (d *daemon) startChild(env builtin.Environment, load *value.Dict) (ended <-chan error, err error) {
	briefing := value.DictOf("job", load, "opts", env.Opts, "grains", env.Grains, "credentials", d.agent.Credentials())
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
	pipe, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	if err := d.running.AddProcess(load, child.Process.Pid); err != nil {
		d.log.Warn("A job cannot be recorded, so saltutil.running will not show it", "jid", jid, "error", err)
	}
	_, _ = pipe.Write(packed) // a child that cannot read it all fails, and Wait says so
	pipe.Close()
	result := make(chan error, 1)
	go func() {
		err := child.Wait()
		d.running.RemoveProcess(jid)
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
	w := worker{opts: opts, agent: a, log: log, parse: parse, running: jobs.NewTable(opts.Text("cachedir"))}
	defer w.running.RemoveProcess(load.Text("jid"))
	fields := w.perform(ctx, w.environment(briefing.Dict("grains"), briefing.Dict("pillar"), parent{w}), load)
	w.deliver(context.WithoutCancel(ctx), load, fields)
	return nil
}
