// Package guest is the far end of salt-ssh: a minion for the length of one job,
// whose master is at the other end of its standard input and output.
package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/ssh/conduit"
	"github.com/brine-project/brine/internal/value"
)

// exitUnknownFunction is salt-call's status for that.
const exitUnknownFunction = 255

// Run is the whole life of the process. A job that has begun goes on if the connection is lost, as on a minion.
func Run(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	outliveConnection()
	out, in := conduit.NewSender(stdout), conduit.NewReceiver(stdin, math.MaxInt32/2, func(string) {})
	if err := out.Send(conduit.Hello, conduit.Greeting()); err != nil {
		return err
	}
	briefing, err := in.Next()
	if err != nil {
		return fmt.Errorf("%s is for salt-ssh's own use: %w", conduit.Flag, err)
	}
	result, err := visit(ctx, briefing, newTunnel(in, out))
	if err != nil {
		result = fault(1, "%v", err)
	}
	if err := out.Send(conduit.Result, result); err != nil {
		return out.Send(conduit.Result, fault(1, "the job ran, but its result cannot be sent: %v", err))
	}
	return nil
}

func fault(retcode int, format string, args ...any) *value.Dict {
	return value.DictOf("retcode", retcode, "error", fmt.Sprintf(format, args...))
}

func visit(ctx context.Context, briefing *value.Dict, master *tunnel) (*value.Dict, error) {
	id := briefing.Text("id")
	data, err := claimDataDir(briefing.Text("dir"))
	if err := errors.Join(err, pki.CheckID(id)); err != nil {
		return nil, err
	}
	home := filepath.Join(data, id) // one machine may be in a roster twice
	if value.Truthy(briefing.Get("wipe")) {
		defer os.Remove(data)
		defer os.RemoveAll(home)
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	if mask, given := briefing.Get("umask").(int); given {
		setUmask(mask)
	}
	overrides := briefing.Dict("opts").Clone()
	overrides.Update(value.DictOf("id", id, "root_dir", home, "file_client", "remote", "thin_dir", briefing.Get("dir")))
	loaded, err := config.Load(config.Minion, home, overrides)
	if err != nil {
		return nil, err
	}
	loaded.Opts.Set("__cli", "salt-ssh")
	log, closeLog, err := logging.New(loaded.Opts, master.out)
	if err != nil {
		return nil, err
	}
	defer closeLog()
	for _, warning := range loaded.Warnings {
		log.Warn(warning.Error())
	}
	ctx = scope.Begin(ctx)
	job, err := newJob(ctx, builtin.Environment{Opts: loaded.Opts, Log: log}, master.request)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	if briefing.Has("mine") {
		return share(ctx, job, briefing.Dict("mine"))
	}
	return call(ctx, job, briefing.Dict("job")), nil
}

// newJob first brings the tree's own modules and grains, as Salt sends them with every job.
func newJob(ctx context.Context, env builtin.Environment, master agent.Tunnel) (*fn.Job, error) {
	a, err := agent.Through(master, env.Opts, env.Log)
	if err != nil {
		return nil, err
	}
	env.Files, env.Pillars, env.Tops, env.Request = a.Files(), a, a.Tops, a.Request
	if env.Opts, err = a.WithStateOptions(ctx, env.Opts); err != nil {
		return nil, err
	}
	env.Opts.Set("state_events", false) // a guest has no place on the master's bus
	envs, kinds := []string{cmp.Or(env.Opts.Text("saltenv"), "base")}, []string{"modules", "states", "grains", "renderers", "utils"}
	if _, err := builtin.Sync(ctx, env, envs, kinds, nil, nil); err != nil {
		env.Log.Warn("The tree's own modules may be out of date", "error", err)
	}
	if env.Grains, err = builtin.CollectGrains(ctx, env.Opts, env.Log); err != nil {
		return nil, err
	}
	return builtin.NewJob(env)
}

func call(ctx context.Context, job *fn.Job, load *value.Dict) *value.Dict {
	f, err := job.Functions.Lookup(load.Text("fun"))
	if err != nil {
		return fault(exitUnknownFunction, "%v", err)
	}
	job.ID, job.Publication = load.Text("jid"), load
	if !f.ReadOnly { // saltutil.running shows it meanwhile
		running := jobs.NewTable(job.Opts().Text("cachedir"))
		if err := running.AddProcess(load, os.Getpid()); err != nil {
			job.Log.Debug("The job was not recorded as running", "error", err)
		}
		defer running.RemoveProcess(job.ID)
	}
	result, err := f.Call(ctx, job, jobs.Unpack(value.Listed(load.Get("arg")), func(string) *value.Dict { return nil }))
	switch {
	case diag.KindOf(err) == diag.Argument:
		return fault(1, "Passed invalid arguments: %v", err)
	case err != nil:
		return fault(1, "Error running '%s': %v", f.Name, err)
	}
	return value.DictOf("retcode", jobs.RetcodeOf(job, result), "return", result, "out", f.Outputter)
}

// share gives the master the result of a mine function, if the roster, the pillar or the master declares it.
func share(ctx context.Context, job *fn.Job, order *value.Dict) (*value.Dict, error) {
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	name := order.Text("name")
	for _, declared := range []*value.Dict{order.Dict("roster"), pillar.Dict("mine_functions"), order.Dict("master")} {
		if entry, ok := declared.Lookup(name); ok {
			_, err = job.Call(ctx, "mine.update", bind.Args{Keywords: value.DictOf("mine_functions", value.DictOf(name, entry))})
			break
		}
	}
	return value.DictOf("retcode", 0), err
}
