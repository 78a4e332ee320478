// Package config is the execution module that looks a setting up in the
// minion's options, its grains and its pillar.
package config

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("config")
	return []*fn.Function{
		fn.ReadOnly("get", get, doc("Return a value from the options, else the grains, else the pillar; an sdb:// value is fetched.", "get app:port 80")),
		fn.ReadOnly("option", option, doc("Do as config.get does for a plain key, or for the keys that match a glob.", "option mysql.host")),
		fn.ReadOnly("merge", merge, doc("Join the lists or mappings that the options and the pillar have under a key.", "merge schedule")),
		fn.ReadOnly("dot_vals", dotVals, doc("Return the options whose names begin with a word and a dot.", "dot_vals mysql")),
		fn.ReadOnly("items", items, doc("Return all the options.", "items")),
		fn.ReadOnly("backup_mode", backupMode, doc("Return the argument, or else the option backup_mode.", "backup_mode")),
		fn.ReadOnly("manage_mode", manageMode, doc("Write a file mode as four digits.", "manage_mode 644")),
		fn.ReadOnly("valid_fileproto", validFileproto, doc("Report whether a URL has a scheme that sources may use.", "valid_fileproto salt://motd")),
	}
}

// omit says which sources to leave out.
type omit struct{ opts, grains, pillar, master, builtIn bool }

// sources yields the places to look, strongest first. The pillar is compiled only if the search gets that far.
func (o omit) sources(ctx context.Context, job *fn.Job) iter.Seq2[*value.Dict, error] {
	return func(yield func(*value.Dict, error) bool) {
		if !o.opts && !yield(job.Opts(), nil) || !o.grains && !yield(job.Grains(), nil) {
			return
		}
		if !o.pillar || !o.master {
			pillar, err := job.Pillar(ctx)
			if err != nil {
				yield(nil, err)
				return
			}
			if !o.pillar && !yield(pillar, nil) || !o.master && !yield(pillar.Dict("master"), nil) {
				return
			}
		}
		if !o.builtIn {
			yield(builtIn(), nil)
		}
	}
}

// weakestFirst collects the sources in the order that lets each be laid over the last.
func (o omit) weakestFirst(ctx context.Context, job *fn.Job) (all []*value.Dict, _ error) {
	for source, err := range o.sources(ctx, job) {
		if err != nil {
			return nil, err
		}
		all = append(all, source)
	}
	slices.Reverse(all)
	return all, nil
}

func (o omit) find(ctx context.Context, job *fn.Job, look func(*value.Dict) (value.Value, bool)) (value.Value, bool, error) {
	for source, err := range o.sources(ctx, job) {
		if err != nil {
			return nil, false, err
		}
		if v, ok := look(source); ok {
			return v, true, nil
		}
	}
	return nil, false, nil
}

type getArgs struct {
	Key        string      `arg:"key,required" doc:"The key, or a path such as app:port."`
	Default    value.Value `arg:"default" default:"" doc:"What to return when no source has it."`
	Delimiter  string      `arg:"delimiter" default:":" doc:"What separates the keys of a path."`
	Merge      *string     `arg:"merge" doc:"recurse or overwrite: combine the sources instead of taking the first."`
	OmitOpts   bool        `arg:"omit_opts" doc:"Leave out the options."`
	OmitPillar bool        `arg:"omit_pillar" doc:"Leave out the pillar."`
	OmitMaster bool        `arg:"omit_master" doc:"Leave out the master's options in the pillar."`
	OmitGrains bool        `arg:"omit_grains" doc:"Leave out the grains."`
}

func get(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
	v, ok, err := a.search(ctx, job)
	if err != nil || !ok {
		return a.Default, err
	}
	if !sdb.IsURI(v) {
		return v, nil
	}
	pillar, err := job.Pillar(ctx)
	if ref, ok := sdb.Find(v, job.Opts(), pillar); ok {
		return ref.For(job).Get(ctx)
	}
	return v, err
}

// Unresolved returns a config.get that leaves an sdb:// value as it is written.
func Unresolved() *fn.Function {
	return fn.ReadOnly("config.get", func(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
		v, ok, err := a.search(ctx, job)
		if !ok {
			v = a.Default
		}
		return v, err
	}, fn.Doc{})
}

func (a getArgs) search(ctx context.Context, job *fn.Job) (value.Value, bool, error) {
	if a.Merge != nil {
		return a.merged(ctx, job)
	}
	return omit{opts: a.OmitOpts, grains: a.OmitGrains, pillar: a.OmitPillar, master: a.OmitMaster}.find(ctx, job, func(source *value.Dict) (value.Value, bool) {
		return value.Traverse(source, a.Key, a.Delimiter)
	})
}

// merged combines just the top-level key that the path begins with, so no other grain is worked out.
// Like Salt's, it takes no notice of the omit arguments.
func (a getArgs) merged(ctx context.Context, job *fn.Job) (value.Value, bool, error) {
	if *a.Merge != "recurse" && *a.Merge != "overwrite" {
		job.Log.Warn(fmt.Sprintf("config.get merges by recurse or overwrite; using recurse for '%s'", *a.Merge))
	}
	sources, err := omit{}.weakestFirst(ctx, job)
	top, all := a.Key, &value.Dict{}
	if a.Delimiter != "" {
		top, _, _ = strings.Cut(a.Key, a.Delimiter)
	}
	for _, source := range sources {
		if v, ok := value.Child(source, top); ok {
			if *a.Merge == "overwrite" {
				all.Clear()
			}
			all.Merge(value.DictOf(top, value.Copy(v)), value.Truthy(job.Opts().Get("pillar_merge_lists")))
		}
	}
	v, ok := value.Traverse(all, a.Key, a.Delimiter)
	return v, ok, err
}

