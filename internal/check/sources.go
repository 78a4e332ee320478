package check

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
)

// A user is a state that takes files from the tree.
type user struct {
	*compile.Chunk
	function *state.Function
	job      *fn.Job
	env      string
}

func (p *pass) checkSources(ctx context.Context, job *fn.Job, f *state.Function, c *compile.Chunk) {
	u := user{c, f, job, cmp.Or(c.Args.Text("saltenv"), c.Saltenv)}
	for _, name := range []string{"source", "sources", "source_hash", "key_url", "requirements", "name"} {
		if !f.Signature().Has(name) || name == "name" && c.Args.Has("source") {
			continue
		}
		urls, pos := urlsOf(c.Args.Get(name), name == "sources"), c.Args.Pos(name).Or(c.Pos)
		isContent := strings.HasPrefix(name, "source") && name != "source_hash" || name == "name"
		if name == "source" { // a list of choices
			p.checkChoice(ctx, u, urls, pos, isContent)
			continue
		}
		for _, url := range urls {
			p.checkChoice(ctx, u, []string{url}, pos, isContent)
		}
	}
}

// urlsOf reads a source or a list of them. An item may map a source to its digest, or a package to its source.
func urlsOf(v value.Value, byPackage bool) (urls []string) {
	for _, item := range value.Listed(v) {
		if e, ok := value.Sole(item); ok && byPackage {
			item = e.Value
		} else if ok {
			item = e.Key
		}
		if url, ok := item.(string); ok {
			urls = append(urls, url)
		}
	}
	return urls
}

// checkChoice wants one of some sources to exist, and renders the first that does if it is a template.
func (p *pass) checkChoice(ctx context.Context, u user, urls []string, pos diag.Pos, isContent bool) {
	possible := len(urls) == 0
	for _, url := range urls {
		env, name, inTree := fileserver.ParseURL(url, u.env)
		l := p.states.in(env)
		if name = path.Clean(name); !inTree || p.states.hides(env, name) {
			possible = true
		} else if hasUnknown(name) {
			fixed, _, _ := strings.Cut(name, unknownStart)
			fits := func(other string) bool { return mayBe(name, other) }
			possible = possible || slices.ContainsFunc(beginning(l.paths, fixed), fits) || slices.ContainsFunc(beginning(l.dirs, fixed), fits)
		} else if found, ok := l.taken(name, u.Function == "recurse"); ok {
			for _, file := range found {
				if p.imports.used[file] = true; isContent {
					p.checkTemplate(ctx, u, env, file, pos)
				}
			}
			return
		}
	}
	if possible {
		return
	}
	last := urls[len(urls)-1]
	env, name, _ := fileserver.ParseURL(last, u.env)
	err := diag.Errorf(diag.Argument, pos, "%s is not in the environment '%s'", replaceUnknown(last, "*"), env)
	if len(urls) > 1 {
		err.Msg += ", and nor is any source before it"
	}
	if len(p.found) < diag.MostSuggestions {
		err = err.Suggest(name, p.states.in(env).paths)
	}
	p.add(MissingSource, err, false)
}

// taken returns the files that a source stands for.
func (l *listing) taken(name string, folder bool) ([]string, bool) {
	if !folder {
		_, ok := l.byPath[name]
		return []string{name}, ok
	}
	_, ok := slices.BinarySearch(l.dirs, name)
	return beginning(l.paths, strings.TrimPrefix(name+"/", "./")), ok
}

func (p *pass) checkTemplate(ctx context.Context, u user, env, file string, pos diag.Pos) {
	engine, variables := u.template()
	if engine == "" || u.Function == "recurse" && (u.Args.Has("include_pat") || u.Args.Has("exclude_pat") || u.Args.Has("maxdepth")) {
		return
	}
	if variables == nil {
		p.skip(pos, "the template's variables depend on the host")
		return
	}
	variables.Update(value.DictOf("accumulator", leaveOpen(&value.Dict{})))
	if u.Function == "recurse" {
		variables.Update(value.DictOf("name", p.analyst.unknown(), "source", fileserver.Scheme+file))
	}
	source, err := fileserver.ReadSource(ctx, p.states, env, file)
	if err == nil {
		p.seen[p.states.shown(file, env)] = true
		_, err = p.renderer.Text(ctx, u.job, render.Request{Source: source, Saltenv: u.env, Context: variables, Pipeline: engine})
	}
	if err == nil {
		return
	}
	fault := diag.At(diag.Render, pos, err)
	if engine != "jinja" { // its templates are never run, so the fault is the engine's
		fault.Pos, fault.Via = u.Args.Pos("template").Or(pos), nil
	}
	p.report(fault)
}

// template returns the state's engine, if it has one, and its variables, unless they are unknown.
func (u user) template() (engine string, variables *value.Dict) {
	signature := u.function.Signature()
	given, set := u.Args.Lookup("template")
	if i := slices.Index(signature.Names(), "template"); i < 0 {
		return "", nil
	} else if !set {
		given = signature.Params[i].Default
	}
	if engine, _ = given.(string); hasUnknown(engine) {
		return "", nil
	}
	variables = value.DictOf("attrs", nil)
	for _, name := range []string{"name", "source", "user", "group", "mode"} {
		variables.Set(name, u.Args.Get(name))
	}
	for e := range u.Args.Entries() {
		if key := value.Str(e.Key); !signature.Has(key) && !runner.IsGlobal(key) {
			variables.Put(e)
		}
	}
	for _, layer := range []string{"defaults", "context"} {
		if variables.Update(u.Args.Dict(layer)); isUnknown(u.Args.Get(layer)) {
			return engine, nil
		}
	}
	if slices.ContainsFunc(variables.Names(), hasUnknown) {
		return engine, nil
	}
	return engine, variables.Copy()
}
