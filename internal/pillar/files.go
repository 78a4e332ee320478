package pillar

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// tree is the files that a build is reading: pillar_roots, or those of a Git remote.
type tree struct {
	files    fileserver.Client
	envs     []string // whose top files are read
	has      func(env string) bool
	renderer *render.Renderer
	catalog  *fileserver.Catalog
	rendered map[[2]string]*value.Dict
}

func (b *build) newTree(files fileserver.Client, envs []string, has func(string) bool) tree {
	return tree{files, envs, has, render.New(files, b.templates), fileserver.NewCatalog(files), map[[2]string]*value.Dict{}}
}

// addFiles merges the files that the top files give this minion.
func (b *build) addFiles(ctx context.Context, pillar *value.Dict) {
	b.addMatches(ctx, pillar, b.readTops(ctx))
}

func (b *build) addMatches(ctx context.Context, pillar *value.Dict, tops top.File) {
	refs, err := tops.Match(b.minion(), b.targetOptions())
	if err != nil {
		b.failPrivately("Matching the pillar top file", err)
	}
	for _, ref := range top.Unique(refs) {
		if !b.has(ref.Env) {
			continue // a top file that branches share may name environments that are not here
		}
		for _, ref.Name = range b.expand(ctx, ref) {
			b.merge(pillar, b.load(ctx, include{Ref: ref}))
		}
	}
}

func (b *build) minion() target.Minion {
	return target.Minion{ID: b.req.ID, Grains: b.req.Grains, Pillar: b.visible}
}

func (c *Compiler) targetOptions() target.Options {
	return target.Options{Nodegroups: c.opts.Dict("nodegroups"), RegexTimeout: pyre.TimeoutFrom(c.opts)}
}

func (b *build) environments() []string {
	own := cmp.Or(b.req.Pillarenv, b.req.Saltenv, "base")
	if b.req.Pillarenv != "" || b.Strategy == "none" {
		return []string{own}
	}
	var envs []string
	for _, env := range append([]string{"base"}, b.opts.Dict("pillar_roots").Names()...) {
		if env == ownEnv {
			env = own
		}
		if !slices.Contains(envs, env) && (env == own || b.opts.Dict("pillar_roots").Has(env)) {
			envs = append(envs, env)
		}
	}
	return envs
}

func (b *build) readTops(ctx context.Context) top.File {
	reader := top.Reader{Files: b.files, Render: func(ctx context.Context, source *diag.Source, saltenv string) (value.Value, error) {
		return b.render(ctx, render.Request{Source: source, Saltenv: saltenv})
	}}
	var all top.File
	for _, env := range b.envs {
		file, err := reader.Read(ctx, env, b.Top)
		if err != nil {
			b.failPrivately("Rendering the pillar top file", err)
		}
		all = append(all, file...)
	}
	if b.req.Pillarenv != "" {
		all = all.Only(b.req.Pillarenv)
	}
	all = all.Merged(false)
	for _, section := range all {
		slices.SortStableFunc(section.Targets, func(x, y top.Target) int { return cmp.Compare(x.Order, y.Order) })
	}
	return all
}

func (b *build) expand(ctx context.Context, ref top.Ref) []string {
	names, err := b.catalog.Expand(ctx, ref.Env, ref.Name)
	b.fail(err)
	return names
}

// include is a file to load, and how it was reached.
type include struct {
	top.Ref
	defaults *value.Dict
	under    []string // the keys that its data will be nested under
	depth    int
}

