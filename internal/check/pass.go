package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// A pass checks the whole tree under one assumption about unknown conditions.
type pass struct {
	*checker
	// tree and unit are what is being checked.
	tree *files
	unit *unit

	found    []found
	skipped  []string
	sheets   map[sheetKey]*sheet
	sources  map[string]*diag.Source // by saltenv:sls
	seen     map[string]bool         // the files that were rendered
	failed   map[string]bool         // those of them that could not be
	examined map[string]bool         // states, by stateKey
	doubts   doubts
	graph    graphBuilder
}

// found is a finding that may yet be dropped.
type found struct {
	Finding
	unit *unit
	// certain says that it holds wherever its line is reached.
	certain bool
}

func (c *checker) run(ctx context.Context, assume bool) (*pass, error) {
	p := &pass{
		checker: c, unit: &unit{env: "base"},
		sheets: map[sheetKey]*sheet{}, sources: map[string]*diag.Source{},
		seen: map[string]bool{}, failed: map[string]bool{}, examined: map[string]bool{},
	}
	c.analyst.assume, c.analyst.lines, c.analyst.onBadCall = assume, map[line]bool{}, func(err error) { p.report(err) }
	p.tree, c.pillar = c.pillars, leaveOpen(&value.Dict{})
	c.pillar = p.compilePillar(ctx)
	p.tree = c.states
	for u := range p.units(ctx) {
		if err := p.check(ctx, u); ctx.Err() != nil {
			return nil, fmt.Errorf("stopped at %s: %w", u, context.Cause(ctx))
		} else if err != nil {
			return nil, err
		}
	}
	return p, p.settleDoubts(ctx)
}

// compilePillar leaves the pillar open unless all of it was given and could be rendered.
func (p *pass) compilePillar(ctx context.Context) *value.Dict {
	data, faults := &value.Dict{}, []error(nil)
	if len(p.PillarTree) > 0 {
		data, faults = pillar.Tree{Files: p.pillars, Templates: p.templates, Assumes: p.mayMatch}.Compile(ctx, p.newJob(nil))
	}
	for _, file := range p.PillarFiles {
		more, err := p.renderPillar(ctx, file)
		if data.Merge(more, value.Truthy(p.opts.Get("pillar_merge_lists"))); err != nil {
			faults = append(faults, err)
		}
	}
	data.Merge(p.Pillar.Copy(), false)
	p.report(errors.Join(faults...))
	if len(faults) > 0 || p.PillarIsPartial || len(p.PillarTree)+len(p.PillarFiles) == 0 && p.Pillar == nil {
		leaveOpen(data)
	}
	return data
}

func (p *pass) renderPillar(ctx context.Context, file File) (*value.Dict, error) {
	source, err := diag.NewSource(file.Name, file.Data)
	if err != nil {
		return nil, err
	}
	data, err := p.renderer.Data(ctx, p.newJob(nil), render.Request{Source: source, Saltenv: "base"})
	mapping, ok := data.(*value.Dict)
	if err == nil && !ok && !isUnknown(data) {
		err = diag.Errorf(diag.Compile, source.Locate(1, 0), "the pillar is %s, not a mapping", value.Describe(data))
	} else if err == nil && !ok {
		mapping = leaveOpen(&value.Dict{})
	}
	return mapping, err
}

// report takes the errors of the renderer, the compiler and the binder.
func (p *pass) report(errs error) {
	for _, each := range diag.Split(errs) {
		err := diag.At(diag.Render, diag.Pos{}, each)
		switch kind := kindOf(err); {
		case errors.Is(err, errOpaque):
			p.skip(err.Pos, "it needs Python, another environment, or a file outside the tree")
		case p.restsOnUnknown(kind, err):
			p.skip(err.Pos, "what follows depends on the host")
		default:
			p.add(kind, err, kind == UnknownFunction || kind == Unsupported)
		}
	}
}

// restsOnUnknown blames an unknown value for an error on its line or, if it stands for whole lines, close to it.
func (p *pass) restsOnUnknown(kind Kind, err *diag.Error) bool {
	if hasUnknown(err.Msg) {
		return true
	}
	if !err.Pos.Known() || !slices.Contains([]Kind{Syntax, Structure, Render}, kind) {
		return false
	}
	const reach = 3
	for n := err.Pos.Line - reach; n <= err.Pos.Line+reach; n++ {
		if !p.analyst.lines[line{err.Pos.Source.Name, n}] {
			continue
		}
		text := strings.TrimSpace(err.Pos.Source.Line(int(n)))
		if n == err.Pos.Line || strings.HasPrefix(text, "{{") && strings.HasSuffix(text, "}}") {
			return true
		}
	}
	return false
}

func (p *pass) place(pos diag.Pos) string {
	return fmt.Sprintf("%s:%d", p.tree.shown(pos.Source.Name, p.unit.env), max(pos.Line, 1))
}

// home is the place of a finding that has none in a file.
func (p *pass) home() string {
	if len(p.States) == 0 {
		return "."
	}
	return p.States[0].Name
}

func (p *pass) skip(pos diag.Pos, reason string) {
	if pos.Known() {
		p.skipped = append(p.skipped, p.place(pos)+": "+reason)
	}
}

// add records a finding, unless it names an unknown value or a comment silences it.
func (p *pass) add(kind Kind, err *diag.Error, certain bool) {
	if hasUnknown(err.Msg) || silenced(kind, err.Pos) {
		return
	}
	f := Finding{Line: max(int(err.Pos.Line), 1), Column: int(err.Pos.Column), Kind: kind, Message: err.Msg, File: p.home()}
	if !hasUnknown(err.Hint) {
		f.Hint = err.Hint
	}
	if err.Pos.Known() {
		f.File = p.tree.shown(err.Pos.Source.Name, p.unit.env)
	}
	for _, pos := range err.Via {
		if pos.Known() {
			f.Via = append(f.Via, p.place(pos))
		}
	}
	p.found = append(p.found, found{f, p.unit, certain})
}

// agreed returns the findings that do not rest on the assumption: the other pass has them too,
// or could not render a file that this one could.
func (p *pass) agreed(other *pass) (findings []Finding) {
	key := func(f found) string { return fmt.Sprint(f.File, f.Line, f.Kind, f.Message) }
	shared := map[string]bool{}
	for _, f := range other.found {
		shared[key(f)] = true
	}
	for _, f := range p.found {
		if p.imports.used[f.unit.lone] { // it is a part of other files, and no state
			continue
		}
		if f.certain || shared[key(f)] || other.failed[f.File] && !p.failed[f.File] {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}