type optionArgs struct {
	Key        string      `arg:"value,required" doc:"The key."`
	Default    value.Value `arg:"default" doc:"What to return when no source has it; by default something empty."`
	OmitOpts   bool        `arg:"omit_opts" doc:"Leave out the options."`
	OmitGrains bool        `arg:"omit_grains" doc:"Leave out the grains."`
	OmitPillar bool        `arg:"omit_pillar" doc:"Leave out the pillar."`
	OmitMaster bool        `arg:"omit_master" doc:"Leave out the master's options in the pillar."`
	OmitAll    bool        `arg:"omit_all" doc:"Leave out all four."`
	Wildcard   bool        `arg:"wildcard" doc:"Read the key as a glob, and return a mapping."`
}

func option(ctx context.Context, job *fn.Job, a optionArgs) (value.Value, error) {
	o := omit{opts: a.OmitOpts || a.OmitAll, grains: a.OmitGrains || a.OmitAll, pillar: a.OmitPillar || a.OmitAll, master: a.OmitMaster || a.OmitAll}
	if a.Wildcard {
		found, err := o.matching(ctx, job, func(name string) bool { return pyre.Fnmatch(a.Key, name) })
		if found.Len() == 0 && a.Default != nil {
			return a.Default, err
		}
		return found, err
	}
	v, ok, err := o.find(ctx, job, func(source *value.Dict) (value.Value, bool) { return source.Lookup(a.Key) })
	switch {
	case ok:
		return v, nil
	case a.Default == nil:
		return "", err
	}
	return a.Default, err
}

func (o omit) matching(ctx context.Context, job *fn.Job, wanted func(string) bool) (*value.Dict, error) {
	sources, err := o.weakestFirst(ctx, job)
	found := &value.Dict{}
	for _, source := range sources {
		for _, name := range source.Names() {
			if wanted(name) {
				found.Set(name, source.Get(name))
			}
		}
	}
	return found, err
}

type mergeArgs struct {
	Key        string      `arg:"value,required" doc:"The key."`
	Default    value.Value `arg:"default" default:"" doc:"What to return when no source has it."`
	OmitOpts   bool        `arg:"omit_opts" doc:"Leave out the options."`
	OmitMaster bool        `arg:"omit_master" doc:"Leave out the master's options in the pillar."`
	OmitPillar bool        `arg:"omit_pillar" doc:"Leave out the pillar."`
}

func merge(ctx context.Context, job *fn.Job, a mergeArgs) (joined value.Value, _ error) {
	// Here the master's options outrank the rest of the pillar.
	for _, o := range []omit{{a.OmitOpts, true, true, a.OmitMaster, true}, {true, true, a.OmitPillar, true, true}} {
		for source, err := range o.sources(ctx, job) {
			if err != nil {
				return nil, err
			}
			joined = join(joined, source.Get(a.Key))
		}
	}
	if joined != nil {
		return joined, nil
	}
	if v, ok := builtIn().Lookup(a.Key); ok {
		return v, nil
	}
	return a.Default, nil
}

func join(stronger, weaker value.Value) value.Value {
	switch stronger := stronger.(type) {
	case nil:
		return weaker
	case *value.Dict:
		if under, ok := weaker.(*value.Dict); ok {
			under = under.Clone()
			under.Update(stronger)
			return under
		}
	case *value.List:
		more, _ := value.Sequence(weaker)
		return value.NewList(slices.Concat(stronger.Items, more)...)
	}
	return stronger
}

type dotValsArgs struct {
	Prefix string `arg:"value,required" doc:"The word before the dot."`
}

func dotVals(ctx context.Context, job *fn.Job, a dotValsArgs) (*value.Dict, error) {
	return omit{grains: true, pillar: true, builtIn: true}.matching(ctx, job, func(name string) bool { return strings.HasPrefix(name, a.Prefix+".") })
}

func items(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) { return job.Opts(), nil }

type backupModeArgs struct {
	Backup string `arg:"backup" default:"" doc:"A mode that overrides the option."`
}

func backupMode(ctx context.Context, job *fn.Job, a backupModeArgs) (value.Value, error) {
	if a.Backup != "" {
		return a.Backup, nil
	}
	return option(ctx, job, optionArgs{Key: "backup_mode"})
}

type manageModeArgs struct {
	Mode *string `arg:"mode,required" doc:"The mode, as a number or text."`
}

func manageMode(_ context.Context, _ *fn.Job, a manageModeArgs) (value.Value, error) {
	if a.Mode == nil {
		return nil, nil
	}
	digits := strings.TrimLeft(strings.ReplaceAll(strings.Trim(*a.Mode, `"'`), "0o", "0"), "0")
	return strings.Repeat("0", max(0, 4-len(digits))) + digits, nil
}

type validFileprotoArgs struct {
	URI string `arg:"uri,required" doc:"The URL."`
}

func validFileproto(_ context.Context, _ *fn.Job, a validFileprotoArgs) (bool, error) {
	scheme, _, ok := strings.Cut(strings.ToLower(a.URI), ":")
	return ok && slices.Contains([]string{"salt", "file", "http", "https", "ftp", "swift", "s3"}, scheme), nil
}
