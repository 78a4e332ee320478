// Package defaults is the execution module that reads a formula's defaults and
// lays other settings over them.
package defaults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

type module struct{ files fileserver.Client }

// New returns the module's functions.
func New(files fileserver.Client) []*fn.Function {
	doc := fn.Docs("defaults")
	return []*fn.Function{
		fn.ReadOnly("get", module{files}.get, doc("Return a value from a formula's defaults.yaml or defaults.json.", "get nginx:port")),
		fn.ReadOnly("merge", merge, doc("Merge one mapping over another, at every depth.", "merge '{a: {x: 1}}' '{a: {y: 2}}'")),
		fn.ReadOnly("update", update, doc("Put defaults under each value of a mapping.", "update '{web1: {port: 81}, web2: {}}' '{port: 80}'")),
		fn.ReadOnly("deepcopy", deepcopy, doc("Return a copy that shares nothing with the original.", "deepcopy '{a: [1]}'")),
	}
}

type getArgs struct {
	Key     string      `arg:"key,required" doc:"The formula's folder, then optionally a colon and a key path."`
	Default value.Value `arg:"default" default:"" doc:"What to return when the key is missing."`
}

func (m module) get(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
	formula, path, _ := strings.Cut(a.Key, ":")
	all, err := m.load(ctx, job, formula)
	if err != nil || path == "" {
		return all, err
	}
	if v, ok := value.Traverse(all, path, ":"); ok {
		return v, nil
	}
	return a.Default, nil
}

func (m module) load(ctx context.Context, job *fn.Job, formula string) (value.Value, error) {
	for _, format := range []string{"yaml", "json"} {
		name := formula + "/defaults." + format
		data, err := m.files.Read(ctx, "base", name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		source, err := diag.NewSource(name, data)
		if err != nil {
			return nil, err
		}
		if format == "json" {
			return json.Load(source.Text, source)
		}
		all, err := yaml.LoadPlain(source.Text, source, yaml.LimitsFrom(job.Opts()))
		if all == nil {
			all = &value.Dict{}
		}
		return all, err
	}
	return nil, nil
}

type placeArgs struct {
	InPlace     bool `arg:"in_place" default:"true" doc:"Change dest itself, not a copy."`
	ConvertNone bool `arg:"convert_none" default:"true" doc:"Take None for an empty mapping."`
}

// target returns the mapping to change.
func (a placeArgs) target(dest, other *value.Dict) (*value.Dict, error) {
	switch {
	case dest == nil && a.InPlace:
		return nil, errors.New("dest is None, which cannot be changed in place; give in_place=False")
	case (dest == nil || other == nil) && !a.ConvertNone:
		return nil, errors.New("None cannot be merged while convert_none is False") //nolint:staticcheck // None is a name
	case a.InPlace:
		return dest, nil
	}
	return dest.Copy(), nil
}

type mergeArgs struct {
	Dest       *value.Dict `arg:"dest,required" doc:"The mapping to merge into."`
	Src        *value.Dict `arg:"src,required" doc:"The mapping that wins."`
	MergeLists bool        `arg:"merge_lists" doc:"Extend lists instead of replacing them."`
	placeArgs
}

func merge(_ context.Context, _ *fn.Job, a mergeArgs) (*value.Dict, error) {
	dest, err := a.target(a.Dest, a.Src)
	if err == nil {
		dest.Merge(a.Src, a.MergeLists)
	}
	return dest, err
}

type updateArgs struct {
	Dest       *value.Dict `arg:"dest,required" doc:"A mapping of mappings."`
	Defaults   *value.Dict `arg:"defaults,required" doc:"What each of them starts from."`
	MergeLists bool        `arg:"merge_lists" default:"true" doc:"Extend lists instead of replacing them."`
	placeArgs
}

func update(_ context.Context, _ *fn.Job, a updateArgs) (*value.Dict, error) {
	dest, err := a.target(a.Dest, a.Defaults)
	for name, v := range dest.All() {
		own, ok := v.(*value.Dict)
		if !ok && (v != nil || !a.ConvertNone) {
			return nil, fmt.Errorf("each value of dest must be a mapping, but '%s' is %s", value.Str(name), value.Describe(v))
		}
		merged := a.Defaults.Copy()
		merged.Merge(own, a.MergeLists)
		dest.Set(name, merged)
	}
	return dest, err
}

type deepcopyArgs struct {
	Source value.Value `arg:"source,required" doc:"What to copy."`
}

func deepcopy(_ context.Context, _ *fn.Job, a deepcopyArgs) (value.Value, error) {
	return value.Copy(a.Source), nil
}
