package nr

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func (m module) taskFunction() *fn.Function {
	return fn.Acting("task", m.task, fn.Docs("nr")(
		"Run a Nornir task on each host: one that Brine has under its import path, or a Python file that defines task.",
		"task nornir_napalm.plugins.tasks.napalm_get getters='[facts]'"))
}

type taskArgs struct {
	Plugin   string      `arg:"plugin,required" doc:"The task's import path, or the file's URL."`
	Keywords *value.Dict `arg:",extra" doc:"The task's arguments, and those that every nr function takes."`
}

func (m module) task(ctx context.Context, job *fn.Job, a taskArgs) (value.Value, error) {
	args := bind.Args{Keywords: a.Keywords}
	if isURL(a.Plugin) {
		return subcall(a.Plugin, m.pythonTask(a.Plugin)).Call(ctx, job, args)
	}
	// A library exports each task at several depths, so only the ends of a path count.
	library, _, _ := strings.Cut(a.Plugin, ".")
	name := library + "." + a.Plugin[strings.LastIndexByte(a.Plugin, '.')+1:]
	tasks := libraryTask{m, a.Plugin}.all()
	maps.Copy(tasks, saltTasksByName())
	if tasks[name] == nil {
		names := slices.Sorted(maps.Keys(tasks))
		return nil, mistake("Brine has no task %s", a.Plugin).
			WithHint("write it as a salt:// file that defines task, or use one of %s", strings.Join(names, ", ")).Suggest(name, names)
	}
	return tasks[name].Call(ctx, job, args)
}

// saltTasksByName returns nornir-salt's tasks, each of which is what a function of this module does.
func saltTasksByName() map[string]*fn.Function {
	tasks := map[string]*fn.Function{}
	for task, call := range map[string]struct{ function, plugin string }{
		"netmiko_send_commands": {"cli", "netmiko"}, "scrapli_send_commands": {"cli", "scrapli"}, "napalm_send_commands": {"cli", "napalm"},
		"netmiko_send_config": {"cfg", "netmiko"}, "scrapli_send_config": {"cfg", "scrapli"}, "napalm_configure": {"cfg", "napalm"},
		"ncclient_call": {"nc", "ncclient"}, "scrapli_netconf_call": {"nc", "scrapli"},
		"salt_cfg_gen": {"cfg_gen", ""}, "tcp_ping": {"tping", ""}, "files": {"file", ""},
		"http_call": {"http", ""}, "pygnmi_call": {"gnmi", ""}, "puresnmp_call": {"snmp", ""},
	} {
		tasks["nornir_salt."+task] = fn.Foreign(fn.Declare[openArgs](task, fn.Doc{}), func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
			keywords := args.Keywords.Clone()
			keywords.Set("add_details", cmp.Or(keywords.Get("add_details"), value.Value(false)))
			if call.plugin != "" {
				keywords.Set("plugin", call.plugin)
			} else if task == "tcp_ping" {
				keywords.Delete("dry_run") // it changes nothing
			}
			return job.Call(ctx, "nr."+call.function, bind.Args{Keywords: keywords})
		})
	}
	return tasks
}
