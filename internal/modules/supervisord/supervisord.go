// Package supervisord is the execution module for the programs that Supervisor runs.
package supervisord

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Control holds the arguments that say how supervisorctl is run.
type Control struct {
	User     string `arg:"user" doc:"Whom to run supervisorctl as."`
	ConfFile string `arg:"conf_file" doc:"Supervisor's configuration file."`
	BinEnv   string `arg:"bin_env" doc:"The path of supervisorctl, or of a virtualenv that has it."`
}

// Run runs supervisorctl with a verb and the names that are not "". A name that ends in a colon is a group.
func (c Control) Run(ctx context.Context, host *machine.View, verb string, names ...string) (proc.Result, error) {
	args := []string{cmp.Or(c.BinEnv, "supervisorctl")}
	if info, err := host.FS.Stat(filepath.Join(c.BinEnv, "bin", "supervisorctl")); c.BinEnv != "" && err == nil && info.Exists() {
		args[0] = filepath.Join(c.BinEnv, "bin", "supervisorctl")
	}
	if c.ConfFile != "" {
		args = append(args, "-c", c.ConfFile)
	}
	args = append(args, "--", verb)
	for _, name := range names {
		if verb == "add" || verb == "remove" || verb == "update" { // these take groups alone
			name, _, _ = strings.Cut(name, ":")
		}
		if name != "" {
			args = append(args, name)
		}
	}
	command, err := host.As(ctx, c.User, proc.Tool(args...))
	if err != nil {
		return proc.Result{}, err
	}
	command.MergeStderr, command.Env = true, append(command.Env, "PYTHONWARNINGS=ignore")
	result, err := command.Run(ctx)
	result.Stdout = strings.TrimSpace(result.Stdout)
	return result, err
}

// Process is a line of Supervisor's status.
type Process struct{ Name, State, Reason string }

// Status lists the processes: all of them, if name is "".
func (c Control) Status(ctx context.Context, host *machine.View, name string) (all []Process, _ error) {
	result, err := c.Run(ctx, host, "status", name)
	for _, line := range machine.Lines(result.Stdout) { // the exit status also tells of stopped processes, so the text must decide
		f := strings.Fields(line)
		if len(f) < 2 || strings.Trim(f[1], "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
			return nil, fmt.Errorf("supervisorctl cannot reach Supervisor: %s", result.Stdout)
		}
		_, reason, _ := strings.Cut(strings.TrimPrefix(line, f[0]), f[1])
		all = append(all, Process{f[0], f[1], strings.TrimSpace(reason)})
	}
	return all, err
}

type module struct{ host *machine.View }

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	m := module{host}
	doc := fn.Docs("supervisord")
	return []*fn.Function{
		fn.Acting("status", m.status, doc("Describe the processes.", "status")),
		fn.Acting("status_raw", m.verb("status", ""), doc("Return Supervisor's own account of the processes.", "status_raw")),
		fn.Acting("start", m.verb("start", "all"), doc("Start a process, or all.", "start worker")),
		fn.Acting("stop", m.verb("stop", "all"), doc("Stop a process, or all.", "stop worker")),
		fn.Acting("restart", m.verb("restart", "all"), doc("Restart a process, or all.", "restart worker")),
		fn.Acting("add", m.verb("add", ""), doc("Take on a group that has been reread.", "add worker")),
		fn.Acting("remove", m.verb("remove", ""), doc("Drop a stopped group.", "remove worker")),
		fn.Acting("reread", func(ctx context.Context, _ *fn.Job, a Control) (string, error) {
			return text(a.Run(ctx, host, "reread"))
		},
			doc("Read the configuration, and say what has changed.", "reread")),
		fn.Acting("update", m.update, doc("Put a changed configuration into effect.", "update")),
		fn.Acting("custom", m.custom, doc("Run any command of supervisorctl's.", "custom avail")),
	}
}

// text gives supervisorctl's output, which holds ERROR if it failed.
func text(result proc.Result, err error) (string, error) {
	if result.Code != 0 && !strings.Contains(result.Stdout, "ERROR") {
		return "ERROR: " + result.Stdout, err
	}
	return result.Stdout, err
}

type nameArg struct {
	Name string `arg:"name" doc:"A process, or a group followed by a colon."`
}

type nameArgs struct {
	nameArg
	Control
}

func (m module) verb(verb, fallback string) fn.Body[nameArgs, string] {
	return func(ctx context.Context, _ *fn.Job, a nameArgs) (string, error) {
		return text(a.Run(ctx, m.host, verb, cmp.Or(a.Name, fallback)))
	}
}

func (m module) status(ctx context.Context, _ *fn.Job, a nameArgs) (*value.Dict, error) {
	processes, err := a.Status(ctx, m.host, a.Name)
	all := &value.Dict{}
	for _, p := range processes {
		all.Set(p.Name, value.DictOf("state", p.State, "reason", p.Reason))
	}
	return all, err
}

type updateArgs struct {
	Control
	nameArg
}

func (m module) update(ctx context.Context, _ *fn.Job, a updateArgs) (string, error) {
	return text(a.Run(ctx, m.host, "update", a.Name))
}

type customArgs struct {
	Command string `arg:"command,required" doc:"The command, with its arguments."`
	Control
}

func (m module) custom(ctx context.Context, _ *fn.Job, a customArgs) (string, error) {
	return text(a.Run(ctx, m.host, a.Command))
}
