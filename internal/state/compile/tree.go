package compile

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// Render renders an SLS file, or a top file when sls is "".
type Render func(ctx context.Context, source *diag.Source, saltenv, sls string) (value.Value, error)

// Tree is a state tree, as one job sees it.
type Tree struct {
	files   fileserver.Client
	render  Render
	opts    *value.Dict
	options struct {
		AutoOrder  bool     `arg:"state_auto_order" default:"true"`
		MaxNesting int      `arg:"max_nesting" default:"500"`
		Saltenv    string   `arg:"saltenv"`
		Top        string   `arg:"state_top" default:"top.sls"`
		TopEnv     string   `arg:"state_top_saltenv"`
		Strategy   string   `arg:"top_file_merging_strategy" default:"merge"`
		DefaultTop string   `arg:"default_top" default:"base"`
		EnvOrder   []string `arg:"env_order"`
	}
}

// NewTree makes a Tree.
func NewTree(files fileserver.Client, render Render, opts *value.Dict) (*Tree, error) {
	t := &Tree{files: files, render: render, opts: opts}
	return t, bind.Decode(opts, &t.options)
}

// Load renders the given SLS files and all that they include.
func (t *Tree) Load(ctx context.Context, refs []top.Ref) (*High, error) {
	l := t.newLoader()
	for _, ref := range refs {
		l.loadMatches(ctx, ref, 0)
	}
	return l.finish()
}

// LoadData is Load for an SLS file that is already rendered.
func (t *Tree) LoadData(ctx context.Context, data value.Value, saltenv string, origin diag.Pos) (*High, error) {
	l := t.newLoader()
	l.take(ctx, data, top.Ref{Env: saltenv}, origin, 0)
	return l.finish()
}

// firstAutoOrder leaves the lower numbers to users.
const firstAutoOrder = 10000

type loader struct {
	*Tree
	problems
	catalog   *fileserver.Catalog
	high      High
	seen      map[[2]string]bool
	nextOrder int
}

func (t *Tree) newLoader() *loader {
	return &loader{Tree: t, catalog: fileserver.NewCatalog(t.files), seen: map[[2]string]bool{}, nextOrder: firstAutoOrder}
}

func (l *loader) finish() (*High, error) {
	l.high.verify(&l.problems)
	return &l.high, errors.Join(l.problems...)
}

func (l *loader) loadMatches(ctx context.Context, ref top.Ref, depth int) {
	if depth > l.options.MaxNesting {
		l.add(diag.Exceeded(ref.Pos, "includes are nested too deeply", "max_nesting", l.options.MaxNesting))
		return
	}
	names, err := l.catalog.Expand(ctx, ref.Env, ref.Name)
	l.add(err)
	for _, ref.Name = range names {
		if key := [2]string{ref.Env, ref.Name}; !l.seen[key] {
			l.seen[key] = true
			l.load(ctx, ref, depth)
		}
	}
}

// load reads one file. Its errors, and those of the files below it, learn that ref led there.
func (l *loader) load(ctx context.Context, ref top.Ref, depth int) {
	before := len(l.problems)
	source, err := l.catalog.Read(ctx, ref.Env, ref.Name)
	if err == nil {
		var data value.Value
		if data, err = l.render(ctx, source, ref.Env, ref.Name); err == nil {
			l.take(ctx, data, ref, diag.Pos{Source: source}, depth)
		}
	}
	l.add(err)
	for i := before; i < len(l.problems); i++ {
		l.problems[i] = diag.At(diag.Compile, ref.Pos, l.problems[i])
	}
}

// take adds a file's states. Those that it includes come after them in the high data, and yet run first.
func (l *loader) take(ctx context.Context, data value.Value, ref top.Ref, origin diag.Pos, depth int) {
	s := sheet{problems: &l.problems, sls: ref.Name, env: ref.Env}
	s.parse(data, origin)
	for _, b := range s.blocks {
		l.add(l.high.add(b))
	}
	l.high.extends = append(l.high.extends, s.extends...)
	l.high.Exclude(s.excludes...)
	for item, pos := range value.Placed(s.includes.Value, s.includes.Pos) {
		if included, ok := l.included(item, ref.Env, pos, origin); ok {
			l.loadMatches(ctx, included, depth+1)
		}
	}
	if l.options.AutoOrder {
		l.number(s.blocks)
	}
}

func (l *loader) included(item value.Value, env string, pos, origin diag.Pos) (top.Ref, bool) {
	if e, ok := value.Sole(item); ok {
		env, item = value.Str(e.Key), e.Value
	}
	name, ok := item.(string)
	if !ok {
		l.addf(pos, "an include must name an SLS file, and is %s", value.Describe(item)).WithHint("write `- name` or `- saltenv: name`")
		return top.Ref{}, false
	}
	path := ""
	if origin.Known() {
		path = origin.Source.Name
	}
	full, ok := fileserver.Resolve(name, path)
	if !ok {
		l.addf(pos, "the include '%s' climbs above the top of the tree", name).WithHint("one dot means this file's folder, and each further dot its parent")
	}
	return top.Ref{Env: env, Name: full, Pos: pos}, ok
}

func (l *loader) number(blocks []*block) {
	for _, b := range blocks {
		for _, d := range b.decls {
			// Salt looks only at the first key of each item, and so overrules any other `order`.
			if own := d.find("order"); own == nil || own.joined {
				d.args = append(d.args, arg{key: "order", value: l.nextOrder})
				l.nextOrder++
			}
		}
	}
}
