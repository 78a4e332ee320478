// Package slsutil is the execution module of helpers for templates: merging,
// serializing, rendering and searching the state tree.
package slsutil

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/serializers"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ sources *source.Fetcher }

// New returns the module's functions.
func New(sources *source.Fetcher) []*fn.Function {
	m, t := module{sources}, tree{sources.Server}
	doc := fn.Docs("slsutil")
	return []*fn.Function{
		fn.ReadOnly("update", update, doc("Merge one mapping into another, in place.", "update '{a: 1}' '{b: 2}'")),
		fn.ReadOnly("merge", merge, doc("Return one mapping merged over another.", "merge '{a: 1}' '{b: 2}'")),
		fn.ReadOnly("merge_all", mergeAll, doc("Return a list of mappings merged in order.", "merge_all '[{a: 1}, {b: 2}]'")),
		fn.ReadOnly("serialize", serialize, doc("Write data as yaml, json, configparser, keyvalue or python.", "serialize json '{a: 1}' indent=2")),
		fn.ReadOnly("deserialize", deserialize, doc("Read yaml, json, configparser or keyvalue.", "deserialize yaml 'a: 1'")),
		fn.ReadOnly("banner", banner, doc("Make a comment box for the top of a managed file.", "banner width=60")),
		fn.ReadOnly("boolstr", boolstr, doc("Turn a truth value into one of two words.", "boolstr True enabled disabled")),
		fn.ReadOnly("file_exists", t.fileExists, doc("Report whether the state tree has a file.", "file_exists web/init.sls")),
		fn.ReadOnly("dir_exists", t.dirExists, doc("Report whether the state tree has a folder.", "dir_exists web/files")),
		fn.ReadOnly("path_exists", t.pathExists, doc("Report whether the state tree has a file or folder.", "path_exists web")),
		fn.ReadOnly("findup", t.findup, doc("Find a file in a folder of the state tree, or in one above it.", "findup web/config map.jinja")),
		fn.Acting("renderer", m.renderer, doc("Render a file or text through a pipeline of renderers.", "renderer salt://web/map.yaml")),
	}
}

type rendererArgs struct {
	Path      string      `arg:"path" doc:"A salt:// or other URL, or an absolute path."`
	Text      string      `arg:"string" doc:"Text to render instead."`
	Pipeline  string      `arg:"default_renderer" default:"jinja|yaml" doc:"The pipeline, unless a shebang line names one."`
	Variables *value.Dict `arg:",extra" doc:"Variables for the template; saltenv also selects the environment."`
}

func (m module) renderer(ctx context.Context, job *fn.Job, a rendererArgs) (value.Value, error) {
	if (a.Path == "") == (a.Text == "") {
		return nil, errors.New("give either path or string")
	}
	request := render.Request{
		Source: &diag.Source{Name: "<string>", Text: a.Text}, Saltenv: cmp.Or(a.Variables.Text("saltenv"), "base"),
		SLS: a.Variables.Text("sls"), Context: a.Variables, Pipeline: a.Pipeline,
	}
	if a.Path != "" {
		ref := source.Ref{URL: a.Path, Saltenv: request.Saltenv, SkipVerify: true}
		data, err := m.sources.Read(ctx, job, ref)
		if err != nil {
			return nil, err
		}
		_, name, _ := fileserver.ParseURL(a.Path, request.Saltenv)
		if request.Source, err = diag.NewSource(cmp.Or(name, ref.String()), data); err != nil {
			return nil, err
		}
	}
	return m.sources.Renderer.Data(ctx, job, request)
}

type updateArgs struct {
	Dest       *value.Dict `arg:"dest,required" doc:"The mapping to change."`
	Over       *value.Dict `arg:"upd,required" doc:"The mapping that wins."`
	Recursive  bool        `arg:"recursive_update" default:"true" doc:"Merge inner mappings instead of replacing them."`
	MergeLists bool        `arg:"merge_lists" doc:"Extend lists instead of replacing them."`
}

func update(_ context.Context, _ *fn.Job, a updateArgs) (*value.Dict, error) {
	switch {
	case a.Dest == nil || a.Over == nil:
		return nil, errors.New("dest and upd must both be mappings, but one is None")
	case a.Recursive:
		a.Dest.Merge(a.Over, a.MergeLists)
	default:
		a.Dest.Update(a.Over)
	}
	return a.Dest, nil
}

type strategyArgs struct {
	Strategy   string `arg:"strategy" default:"smart" doc:"smart or recurse; overwrite, which replaces top-level keys; list; or none."`
	Renderer   string `arg:"renderer" default:"yaml" doc:"Changes nothing: smart always means recurse."`
	MergeLists bool   `arg:"merge_lists" doc:"Extend lists instead of replacing them."`
}

// apply returns over merged onto under, which it may change.
func (a strategyArgs) apply(job *fn.Job, under, over *value.Dict) (*value.Dict, error) {
	switch a.Strategy {
	case "smart", "recurse":
		under.Merge(over, a.MergeLists)
	case "overwrite":
		under.Update(over.Copy())
	case "list":
		for key, v := range under.All() {
			if other, ok := over.Lookup(key); ok {
				under.Set(key, value.NewList(v, other))
			}
		}
	case "aggregate":
		return nil, errors.New("the strategy aggregate needs the yamlex renderer, which Brine lacks; use recurse")
	default:
		if a.Strategy != "none" {
			job.Log.Warn(fmt.Sprintf("There is no merging strategy '%s'; using recurse", a.Strategy))
		}
		under.Merge(over, false)
	}
	return under, nil
}

type mergeArgs struct {
	Under *value.Dict `arg:"obj_a,required" doc:"The first mapping."`
	Over  *value.Dict `arg:"obj_b,required" doc:"The mapping that wins."`
	strategyArgs
}

func merge(_ context.Context, job *fn.Job, a mergeArgs) (*value.Dict, error) {
	return a.apply(job, a.Under.Copy(), a.Over)
}

type mergeAllArgs struct {
	Mappings []*value.Dict `arg:"lst,required" doc:"The mappings; a later one wins."`
	strategyArgs
}

func mergeAll(_ context.Context, job *fn.Job, a mergeAllArgs) (all *value.Dict, err error) {
	all = &value.Dict{}
	for _, over := range a.Mappings {
		if all, err = a.apply(job, all, over.Copy()); err != nil {
			return nil, err
		}
	}
	return all, nil
}

type formatArgs struct {
	Format  string      `arg:"serializer,required" doc:"The format."`
	Options *value.Dict `arg:",extra" doc:"The format's options, such as indent or default_flow_style."`
}

type serializeArgs struct {
	formatArgs
	Data value.Value `arg:"obj,required" doc:"The data."`
}

func serialize(_ context.Context, _ *fn.Job, a serializeArgs) (string, error) {
	return serializers.Serialize(a.Format, a.Data, a.Options)
}

type deserializeArgs struct {
	formatArgs
	Text string `arg:"stream_or_string,required" doc:"The text."`
}

func deserialize(_ context.Context, _ *fn.Job, a deserializeArgs) (value.Value, error) {
	return serializers.Deserialize(a.Format, &diag.Source{Name: "<string>", Text: a.Text}, a.Options)
}

type boolstrArgs struct {
	Value bool   `arg:"value,required" doc:"What to judge."`
	True  string `arg:"true" default:"true" doc:"The word for true."`
	False string `arg:"false" default:"false" doc:"The word for false."`
}

func boolstr(_ context.Context, _ *fn.Job, a boolstrArgs) (string, error) {
	if a.Value {
		return a.True, nil
	}
	return a.False, nil
}