// load returns a file's data, merged with what it includes.
func (b *build) load(ctx context.Context, in include) *value.Dict {
	own, path := b.renderFile(ctx, in)
	listPos := own.Pos("include")
	list, hasIncludes := own.Delete("include")
	b.rendered[[2]string{in.Env, in.Name}] = own
	if _, isList := value.Sequence(list); hasIncludes && !isList {
		b.fail(diag.Errorf(diag.Compile, listPos, "include in the pillar SLS '%s' must be a list", in.Name))
		list = nil
	}
	merged := &value.Dict{}
	addOwn := func() {
		b.notes.trace(b.req.Explain, nest(in.under, own), path)
		b.merge(merged, own.Copy())
	}
	if b.IncludesWin {
		addOwn()
	}
	for item, pos := range value.Placed(list, listPos) {
		b.loadIncluded(ctx, merged, in, path, item, pos)
	}
	if !b.IncludesWin {
		addOwn()
	}
	return merged
}

func (b *build) loadIncluded(ctx context.Context, into *value.Dict, parent include, parentPath string, item value.Value, pos diag.Pos) {
	in := include{Ref: top.Ref{Env: parent.Env, Pos: pos}, defaults: parent.defaults, depth: parent.depth + 1}
	var keys []string
	if e, ok := value.Sole(item); ok {
		settings, _ := e.Value.(*value.Dict)
		item, in.defaults = e.Key, settings.Dict("defaults")
		if key := settings.Get("key"); value.Truthy(key) {
			keys = strings.Split(value.Str(key), ":")
		}
	}
	var inside bool
	if in.Name, inside = fileserver.Resolve(value.Str(item), parentPath); !inside {
		b.fail(diag.Errorf(diag.Compile, pos, "the include '%s' climbs above the top of the pillar tree", value.Str(item)))
		return
	}
	if in.depth > b.MaxNesting {
		b.fail(diag.Exceeded(pos, "pillar includes are nested too deeply", "max_nesting", b.MaxNesting))
		return
	}
	in.Name, in.under = strings.ReplaceAll(in.Name, "/", "."), slices.Concat(parent.under, keys)
	for _, in.Name = range b.expand(ctx, in.Ref) {
		// As in Salt, a file met again gives what it gave before, without its includes; that ends any cycle.
		data, again := b.rendered[[2]string{in.Env, in.Name}]
		if again {
			data = data.Copy()
			b.notes.trace(b.req.Explain, nest(in.under, data), in.Name)
		} else {
			data = b.load(ctx, in)
		}
		if data.Len() > 0 {
			b.merge(into, nest(keys, data))
		}
	}
}

// renderFile returns nil for a file that is empty or at fault.
func (b *build) renderFile(ctx context.Context, in include) (data *value.Dict, path string) {
	source, err := b.catalog.Read(ctx, in.Env, in.Name)
	if errors.Is(err, fs.ErrNotExist) {
		if !in.IgnoreMissing {
			missing := diag.At(diag.Compile, in.Pos, err)
			missing.Msg = "Specified SLS '" + in.Name + "' in environment '" + in.Env + "' is not available in the pillar tree"
			b.fail(missing)
		}
		return nil, ""
	}
	var rendered value.Value
	if err == nil {
		path = source.Name
		rendered, err = b.render(ctx, render.Request{Source: source, Saltenv: in.Env, SLS: in.Name, Context: in.defaults})
	}
	data, isMapping := rendered.(*value.Dict)
	switch {
	case err != nil:
		b.failPrivately("Rendering SLS '"+in.Name+"'", err)
	case !isMapping && value.Truthy(rendered):
		b.fail(diag.Errorf(diag.Compile, diag.Pos{Source: source}, "the pillar SLS '%s' renders to %s, not to a mapping", in.Name, value.Describe(rendered)).
			WithHint("put its data under a key"))
	}
	return data, path
}

func (b *build) render(ctx context.Context, req render.Request) (_ value.Value, err error) {
	if req.Path, err = b.files.Fetch(ctx, req.Saltenv, req.Source.Name); err != nil {
		return nil, err
	}
	return b.renderer.Data(ctx, b.job, req)
}

func nest(keys []string, data *value.Dict) *value.Dict {
	for _, key := range slices.Backward(keys) {
		data = value.DictOf(key, data)
	}
	return data
}
