package check

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// A unit is SLS files that are compiled together.
type unit struct {
	env   string
	refs  []top.Ref
	scope scope
	// lone is the path of a file that nothing names as a state.
	lone string
	// pillar replaces the pass's, if it is set.
	pillar *value.Dict
	// blurred says that an unknown value went into one of its files.
	blurred bool
}

// String names the unit by the last of its files, as the first are those that every minion gets.
func (u *unit) String() string {
	if len(u.refs) == 0 {
		return "the top file"
	}
	return "the SLS " + u.refs[len(u.refs)-1].Name
}

// scope says where else the states that a unit requires may come from.
type scope int

const (
	wholeRun  scope = iota // nowhere
	oneTarget              // from other targets of the top file
	oneFile                // from any file
)

// units yields each unit once those before it have been checked.
func (p *pass) units(ctx context.Context) iter.Seq[*unit] {
	return func(yield func(*unit) bool) {
		if len(p.SLS) > 0 {
			yield(p.named())
			return
		}
		_, hasTop := p.states.in("base").byPath[p.topFile()]
		if hasTop && p.ID != "" {
			yield(p.highstate(ctx))
			return
		}
		targets, foreign := p.targets(ctx)
		for _, u := range targets {
			if !yield(u) {
				return
			}
		}
		for _, u := range p.loneFiles(hasTop) {
			switch part := foreignPart(u.refs[0].Name, p.grains); {
			case p.sheets[sheetKey{u.env, u.lone}] != nil || p.imports.used[u.lone] || isBelow(u.refs[0].Name, foreign):
			case part != "":
				p.skipped = append(p.skipped, part+": its name is that of another system")
			case !yield(u):
				return
			}
		}
	}
}

func isBelow(sls string, others []top.Ref) bool {
	return slices.ContainsFunc(others, func(other top.Ref) bool { return strings.HasPrefix(sls+".", other.Name+".") })
}

func (p *pass) topFile() string { return strings.TrimPrefix(p.opts.Text("state_top"), "salt://") }

func (p *pass) named() *unit {
	u := &unit{env: cmp.Or(p.opts.Text("saltenv"), "base")}
	for _, name := range p.SLS {
		u.refs = append(u.refs, top.Ref{Env: u.env, Name: name})
	}
	return u
}

func (p *pass) renderTop(ctx context.Context, source *diag.Source, saltenv string) (value.Value, error) {
	return p.renderer.Data(ctx, p.newJob(p.pillar), render.Request{Source: source, Saltenv: saltenv})
}

func (p *pass) minion(grains *value.Dict) target.Minion {
	return target.Minion{ID: p.opts.Text("id"), Grains: grains, Pillar: p.pillar}
}

func (p *pass) highstate(ctx context.Context) *unit {
	u := &unit{env: "base"}
	tree, err := compile.NewTree(p.states, func(ctx context.Context, source *diag.Source, saltenv, _ string) (value.Value, error) {
		return p.renderTop(ctx, source, saltenv)
	}, p.opts)
	if err == nil {
		u.refs, err = tree.Top(ctx, p.minion(p.grains))
	}
	p.report(err)
	return u
}

// targets returns a unit for each target of the top files, with the files that every minion gets.
// foreign are the files of targets that only other systems match.
func (p *pass) targets(ctx context.Context) (units []*unit, foreign []top.Ref) {
	for _, env := range slices.Sorted(maps.Keys(p.states.envs)) {
		p.unit = &unit{env: env}
		file, err := top.Reader{Files: p.states, Render: p.renderTop}.Read(ctx, env, p.topFile())
		p.report(err)
		for _, section := range file.Merged(false) {
			var common []top.Ref
			if i := slices.IndexFunc(section.Targets, func(t top.Target) bool { return t.Expression == "*" }); i >= 0 {
				common = section.Targets[i].SLS
			}
			for queue := section.Targets; len(queue) > 0; queue = slices.Concat(queue[1:], queue[0].Subfilters) {
				if t := queue[0]; p.isForOtherSystems(t) {
					foreign = append(foreign, t.SLS...)
					p.skip(t.Pos, "the target is for another system")
				} else {
					units = append(units, &unit{env: section.Env, refs: top.Unique(slices.Concat(common, t.SLS)), scope: oneTarget})
				}
			}
		}
	}
	return units, foreign
}

// mayMatch reports whether a target could match for all that is known: any could without an ID, and one on grains
// could if none were given.
func (p *pass) mayMatch(t top.Target) bool {
	onGrains := slices.Contains([]string{"grain", "grain_pcre", "ipcidr", "nodegroup"}, t.Kind) ||
		slices.ContainsFunc([]string{"G@", "P@", "S@", "N@"}, func(prefix string) bool { return strings.Contains(t.Expression, prefix) })
	return (p.ID == "" || onGrains && p.Grains.Len() == 0) && !p.isForOtherSystems(t)
}

// isForOtherSystems also reports a target that cannot be read.
func (p *pass) isForOtherSystems(t top.Target) bool {
	groups := p.opts.Dict("nodegroups")
	matcher, err := target.Compile(cmp.Or(t.Kind, "compound"), t.Expression, target.Options{Nodegroups: groups})
	if err != nil {
		if groups.Len() > 0 || t.Kind != "nodegroup" && !strings.Contains(t.Expression, "N@") {
			p.report(diag.At(diag.Compile, t.Pos, err))
		}
		return false
	}
	others := append(systems(), system{os: "Windows", family: "Windows"}, system{os: "FreeBSD", family: "FreeBSD"}, system{os: "MacOS", family: "MacOS"})
	return !matcher.Matches(p.minion(p.grains)) &&
		slices.ContainsFunc(others, func(s system) bool { return matcher.Matches(p.minion(s.grains(p.analyst))) })
}

// loneFiles returns a unit for each SLS file, those first that are likely to include others.
func (p *pass) loneFiles(hasTop bool) (units []*unit) {
	var pillar *value.Dict
	if hasTop { // what the top file leaves out is run by hand, often with a pillar of its own
		pillar = leaveOpen(p.pillar.Clone())
	}
	for _, env := range slices.Sorted(maps.Keys(p.states.envs)) {
		l := p.states.envs[env]
		for _, file := range l.paths {
			if stem, ok := strings.CutSuffix(file, ".sls"); ok && file != p.topFile() && !strings.Contains(stem, ".") && l.byPath[file].mayBeState() {
				name := strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", ".")
				units = append(units, &unit{env: env, refs: []top.Ref{{Env: env, Name: name}}, scope: oneFile, lone: file, pillar: pillar})
			}
		}
	}
	depth := func(u *unit) int { return strings.Count(u.refs[0].Name, ".") }
	slices.SortStableFunc(units, func(a, b *unit) int { return depth(a) - depth(b) })
	return units
}

func (e entry) mayBeState() bool {
	isData := strings.Contains(e.name, "/files/") || strings.Contains(e.name, "/templates/")
	return !e.root.Library && (!isData || path.Base(e.name) == "init.sls") &&
		!slices.ContainsFunc(e.root.Unchecked, func(dir string) bool { return strings.HasPrefix(e.name, dir+"/") })
}
