package jinja

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// run writes t, or the parent that it extends, in env.
func (r *render) run(t *Template, env *environment) {
	env.addBlocks(t)
	for generation := 0; t != nil; t, env.parent = env.parent, nil {
		t.root.body(r.newFrame(t.root, env, nil))
		if generation++; generation > r.Limits.Nesting {
			py.Throw(diag.Exceeded(diag.Pos{}, "templates extend one another too deeply, or without end", "max_nesting", r.Limits.Nesting))
		}
	}
}

// load returns the template called name. When there is none, the error says so; any other is thrown.
func (r *render) load(name value.Value) (*Template, error) {
	text, ok := py.AsText(py.Defined(name))
	if !ok {
		py.Raise("a template's name must be a string, not '%s'", value.TypeName(name))
	}
	if t, ok := r.loaded[text]; ok {
		return t, nil
	}
	const stepsPerFile = 1000
	r.Step(stepsPerFile)
	t, err := r.host.Load(text)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if err != nil {
		py.Throw(err)
	}
	if r.loaded == nil {
		r.loaded = map[string]*Template{}
	}
	r.loaded[text] = t
	return t, nil
}

// loadAny loads a name, or the first of a list of names that exists.
func (r *render) loadAny(names value.Value) (t *Template, err error) {
	if _, isText := py.AsText(names); isText || !py.IsIterable(py.Defined(names)) {
		return r.load(names)
	}
	candidates := r.Items(names)
	for _, name := range candidates {
		if py.IsUndefined(name) {
			continue
		}
		if t, err = r.load(name); err == nil {
			return t, nil
		}
	}
	return nil, py.Errorf("none of these templates exists: %s", r.Repr(value.NewList(candidates...))).
		WithHint("add 'ignore missing' if that is in order")
}

// module is an imported template.
type module struct {
	template *Template
	env      *environment
	body     *Output
}

// Rendered returns the output behind v, if v is an imported template or the input of a Tag.
func Rendered(v value.Value) (*Output, bool) {
	if m, ok := v.(*module); ok {
		return m.body, true
	}
	output, ok := v.(*Output)
	return output, ok
}

// newModule runs t in env. Its places are always recorded, since it may be data that is about to be parsed.
func (r *render) newModule(t *Template, env *environment) *module {
	mapped, escaping := r.mapped, r.Autoescape
	r.enter()
	r.mapped, r.Autoescape = true, false
	body := r.capture(func() { r.run(t, env) })
	r.mapped, r.Autoescape, body.fallback = mapped, escaping, t.source
	r.leave()
	return &module{t, env, body}
}

// sharedModule runs t without context, once in a render.
func (r *render) sharedModule(t *Template) *module {
	m, ok := r.modules[t]
	if !ok {
		m = r.newModule(t, &environment{given: r.host.Variables()})
		if r.modules == nil {
			r.modules = map[*Template]*module{}
		}
		r.modules[t] = m
	}
	return m
}

func (m *module) TypeName() string { return "TemplateModule" }
func (m *module) Repr() string     { return "<TemplateModule " + value.Repr(m.template.source.Name) + ">" }
func (m *module) String() string   { return m.body.text }

func (m *module) exports(name string) bool {
	return !strings.HasPrefix(name, "_") && !m.env.imported[name]
}

func (m *module) Attr(_ *py.Thread, name string) (value.Value, bool) {
	v, ok := m.env.assigned.Lookup(name)
	return v, ok && m.exports(name)
}

// Missing explains an attribute that the module lacks.
func (m *module) Missing(key value.Value) *diag.Error {
	name := value.Str(key)
	err := py.Errorf("%s does not export '%s'", m.template.source.Name, name)
	if m.env.imported[name] {
		return err.WithHint("it only imports that name; pass it on with: set %s = %s", name, name)
	}
	exported := slices.DeleteFunc(m.env.assigned.Names(), func(name string) bool { return !m.exports(name) })
	return err.WithHint("only macros, and names set outside loops and blocks, are exported").Suggest(name, exported)
}

func (c *compiler) include(node *syntax.Include) statement {
	names, pos, s := c.expression(node.Template), c.pos(node), c.scope
	optional, withContext := node.IgnoreMissing, node.WithContext
	return func(f *frame) flow {
		name := names(f)
		f.pos = pos
		switch t, err := f.loadAny(name); {
		case err != nil && optional:
		case err != nil:
			py.Throw(err)
		case withContext:
			f.enter()
			f.run(t, f.derive(s))
			f.leave()
		default:
			f.writeOutput(f.sharedModule(t).body)
		}
		return onward
	}
}

func (c *compiler) importStatement(node *syntax.Import) statement {
	template, pos, s := c.expression(node.Template), c.pos(node), c.scope
	withContext, bind := node.WithContext, c.importTargets(node)
	return func(f *frame) flow {
		name := template(f)
		f.pos = pos
		if t := py.Must(f.load(name)); withContext {
			bind(f, f.newModule(t, f.derive(s)))
		} else {
			bind(f, f.sharedModule(t))
		}
		return onward
	}
}

func (c *compiler) importTargets(node *syntax.Import) func(*frame, *module) {
	if node.Target != "" {
		tag := c.template.language.Tags[node.Tag].Run
		assign := c.binder(node.Target, tag != nil)
		if tag != nil {
			return func(f *frame, m *module) { assign(f, tag.Apply(&f.Thread, m.body, nil, nil)) }
		}
		return func(f *frame, m *module) { assign(f, m) }
	}
	aliases, binders := node.Names, make([]assignment, len(node.Names))
	for i, alias := range aliases {
		binders[i] = c.binder(alias.Local, false)
	}
	return func(f *frame, m *module) {
		for i, alias := range aliases {
			binders[i](f, f.StrictAttr(m, alias.Name))
		}
	}
}
