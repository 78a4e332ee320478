// Package pillar has the functions that read a minion's pillar.
package pillar

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// Compile compiles the job's pillar afresh. It fills in what req leaves empty.
type Compile func(ctx context.Context, job *fn.Job, req pillar.Request) (*value.Dict, pillar.Notes, error)

type module struct {
	compile  Compile
	renderer *render.Renderer
}

// New returns the module's functions.
func New(compile Compile, renderer *render.Renderer) []*fn.Function {
	m := module{compile, renderer}
	doc := fn.Docs("pillar")
	return []*fn.Function{
		fn.ReadOnly("get", m.get, doc("Return the value at a key path.", "get db:port default=5432")),
		fn.ReadOnly("fetch", m.get, doc("Another name for pillar.get.", "fetch db:port")),
		fn.ReadOnly("item", m.item, doc("Return the values at some key paths.", "item role db:port")),
		fn.ReadOnly("items", m.items, doc("Compile the pillar afresh and return it.", "items pillarenv=dev")),
		fn.ReadOnly("data", m.items, doc("Another name for pillar.items.", "data")),
		fn.ReadOnly("obfuscate", m.obfuscate, doc("Return the pillar with each value's type in its place.", "obfuscate")),
		fn.ReadOnly("ls", m.ls, doc("List the pillar's top keys.", "ls")),
		fn.ReadOnly("raw", raw, doc("Return the pillar that the minion holds, or one top key of it.", "raw")),
		fn.ReadOnly("keys", keys, doc("List the keys of the mapping at a key path.", "keys db")),
		fn.ReadOnly("filter_by", filterBy, doc("Pick the entry of a table that matches a pillar value.", "filter_by '{web: 80, db: 5432}' role")),
		fn.ReadOnly("file_exists", fileExists, doc("Report whether pillar_roots has a file; for pillar templates.", "file_exists hosts/web1.sls")),
		fn.ReadOnly("explain", m.explain, doc("Give a key's value, the file and line that set it, and what that overrode.", "explain db:port")),
	}
}

type envArgs struct {
	Pillarenv string `arg:"pillarenv" doc:"Compile afresh, from this pillar environment alone."`
	Saltenv   string `arg:"saltenv" doc:"Stands for pillarenv under pillarenv_from_saltenv."`
}

func (a envArgs) request(job *fn.Job) pillar.Request {
	if value.Truthy(job.Opts().Get("pillarenv_from_saltenv")) {
		a.Pillarenv = cmp.Or(a.Pillarenv, a.Saltenv)
	}
	return pillar.Request{Pillarenv: a.Pillarenv}
}

// held returns the job's pillar, or another environment's.
func (m module) held(ctx context.Context, job *fn.Job, a envArgs) (*value.Dict, error) {
	if a == (envArgs{}) {
		return job.Pillar(ctx)
	}
	data, _, err := m.compile(ctx, job, a.request(job))
	return data, err
}

type getArgs struct {
	Key        string     `arg:"key,required" doc:"A path such as db:port."`
	Default    bind.Given `arg:"default" doc:"What to return when it is missing; empty text if not given."`
	Merge      bool       `arg:"merge" doc:"Lay the value over a copy of the default."`
	MergeLists *bool      `arg:"merge_nested_lists" doc:"Join lists in that merge; pillar_merge_lists if not given."`
	Delimiter  string     `arg:"delimiter" default:":" doc:"What separates the keys of a path."`
	envArgs
}

func (m module) get(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
	data, err := m.held(ctx, job, a.envArgs)
	if err != nil {
		return nil, err
	}
	found, ok := value.Traverse(data, a.Key, a.Delimiter)
	if a.Merge {
		if merged, fits := a.merged(job, found, ok); fits {
			return merged, nil
		}
	}
	switch {
	case ok:
		return found, nil
	case a.Default.Set:
		return a.Default.Value, nil
	case value.Truthy(job.Opts().Get("pillar_raise_on_missing")):
		return nil, notFound(data, a.Key)
	}
	return "", nil
}

// merged lays what was found over the default, if both are mappings or both lists.
func (a getArgs) merged(job *fn.Job, found value.Value, present bool) (value.Value, bool) {
	switch base := a.Default.Value.(type) {
	case *value.Dict:
		over, ok := found.(*value.Dict)
		if a.MergeLists == nil {
			a.MergeLists = new(value.Truthy(job.Opts().Get("pillar_merge_lists")))
		}
		base = base.Copy()
		base.Merge(over, *a.MergeLists)
		return base, ok || !present
	case *value.List:
		_, ok := found.(*value.List)
		return value.NewList(value.AppendMissing(value.Listed(value.Copy(base)), value.Listed(found))...), ok || !present
	}
	return nil, false
}

func notFound(data *value.Dict, key string) error {
	return diag.Errorf(diag.Execution, diag.Pos{}, "Pillar key not found: %s", key).Suggest(key, data.Names())
}

type itemArgs struct {
	Keys      []string    `arg:",rest"`
	Default   value.Value `arg:"default" default:"" doc:"What stands for a missing key."`
	Delimiter string      `arg:"delimiter" default:":" doc:"What separates the keys of a path."`
	envArgs
}

func (m module) item(ctx context.Context, job *fn.Job, a itemArgs) (*value.Dict, error) {
	data, err := m.held(ctx, job, a.envArgs)
	items := value.NewDict(len(a.Keys))
	for _, key := range a.Keys {
		found, ok := value.Traverse(data, key, a.Delimiter)
		if !ok {
			found = a.Default
		}
		items.Set(key, found)
	}
	return items, err
}

