package nr

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// pythonWorkers is few, as each is a process.
const pythonWorkers = 8

type pythonArgs struct {
	Params *value.Dict `arg:",extra"`
	// Connections would have RetryRunner connect first. Each task.run connects as it needs to.
	Connections value.Value `arg:"connection_name"`
	common
}

// pythonTask runs a file's function task in the tree's Python. Its task.run comes back as nr.task.
func (m module) pythonTask(url string) fn.Body[pythonArgs, value.Value] {
	return func(ctx context.Context, job *fn.Job, a pythonArgs) (value.Value, error) {
		file, err := m.fetch(ctx, job, url, a.Saltenv)
		if err != nil {
			return nil, err
		}
		if a.JobData, err = m.loadJobData(ctx, job, a.JobData, a.Saltenv, true); err != nil {
			return nil, err
		}
		// Each call would carry the grains, and each interpreter the pillar, which both grow with the inventory.
		lean := job.Fork()
		lean.SetGrains(&value.Dict{})
		lean.SetPillar(&value.Dict{})
		call := func(ctx context.Context, function string, args ...value.Value) (value.Value, error) {
			return lean.Plugins.Call(ctx, lean, fn.PluginCall{Kind: "nornir", Name: "tasks." + function, Args: bind.Positional(args...)})
		}
		if _, err := call(ctx, "check", url, file.Text); err != nil {
			return nil, err
		}
		a.Workers = cmp.Or(a.Workers, pythonWorkers)
		retries := value.DictOf("run_connect_retry", value.From(a.ConnectRetry), "run_task_retry", value.From(a.TaskRetry))
		if a.Credentials != nil {
			retries.Set("run_creds_retry", value.NewList(a.Credentials...))
		}
		w := work{path: url, templates: a.takeTemplates()}
		w.do = func(ctx context.Context, v *nornir.Visit, rendered *value.Dict) error {
			own := value.DictOf("__task__", rendered.Clone(), "job_data", a.JobData)
			rows, err := call(ctx, "run", url, file.Text, hostForPython(v.Host, own), a.Params, retries)
			for _, row := range value.Listed(rows) {
				fields, _ := row.(*value.Dict)
				v.Add(resultFromPython(fields))
			}
			return err
		}
		return m.run(ctx, job, a.common, w)
	}
}

// takeTemplates takes from the parameters those that salt-nornir renders into host.data["__task__"].
func (a pythonArgs) takeTemplates() *value.Dict {
	names := a.Render
	if names == nil {
		names = []string{"config", "data", "filter", "filter_", "filters", "filename"}
	}
	templates := &value.Dict{}
	for _, name := range slices.Concat(names, a.Download) {
		if v, ok := a.Params.Delete(name); ok {
			templates.Set(name, v)
		}
	}
	return templates
}

func hostForPython(host nornir.Host, more *value.Dict) *value.Dict {
	fields, inherited := host.Describe(), &value.Dict{}
	fields.Dict("data").Update(more)
	for _, layer := range slices.Backward(host.DataLayers()[ownLayers:]) {
		inherited.Update(layer)
	}
	fields.Update(value.DictOf("inherited", inherited, "ancestors", value.Strings(host.Ancestors())))
	return fields
}

func resultFromPython(row *value.Dict) nornir.Result {
	r := nornir.Result{Name: row.Text("name"), Value: row.Get("result"), Changed: value.Truthy(row.Get("changed")), Diff: row.Text("diff"), More: row.Dict("more")}
	if value.Truthy(row.Get("failed")) {
		r.Err = errors.New(cmp.Or(row.Text("exception"), "the task says that it failed"))
	}
	return r
}
