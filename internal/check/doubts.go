package check

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/value"
)

// doubts are findings that a file which has yet to be checked may answer.
type doubts struct {
	lost     []lostState
	commands []command
	// declared holds each way to name a state, and the narrowest scope of a unit that has one.
	declared map[stateName]scope
	guarded  map[string]bool // by stateKey
	unread   []render.Request
}

type stateName struct{ module, name string }

type lostState struct {
	compile.Reference
	err  *diag.Error
	unit *unit
	// scope says where else it may be.
	scope scope
}

type command struct {
	chunk *compile.Chunk
	unit  *unit
}

func stateKey(c *compile.Chunk) string { return c.Saltenv + ":" + c.SLS + ":" + c.Tag() }

func (p *pass) noteStates(chunks []*compile.Chunk, whole bool) {
	d := &p.doubts
	if d.declared == nil {
		d.declared, d.guarded = map[stateName]scope{}, map[string]bool{}
	}
	for _, c := range chunks {
		for _, name := range []stateName{{c.Module, c.ID}, {c.Module, c.Name}, {"id", c.ID}, {"id", c.Name}, {"sls", c.SLS}} {
			if _, known := d.declared[name]; !known { // narrow units come first
				d.declared[name] = p.unit.scope
			}
		}
		if c.Module != "cmd" || c.Function != "run" && c.Function != "script" {
			continue
		}
		if isGuarded(c) {
			d.guarded[stateKey(c)] = true
		} else if whole || !d.mentions(c.ID) {
			d.commands = append(d.commands, command{c, p.unit})
		}
	}
}

// notePassedOver takes references that a run ignores. Trees use them for states that only
// some minions have, so one is a mistake only if it names nothing in the whole tree.
func (p *pass) notePassedOver(refs []compile.Reference) {
	for _, ref := range refs {
		if ref.Module == "sls" && p.states.mayHaveSLS(ref.Name) || ref.Module != "sls" && p.unit.scope == wholeRun {
			continue
		}
		err := diag.Errorf(diag.Requisite, ref.Pos, "no state is %s, so this has no effect", ref).WithHint("correct the name, or remove it")
		p.doubts.lost = append(p.doubts.lost, lostState{ref, err, p.unit, oneFile})
	}
}

func isGuarded(c *compile.Chunk) bool {
	// A template may have worked either condition out to False.
	return c.Args.Has("onlyif") || c.Args.Has("unless") || slices.ContainsFunc([]string{
		"creates", "stateful", "prereq", "onchanges", "onchanges_any", "onfail", "onfail_any", "onfail_all",
	}, func(name string) bool { return value.Truthy(c.Args.Get(name)) })
}

// mentions reports whether a file that could not be rendered has a name in it, or has that name.
func (d *doubts) mentions(name string) bool {
	return slices.ContainsFunc(d.unread, func(file render.Request) bool { return file.SLS == name || strings.Contains(file.Source.Text, name) })
}

func (p *pass) settleDoubts(ctx context.Context) error {
	d := &p.doubts
	var blurred []stateName
	for name := range d.declared {
		if hasUnknown(name.name) {
			blurred = append(blurred, name)
		}
	}
	for _, lost := range d.lost {
		if ctx.Err() != nil { // each may take a search of the whole tree
			return context.Cause(ctx)
		}
		mayBeIt := func(other stateName) bool { return other.module == lost.Module && mayBe(other.name, lost.Name) }
		switch p.unit = lost.unit; {
		case hasUnknown(lost.Name) || d.isElsewhere(lost):
		case slices.ContainsFunc(blurred, mayBeIt):
			p.skip(lost.Pos, "no state is known to be "+lost.String()+", but some have names that depend on the host")
		default:
			p.add(Requisite, lost.err, false)
		}
	}
	for _, c := range d.commands {
		if p.unit = c.unit; !d.guarded[stateKey(c.chunk)] {
			p.add(Unguarded, diag.Errorf(diag.Compile, c.chunk.Pos, "this cmd.%s runs every time", c.chunk.Function).
				WithHint("guard it with creates, unless, onlyif or onchanges"), false)
		}
	}
	return nil
}

func (d *doubts) isElsewhere(lost lostState) bool {
	if lost.scope == wholeRun {
		return false
	}
	if from, ok := d.declared[stateName{lost.Module, lost.Name}]; ok && from <= lost.scope || d.mentions(lost.Name) {
		return true
	}
	if strings.ContainsAny(lost.Name, "*?[") {
		for other, from := range d.declared {
			if other.module == lost.Module && from <= lost.scope && pyre.Fnmatch(lost.Name, other.name) {
				return true
			}
		}
	}
	return false
}