type itemsArgs struct {
	Keys      []string    `arg:",rest"`
	Pillar    value.Value `arg:"pillar" doc:"Data to lay over the pillar."`
	PillarEnc string      `arg:"pillar_enc" doc:"The renderer that decrypts that data: gpg."`
	envArgs
}

func (m module) items(ctx context.Context, job *fn.Job, a itemsArgs) (*value.Dict, error) {
	if len(a.Keys) > 0 {
		return m.item(ctx, job, itemArgs{Keys: a.Keys, Default: "", Delimiter: ":", envArgs: a.envArgs})
	}
	req := a.request(job)
	var err error
	if req.Override, err = pillar.ReadOverride(ctx, job, m.renderer, a.Pillar, a.PillarEnc); err != nil {
		return nil, err
	}
	data, _, err := m.compile(ctx, job, req)
	return data, err
}

func (m module) ls(ctx context.Context, job *fn.Job, a itemsArgs) ([]value.Value, error) {
	data, err := m.items(ctx, job, a)
	return data.Keys(), err
}

func (m module) obfuscate(ctx context.Context, job *fn.Job, a itemsArgs) (value.Value, error) {
	data, err := m.items(ctx, job, a)
	if err != nil {
		return nil, err
	}
	return typesOf(data), nil
}

func typesOf(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Dict:
		types := &value.Dict{Ordered: v.Ordered}
		for key, item := range v.All() {
			types.Set(key, typesOf(item))
		}
		return types
	case *value.List:
		types := value.NewList()
		for _, item := range v.Items {
			types.Append(typesOf(item))
		}
		return types
	}
	return "<" + value.TypeName(v) + ">"
}

type rawArgs struct {
	Key value.Value `arg:"key" doc:"A top key; not a path."`
}

func raw(ctx context.Context, job *fn.Job, a rawArgs) (value.Value, error) {
	data, err := job.Pillar(ctx)
	if !value.Truthy(a.Key) {
		return data.Clone(), err
	}
	if found, ok := data.Lookup(a.Key); ok {
		return found, nil
	}
	return &value.Dict{}, err
}

type keysArgs struct {
	Key       string `arg:"key,required" doc:"A path such as db:users."`
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the keys of a path."`
}

func keys(ctx context.Context, job *fn.Job, a keysArgs) ([]value.Value, error) {
	data, err := job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	found, ok := value.Traverse(data, a.Key, a.Delimiter)
	if !ok {
		return nil, notFound(data, a.Key)
	}
	mapping, ok := found.(*value.Dict)
	if !ok {
		return nil, diag.Errorf(diag.Execution, diag.Pos{}, "the pillar key %s holds %s, not a mapping", a.Key, value.Describe(found))
	}
	return mapping.Keys(), nil
}

type filterByArgs struct {
	Table   *value.Dict `arg:"lookup_dict,required" doc:"Entries by the value, or a glob of it."`
	Key     string      `arg:"pillar,required" doc:"The key path whose value chooses."`
	Merge   value.Value `arg:"merge" doc:"A mapping to lay over the chosen entry."`
	Default value.Value `arg:"default" default:"default" doc:"The key of the entry for any other value."`
	Base    value.Value `arg:"base" doc:"The key of an entry to merge the chosen one over."`
}

func filterBy(ctx context.Context, job *fn.Job, a filterByArgs) (value.Value, error) {
	data, err := job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	asGrains := fn.NewJob(job.Functions, fn.Data{}, job.Log)
	asGrains.SetGrains(data)
	return asGrains.Call(ctx, "grains.filter_by", bind.Positional(a.Table, a.Key, a.Merge, a.Default, a.Base))
}

type fileExistsArgs struct {
	Path    string `arg:"path,required" doc:"A path inside a pillar root."`
	Saltenv string `arg:"saltenv" doc:"Look in this environment alone."`
}

func fileExists(_ context.Context, job *fn.Job, a fileExistsArgs) (bool, error) {
	roots, err := fileserver.NewRoots(job.Opts(), "pillar_roots")
	if err != nil {
		return false, err
	}
	envs := job.Opts().Dict("pillar_roots").Names()
	if a.Saltenv != "" {
		envs = []string{a.Saltenv}
	}
	return slices.ContainsFunc(envs, func(env string) bool {
		_, _, err := roots.Find(env, a.Path)
		return err == nil
	}), nil
}

type explainArgs struct {
	Key string `arg:"key,required" doc:"A path such as db:port."`
	envArgs
}

func (m module) explain(ctx context.Context, job *fn.Job, a explainArgs) (*value.Dict, error) {
	req := a.request(job)
	req.Explain = a.Key
	data, notes, err := m.compile(ctx, job, req)
	if err != nil {
		return nil, err
	}
	if mistakes := value.Listed(data.Get(pillar.ErrorsKey)); len(mistakes) > 0 {
		return nil, fmt.Errorf("the pillar has errors, which pillar.get %s lists; the first is: %s", pillar.ErrorsKey, value.Str(mistakes[0]))
	}
	found, ok := value.Traverse(data, a.Key, ":")
	if !ok {
		return nil, notFound(data, a.Key)
	}
	if len(notes.History) == 0 {
		return nil, diag.Errorf(diag.Execution, diag.Pos{}, "the master does not say where %s was set", a.Key).WithHint("only a Brine master can")
	}
	last, _ := notes.History[0].(*value.Dict)
	return value.DictOf("value", found, "source", last.Get("source"), "overrides", value.NewList(notes.History[1:]...)), nil
}
