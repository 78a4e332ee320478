package nr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/value"
)

// common are the arguments of every function that runs a task. All are keywords.
type common struct {
	nornir.Filters
	nornir.Shape
	nornir.Overrides
	rendering
	processing
	examining
	keeping
	reporting
	Worker value.Value `arg:"worker,keyword" doc:"Has no effect: all jobs share one inventory and its connections."`
}

// keeping says where results are kept besides.
type keeping struct {
	SaveAs     string      `arg:"tf,keyword" doc:"Save each host's results as a version under this name."`
	SkipFailed bool        `arg:"tf_skip_failed,keyword" doc:"Save nothing for a host that failed."`
	DiffWith   string      `arg:"diff,keyword" doc:"Return the difference from the version saved under this name."`
	Last       value.Value `arg:"last,keyword" doc:"Which version: 1 is the newest."`
	Dump       string      `arg:"dump,keyword" doc:"Save the whole return under this name."`
	InHosts    value.Value `arg:"hcache,keyword" doc:"Keep each host's results in its data, under this key or hcache."`
	InDefaults value.Value `arg:"dcache,keyword" doc:"Keep the whole return in the defaults' data, under this key or dcache."`
}

// A work is what a function does on each host.
type work struct {
	// path is the Nornir task's, which events carry.
	path string
	// key names the result of a host whose task gave an error. "" means the path.
	key string
	// details is the default of add_details.
	details bool
	// templates are the arguments that are rendered for each host, by name. Those that are None stay None.
	templates *value.Dict
	// do adds the host's results to the visit, and is handed the rendered templates. It runs for many hosts at once.
	do func(ctx context.Context, v *nornir.Visit, rendered *value.Dict) error
}

// run is the whole of a function: collect, and then present.
func (m module) run(ctx context.Context, job *fn.Job, c common, w work) (value.Value, error) {
	visits, err := m.collect(ctx, job, c, w)
	if err != nil {
		return nil, err
	}
	c.Details = cmp.Or(c.Details, &w.details)
	return m.present(ctx, job, c, visits), nil
}

// collect does the work on the chosen hosts, processes the results, and saves or compares them.
// An error means that no host was touched.
func (m module) collect(ctx context.Context, job *fn.Job, c common, w work) ([]*nornir.Visit, error) {
	hosts, err := m.devices.Choose(ctx, c.Filters)
	if err != nil {
		return nil, err
	}
	templates, err := m.newTemplates(ctx, job, c.rendering)
	if err != nil {
		return nil, err
	}
	process, err := c.processor()
	if err != nil {
		return nil, err
	}
	suites, err := c.sharedSuites(ctx, templates, hosts)
	if err != nil {
		return nil, err
	}
	last, isNumber := c.Last.(int)
	if c.DiffWith != "" && c.Last != nil && (!isNumber || last < 1) {
		return nil, mistake("with diff, last must be a number from 1")
	}
	progress := m.newProgress(job, c.reporting, w.path, hosts)
	progress.started(ctx)
	visits := m.devices.Run(ctx, hosts, c.Overrides, cmp.Or(w.key, w.path), func(ctx context.Context, v *nornir.Visit) error {
		progress.hostStarted(ctx, v)
		rendered, err := templates.renderAll(ctx, v.Host, w.templates)
		if err == nil {
			err = w.do(ctx, v, rendered)
		}
		process(v)
		progress.hostCompleted(ctx, v, err)
		return err
	})
	c.judge(suites, visits)
	progress.completed(ctx, visits)
	m.archive(c.keeping, last, visits)
	return visits, nil
}

// present shapes results, tells of failures, and sets the job's exit status.
func (m module) present(ctx context.Context, job *fn.Job, c common, visits []*nornir.Visit) value.Value {
	if slices.ContainsFunc(visits, (*nornir.Visit).Failed) {
		job.SetRetcode(1)
	}
	showWatcher(ctx, visits)
	if c.Failures {
		m.reportFailures(ctx, job, visits)
	}
	returned := c.Of(visits)
	if value.Truthy(c.InHosts) {
		m.devices.CacheInHosts(cacheKey(c.InHosts, "hcache"), visits, c.Details != nil && *c.Details)
	}
	if value.Truthy(c.InDefaults) {
		m.devices.CacheInDefaults(cacheKey(c.InDefaults, "dcache"), returned)
	}
	m.dump(job, c.Dump, returned)
	return returned
}

func cacheKey(given value.Value, usual string) string {
	key, _ := given.(string)
	return cmp.Or(key, usual)
}

// archive compares before it saves, so that one call can do both. Its faults become results, as the devices' must not be lost.
func (m module) archive(k keeping, last int, visits []*nornir.Visit) {
	if k.SaveAs == "" && k.DiffWith == "" {
		return
	}
	fail := func(v *nornir.Visit, err error) {
		if err != nil {
			v.Add(nornir.Result{Name: cmp.Or(k.SaveAs, k.DiffWith), Err: fmt.Errorf("the saved results: %w", err)})
		}
	}
	err := m.devices.Archive(func(a *nornir.Archive) error {
		for _, v := range visits {
			fail(v, k.apply(a, last, v))
		}
		return nil
	})
	for _, v := range visits {
		fail(v, err)
	}
}

func (k keeping) apply(a *nornir.Archive, last int, v *nornir.Visit) (err error) {
	results, failed := v.Results, v.Failed()
	if earlier, missing := a.Last(k.DiffWith, v.Host.Name(), last); k.DiffWith != "" && missing == nil && !failed {
		if v.Results, err = a.Compare(earlier, results); err != nil {
			v.Results = results
		}
	}
	if k.SaveAs != "" && (!failed || !k.SkipFailed) {
		err = errors.Join(err, a.Save(k.SaveAs, v.Host.Name(), results))
	}
	return err
}

// dump saves a whole return, if there is a name to save it under.
func (m module) dump(job *fn.Job, name string, returned value.Value) {
	if name == "" {
		return
	}
	err := m.devices.Archive(func(a *nornir.Archive) (err error) {
		text, isText := returned.(string)
		if !isText {
			if text, err = output.Format("pprint", returned, value.DictOf("output_indent", 2)); err != nil {
				return err
			}
		}
		return a.Save(name, m.devices.ID(), []nornir.Result{{Name: "full_results", Value: strings.TrimSuffix(text, "\n")}})
	})
	if err != nil {
		job.Log.Error("The results were not saved: " + err.Error())
		job.SetRetcode(1)
	}
}
