package nr

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// rendering says how arguments become each host's own.
type rendering struct {
	Render   nornir.Words `arg:"render,keyword" doc:"The arguments to render for each host, if not the usual ones."`
	Download nornir.Words `arg:"download,keyword" doc:"The arguments to fetch, if they are URLs, and not to render."`
	Saltenv  string       `arg:"saltenv,keyword" default:"base" doc:"Where salt:// files are."`
	Context  *value.Dict  `arg:"context,keyword" doc:"Variables for the templates."`
	Defaults *value.Dict  `arg:"defaults,keyword" doc:"Variables that context overrides."`
	JobData  value.Value  `arg:"job_data,keyword" doc:"The variable job_data; a URL in it is loaded as an SLS file."`
	Engine   string       `arg:"template_engine,keyword,unsupported" default:"jinja"`
}

// templates renders for the hosts of one run.
type templates struct {
	module
	rendering
	job *fn.Job

	// Hosts take turns, as a template may change the job's pillar, or its variables.
	mu        sync.Mutex
	variables *value.Dict
	fetched   map[string]fetched
	copies    dataCopies
}

type fetched struct {
	source *diag.Source
	err    error
}

func (m module) newTemplates(ctx context.Context, job *fn.Job, r rendering) (*templates, error) {
	t := &templates{module: m, rendering: r, job: job, variables: r.Defaults.Copy(), fetched: map[string]fetched{}, copies: dataCopies{}}
	t.variables.Update(r.Context.Copy())
	jobData, err := m.loadJobData(ctx, job, r.JobData, r.Saltenv, true)
	if jobData == nil {
		jobData = value.NewList()
	}
	t.variables.Set("job_data", jobData)
	return t, err
}

// loadJobData looks for URLs at the top, and one level down.
func (m module) loadJobData(ctx context.Context, job *fn.Job, data value.Value, saltenv string, top bool) (_ value.Value, err error) {
	if url, ok := data.(string); ok && isURL(url) {
		return m.loadData(ctx, job, url, saltenv, "")
	} else if !top {
		return data, nil
	}
	switch data := value.Copy(data).(type) {
	case *value.List:
		for i := 0; i < len(data.Items) && err == nil; i++ {
			data.Items[i], err = m.loadJobData(ctx, job, data.Items[i], saltenv, false)
		}
		return data, err
	case *value.Dict:
		for key, item := range data.Clone().All() {
			if item, err = m.loadJobData(ctx, job, item, saltenv, false); err != nil {
				return nil, err
			}
			data.Set(key, item)
		}
		return data, nil
	}
	return data, nil
}

func isURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && slices.Contains([]string{"salt", "http", "https", "ftp", "s3", "swift", "file"}, scheme)
}

// fetch gets a text file.
func (m module) fetch(ctx context.Context, job *fn.Job, url, saltenv string) (*diag.Source, error) {
	ref := source.Ref{URL: url, Saltenv: saltenv, SkipVerify: true}
	data, err := m.Sources.Read(ctx, job, ref)
	if err != nil {
		return nil, err
	}
	_, name, _ := fileserver.ParseURL(url, saltenv)
	return diag.NewSource(cmp.Or(name, ref.String()), data)
}

// loadData gets a file, and renders it as an SLS file is. pipeline may be "".
func (m module) loadData(ctx context.Context, job *fn.Job, url, saltenv, pipeline string) (value.Value, error) {
	file, err := m.fetch(ctx, job, url, saltenv)
	if err != nil {
		return nil, err
	}
	return m.Renderer.Data(ctx, job, render.Request{Source: file, Saltenv: saltenv, Pipeline: pipeline})
}

// renderAll renders arguments for a host. Each text, at any depth, is a template; if it gives a URL, so is that file.
// The argument filename always names a file, and config may be a mapping by host.
func (t *templates) renderAll(ctx context.Context, host nornir.Host, arguments *value.Dict) (*value.Dict, error) {
	if arguments.Len() == 0 {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.variables.Set("host", &hostVariable{host, t.copies, t.variables.Get("job_data")})
	rendered := value.NewDict(arguments.Len())
	for key, v := range arguments.All() {
		name := value.Str(key)
		if byHost, ok := v.(*value.Dict); ok && name == "config" {
			if v, ok = byHost.Lookup(host.Name()); !ok {
				return nil, mistake("config is a mapping by host, and has no '%s'", host.Name())
			}
		}
		v, err := t.renderValue(ctx, name, v)
		if err != nil {
			return nil, err
		}
		rendered.Set(name, v)
	}
	return rendered, nil
}

func (t *templates) renderValue(ctx context.Context, name string, v value.Value) (_ value.Value, err error) {
	switch v := v.(type) {
	case string:
		return t.renderText(ctx, name, v)
	case *value.List, value.Tuple:
		items := slices.Clone(value.Listed(v))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = t.renderValue(ctx, name, items[i])
		}
		return value.NewList(items...), err
	case *value.Dict:
		rendered := v.Clone()
		for key, item := range v.All() {
			if item, err = t.renderValue(ctx, name, item); err != nil {
				return nil, err
			}
			rendered.Set(key, item)
		}
		return rendered, nil
	}
	return v, nil
}

func (t *templates) renderText(ctx context.Context, name, text string) (string, error) {
	download := slices.Contains(t.Download, name)
	wanted := !download && (t.Render == nil || slices.Contains(t.Render, name))
	expand := func(template *diag.Source) (string, error) {
		if !wanted {
			return template.Text, nil
		}
		return t.Renderer.Text(ctx, t.job, render.Request{Source: template, Saltenv: t.Saltenv, Context: t.variables})
	}
	text, err := expand(&diag.Source{Name: "<" + name + ">", Text: text})
	if isFile := name == "filename" && text != "" || isURL(text) && (wanted || download); err != nil || !isFile {
		return text, err
	}
	file, known := t.fetched[text]
	if !known {
		file.source, file.err = t.fetch(ctx, t.job, strings.TrimSpace(text), t.Saltenv)
		t.fetched[text] = file
	}
	if file.err != nil {
		return "", file.err
	}
	return expand(file.source)
}
