// Package jinja runs Jinja 3.1 templates with Python's semantics. It knows
// nothing of Salt: further filters, tests, globals and tags are handed in.
//
// Package syntax parses a template, this package compiles the tree to closures
// with variables resolved to slots, package py supplies Python's behaviour and
// package library Jinja's own filters, tests and globals.
package jinja

import (
	"context"
	"runtime"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// Language is Jinja with its additions. It must not change once in use.
type Language struct {
	Library *py.Library
	Tags    map[string]Tag
	// Finalize, if set, converts each value that is about to be printed.
	Finalize func(*py.Thread, value.Value) value.Value
	Analyst  Analyst // or nil
}

// Tag is an added statement. By its form, Run is applied to:
//
//	CaptureForm  the body's *Output; the result is assigned
//	ImportForm   the imported template's *Output; the result is assigned
//	LabelForm    the label, with the seconds that the body took as its argument
type Tag struct {
	syntax.Tag
	Run *py.Builtin
}

// Template is a compiled template. It is immutable, and may be rendered by many goroutines at once.
type Template struct {
	language *Language
	source   *diag.Source
	newline  string
	root     *function
	blocks   map[string]*block
}

// Compile reads a template. An error is a *diag.Error.
func (l *Language) Compile(source *diag.Source, options syntax.Options, limits py.Limits) (_ *Template, err error) {
	limits = limits.WithDefaults()
	if len(source.Text) > limits.TemplateSize {
		return nil, diag.Exceeded(diag.Pos{Source: source}, "the template has too many bytes", "max_template_size", limits.TemplateSize)
	}
	tags := make(map[string]syntax.Tag, len(l.Tags))
	for name, tag := range l.Tags {
		tags[name] = tag.Tag
	}
	body, err := syntax.Parse(source, options, tags, limits.Nesting)
	if err != nil {
		return nil, err
	}
	defer func() {
		if cause := caught(recover()); cause != nil {
			err = diag.At(diag.Syntax, diag.Pos{}, cause)
		}
	}()
	t := &Template{language: l, source: source, newline: options.Newline}
	c := compiler{template: t, nesting: limits.Nesting}
	t.root = c.rootFunction(body)
	return t, nil
}

// Host is what a render asks of the program around it.
type Host interface {
	// Load returns the template that an include, import or extends names. It is
	// asked once for each name. For a missing one its error wraps fs.ErrNotExist.
	Load(name string) (*Template, error)
	// Variables returns what a template sees that starts now, without another's context.
	Variables() Variables
}

// Variables are the names that a template is given.
type Variables interface {
	Lookup(name string) (v value.Value, found bool, err error)
	Names() []string
}

// Settings govern one render.
type Settings struct {
	Limits    py.Limits
	Lenient   bool // undefined values are empty and false, instead of errors
	Depth     int  // the levels of nesting that the renders around this one have used
	SourceMap bool // the Output is to be located in
}

// Render runs the template. Functions find host in their thread's Host. An error is a *diag.Error.
func (t *Template) Render(ctx context.Context, host Host, settings Settings) (_ *Output, err error) {
	r := &render{
		Thread: py.Thread{
			Context: ctx, Library: t.language.Library, Limits: settings.Limits.WithDefaults(),
			Host: host, Lenient: settings.Lenient, Newline: t.newline, Depth: settings.Depth,
		},
		host: host, mapped: settings.SourceMap, pos: diag.Pos{Source: t.source},
	}
	defer func() {
		if cause := caught(recover()); cause != nil {
			err = r.locate(cause)
		}
	}()
	r.Enter()
	r.out.text = make([]byte, 0, len(t.source.Text)+len(t.source.Text)/2)
	r.run(t, &environment{given: host.Variables()})
	return &Output{text: string(r.out.text), spans: r.out.spans, fallback: t.source}, nil
}

// caught returns the error behind a recovered panic. A fault of the engine's
// own also costs only this render, since a master runs many.
func caught(recovered any) error {
	switch problem := recovered.(type) {
	case nil:
		return nil
	case py.Exception:
		return problem.Err
	case runtime.Error:
		return py.Errorf("internal error: %w", problem).WithHint("this is a bug in Brine; please report it with the template")
	}
	panic(recovered)
}

// render is the state of one Render.
type render struct {
	py.Thread
	host    Host
	pos     diag.Pos   // what is being evaluated
	callers []diag.Pos // the includes, imports and calls under way, outermost first
	loaded  map[string]*Template
	modules map[*Template]*module // those made without context, which are shared

	out      buffer
	mapped   bool
	captured *Output // the latest, so that printing it keeps its places
}

// enter notes that the current place hands control to a macro, block or template. leave must follow.
func (r *render) enter() {
	r.Enter()
	r.callers = append(r.callers, r.pos)
}

func (r *render) leave() {
	r.pos, r.callers = r.callers[len(r.callers)-1], r.callers[:len(r.callers)-1]
	r.Leave()
}

// locate gives cause the place where the render stopped, and the way there.
func (r *render) locate(cause error) *diag.Error {
	err := diag.At(diag.Render, r.pos, cause)
	if err.Kind != diag.Limit && err.Kind != diag.Syntax {
		err.Kind = diag.Render
	}
	way := append([]diag.Pos{err.Pos}, err.Via...)
	for _, caller := range slices.Backward(r.callers) {
		way = append(way, caller)
	}
	err.Via = slices.Compact(way)[1:]
	return err
}
