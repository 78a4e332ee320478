package nr

import (
	"cmp"
	"context"
	"strings"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// A libraryTask is one of nornir_netmiko, nornir_scrapli or nornir_napalm. Its one result is named by the path that it was asked for by.
type libraryTask struct {
	module
	path string
}

func (t libraryTask) all() map[string]*fn.Function {
	return map[string]*fn.Function{
		"nornir_netmiko.netmiko_send_command": subcall(t.path, t.netmikoCommand),
		"nornir_netmiko.netmiko_send_config":  subcall(t.path, t.netmikoConfig),
		"nornir_netmiko.netmiko_save_config":  subcall(t.path, t.save),
		"nornir_scrapli.send_command":         subcall(t.path, t.scrapliCommand),
		"nornir_scrapli.send_commands":        subcall(t.path, t.scrapliCommands),
		"nornir_scrapli.send_config":          subcall(t.path, t.scrapliConfig),
		"nornir_scrapli.send_configs":         subcall(t.path, t.scrapliConfig),
		"nornir_napalm.napalm_get":            subcall(t.path, t.get),
		"nornir_napalm.napalm_cli":            subcall(t.path, t.napalmCommands),
		"nornir_napalm.napalm_configure":      subcall(t.path, t.napalmConfig),
		"nornir_napalm.napalm_confirm_commit": subcall(t.path, t.confirm),
		"nornir_napalm.napalm_rollback":       subcall(t.path, t.rollback),
	}
}

type commandOptions struct {
	typing
	common
}

// commands stops at the first that fails, and has join make one result of the outputs, which are in their order.
func (t libraryTask) commands(ctx context.Context, job *fn.Job, plugin string, commands []string, o commandOptions, join func([]value.Value) value.Value) (value.Value, error) {
	parse, err := t.newParser(ctx, job, o.parsing, o.Saltenv)
	if err != nil {
		return nil, err
	}
	return t.run(ctx, job, o.common, work{path: t.path, do: func(ctx context.Context, v *nornir.Visit, _ *value.Dict) error {
		return o.session(ctx, v, plugin, commands, func(ctx context.Context, s *terminal.Session) error {
			outputs := make([]value.Value, len(commands))
			for i, command := range commands {
				output, err := o.run(ctx, s, command)
				r := parse.result(v.Host, t.path, command, output, err)
				if outputs[i] = r.Value; r.Err != nil {
					return r.Err
				}
			}
			v.Add(nornir.Result{Name: t.path, Value: join(outputs)})
			return nil
		})
	}})
}

func only(outputs []value.Value) value.Value { return outputs[0] }

type netmikoCommandArgs struct {
	Command string `arg:"command_string,required"`
	commandOptions
}

func (t libraryTask) netmikoCommand(ctx context.Context, job *fn.Job, a netmikoCommandArgs) (value.Value, error) {
	return t.commands(ctx, job, "netmiko", []string{a.Command}, a.commandOptions, only)
}

type scrapliCommandArgs struct {
	Command string `arg:"command,required"`
	commandOptions
}

func (t libraryTask) scrapliCommand(ctx context.Context, job *fn.Job, a scrapliCommandArgs) (value.Value, error) {
	return t.commands(ctx, job, "scrapli", []string{a.Command}, a.commandOptions, only)
}

type commandsArgs struct {
	Commands []string `arg:"commands,required"`
	commandOptions
}

func (t libraryTask) scrapliCommands(ctx context.Context, job *fn.Job, a commandsArgs) (value.Value, error) {
	return t.commands(ctx, job, "scrapli", a.Commands, a.commandOptions, func(outputs []value.Value) value.Value {
		texts := make([]string, len(outputs))
		for i, output := range outputs {
			texts[i] = value.Str(output)
		}
		return strings.Join(texts, "\n\n")
	})
}

func (t libraryTask) napalmCommands(ctx context.Context, job *fn.Job, a commandsArgs) (value.Value, error) {
	return t.commands(ctx, job, "napalm", a.Commands, a.commandOptions, func(outputs []value.Value) value.Value {
		byCommand := value.NewDict(len(outputs))
		for i, output := range outputs {
			byCommand.Set(a.Commands[i], output)
		}
		return byCommand
	})
}

type getArgs struct {
	Getters  []string    `arg:"getters,required"`
	ByGetter *value.Dict `arg:"getters_options"`
	DryRun   bool        `arg:"dry_run"`
	Options  *value.Dict `arg:",extra"`
	common
}

func (t libraryTask) get(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
	return t.run(ctx, job, a.common, work{path: t.path, do: func(ctx context.Context, v *nornir.Visit, _ *value.Dict) error {
		return nornir.Read(ctx, v, "napalm", openTerminal(v), func(ctx context.Context, s *terminal.Session) error {
			byGetter := value.NewDict(len(a.Getters))
			for _, getter := range a.Getters {
				options := a.Options.Clone()
				options.Update(a.ByGetter.Dict(getter))
				got, err := napalm.Get(ctx, s, getter, options)
				if err != nil {
					return err
				}
				byGetter.Set(getter, got)
			}
			v.Add(nornir.Result{Name: t.path, Value: byGetter})
			return nil
		})
	}})
}

type configOptions struct {
	pushing
	common
}

// config renders only the arguments that nr.task does in salt-nornir, unless it is told of others.
func (t libraryTask) config(ctx context.Context, job *fn.Job, plugin string, o configOptions, arguments *value.Dict) (value.Value, error) {
	if o.Render == nil {
		o.Render = []string{"config", "filename"}
	}
	templates, missing := oneTemplate(t.path, arguments)
	if file, ok := templates.Lookup("config_file"); ok {
		templates = value.DictOf("filename", file)
	}
	w, err := o.work(plugin, t.path, t.path, templates)
	if err := cmp.Or(missing, err); err != nil {
		return nil, err
	}
	return t.run(ctx, job, o.common, w)
}

type netmikoConfigArgs struct {
	Commands value.Value `arg:"config_commands"`
	File     string      `arg:"config_file"`
	configOptions
}

func (t libraryTask) netmikoConfig(ctx context.Context, job *fn.Job, a netmikoConfigArgs) (value.Value, error) {
	return t.config(ctx, job, "netmiko", a.configOptions, value.DictOf("config_commands", a.Commands, "config_file", a.File))
}

type scrapliConfigArgs struct {
	Config  value.Value `arg:"config"`
	Configs value.Value `arg:"configs"`
	configOptions
}

func (t libraryTask) scrapliConfig(ctx context.Context, job *fn.Job, a scrapliConfigArgs) (value.Value, error) {
	return t.config(ctx, job, "scrapli", a.configOptions, value.DictOf("config", a.Config, "configs", a.Configs))
}

type napalmConfigArgs struct {
	Configuration string `arg:"configuration"`
	Filename      string `arg:"filename"`
	configOptions
}

func (t libraryTask) napalmConfig(ctx context.Context, job *fn.Job, a napalmConfigArgs) (value.Value, error) {
	return t.config(ctx, job, "napalm", a.configOptions, value.DictOf("configuration", a.Configuration, "filename", a.Filename))
}

type actArgs struct {
	DryRun bool `arg:"dry_run"`
	common
}

// act runs something that changes a device, and has a result even when it fails.
func (t libraryTask) act(ctx context.Context, job *fn.Job, plugin string, c common, do func(context.Context, *terminal.Session) (nornir.Result, error)) (value.Value, error) {
	return t.run(ctx, job, c, work{path: t.path, do: func(ctx context.Context, v *nornir.Visit, _ *value.Dict) error {
		var r nornir.Result
		err := nornir.Change(ctx, v, plugin, openTerminal(v), func(ctx context.Context, s *terminal.Session) (err error) {
			r, err = do(ctx, s)
			return err
		})
		if r.Name, r.Err = t.path, err; err != nil {
			r.Value = nil
		}
		v.Add(r)
		return nil
	}})
}

type saveArgs struct {
	Command  value.Value `arg:"cmd,unsupported"`
	Confirm  value.Value `arg:"confirm"`
	Response value.Value `arg:"confirm_response"`
	actArgs
}

// save reports a change unless the saved configuration can be seen to be the running one already.
func (t libraryTask) save(ctx context.Context, job *fn.Job, a saveArgs) (value.Value, error) {
	return t.act(ctx, job, "netmiko", a.common, func(ctx context.Context, s *terminal.Session) (nornir.Result, error) {
		running, err := s.Running(ctx)
		if err != nil {
			return nornir.Result{}, err
		}
		saved, unseen := s.Startup(ctx)
		r := nornir.Result{Value: "", Changed: unseen != nil || saved != running}
		if !a.DryRun {
			r.Value, err = s.Save(ctx)
		}
		r.Changed = r.Changed && err == nil
		return r, err
	})
}

func (t libraryTask) confirm(ctx context.Context, job *fn.Job, a actArgs) (value.Value, error) {
	if a.DryRun {
		return nil, mistake("%s has no dry run, %w", t.path, device.ErrNoDryRun)
	}
	return t.act(ctx, job, "napalm", a.common, func(ctx context.Context, s *terminal.Session) (nornir.Result, error) {
		err := s.Confirm(ctx)
		return nornir.Result{Value: "Commit confirm completed", Changed: err == nil}, err
	})
}

func (t libraryTask) rollback(ctx context.Context, job *fn.Job, a actArgs) (value.Value, error) {
	if a.DryRun {
		return nil, mistake("%s has no dry run, %w", t.path, device.ErrNoDryRun)
	}
	return t.act(ctx, job, "napalm", a.common, func(ctx context.Context, s *terminal.Session) (nornir.Result, error) {
		undone, err := s.Rollback(ctx)
		return nornir.Result{Value: "Rollback completed", Changed: undone.Changed, Diff: undone.Diff}, err
	})
}
