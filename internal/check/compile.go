package check

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
)

type sheetKey struct{ env, path string }

// A sheet is a rendered SLS file, which units share.
type sheet struct {
	data value.Value
	err  error
	// blurred says that an unknown value went into it.
	blurred bool
}

// check compiles a unit and examines its states.
func (p *pass) check(ctx context.Context, u *unit) error {
	p.unit = u
	job := p.newJob(p.pillar)
	if u.pillar != nil {
		job = p.newJob(u.pillar)
	}
	tree, err := compile.NewTree(p.states, func(ctx context.Context, source *diag.Source, saltenv, sls string) (value.Value, error) {
		key := sheetKey{saltenv, source.Name}
		if p.sheets[key] == nil {
			p.sources[saltenv+":"+sls] = source
			p.sheets[key] = p.renderSheet(ctx, job, render.Request{Source: source, Saltenv: saltenv, SLS: sls})
		}
		u.blurred = u.blurred || p.sheets[key].blurred
		return p.sheets[key].data, p.sheets[key].err
	}, p.opts)
	if err != nil {
		return err
	}
	high, loadErr := tree.Load(ctx, u.refs)
	whole := !slices.ContainsFunc(diag.Split(loadErr), func(err error) bool { return !errors.Is(err, compile.ErrCycle) })
	if p.Peer != nil && whole {
		if err := p.compare(ctx, high.Chunks()); err != nil {
			return err
		}
	}
	faults := errors.Join(loadErr, high.Resolve(nil))
	chunks := high.Chunks()
	survey := runner.NewSurvey(chunks, p.stateFunctions)
	p.sortFaults(append(diag.Split(faults), survey.Lost...), whole)
	if whole {
		p.notePassedOver(high.PassedOver)
	}
	for _, err := range survey.Cycles {
		p.add(Cycle, diag.At(diag.Requisite, diag.Pos{}, err), false)
	}
	for _, err := range survey.Slips {
		slip := diag.At(diag.Argument, diag.Pos{}, err)
		p.add(kindOf(slip), slip, true)
	}
	p.graph.add(chunks, survey.Edges)
	p.noteStates(chunks, whole)
	return p.examine(ctx, job, chunks)
}

// sortFaults takes the compiler's errors. A state that is missed may be in a file that failed, unless the unit is whole.
func (p *pass) sortFaults(faults []error, whole bool) {
	for _, err := range faults {
		if lost, ok := errors.AsType[compile.LostError](err); ok && whole {
			p.doubts.lost = append(p.doubts.lost, lostState{lost.Reference, diag.At(diag.Requisite, diag.Pos{}, err), p.unit, p.unit.scope})
		} else if !ok && !errors.Is(err, compile.ErrCycle) { // the survey finds cycles of any length
			p.report(err)
		}
	}
}

func (p *pass) renderSheet(ctx context.Context, job *fn.Job, req render.Request) *sheet {
	reacts := p.unit.scope == oneFile && isReactor(req.Source)
	if reacts {
		req.Context = value.DictOf("data", p.analyst.unknown(), "tag", p.analyst.unknown())
	}
	if p.unit.scope == oneFile && isOrchestration(req.Source) { // its pillar comes from whoever starts it
		job = p.newJob(leaveOpen(p.pillar.Clone()))
	}
	name, made := p.states.shown(req.Source.Name, req.Saltenv), p.analyst.made
	data, err := p.renderer.Data(ctx, job, req)
	if p.seen[name] = true; err == nil && isUnknown(data) {
		err = diag.Errorf(diag.Render, diag.Pos{Source: req.Source}, "the whole file is %s", data)
	}
	if err != nil {
		p.failed[name] = true
		p.doubts.unread = append(p.doubts.unread, req)
	}
	if reacts {
		data = nil
	}
	return &sheet{data, err, p.analyst.made > made}
}

// isReactor tells a reactor's file, which gives orders instead of states.
func isReactor(source *diag.Source) bool {
	const order = `(?m)^\s+(local|runner|wheel|caller)\.\w+\.\w+|^\s+cmd\.\w+\.\w+`
	return strings.Contains(source.Name, "reactor") && strings.Contains(source.Text, "data") || regexp.MustCompile(order).MatchString(source.Text)
}

func isOrchestration(source *diag.Source) bool {
	return regexp.MustCompile(`(?m)^\s+salt\.(state|function|runner|wheel|wait_for_event|parallel_runners)\b`).MatchString(source.Text)
}
