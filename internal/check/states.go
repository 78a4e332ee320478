package check

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/builtin/saltnames"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
)

// examine checks each state that no earlier unit had.
func (p *pass) examine(ctx context.Context, job *fn.Job, chunks []*compile.Chunk) error {
	var fresh []*compile.Chunk
	for _, c := range chunks {
		name := c.Module + "." + c.Function
		if p.examined[stateKey(c)] || c.Function == "" || hasUnknown(name) {
			continue
		}
		p.examined[stateKey(c)], fresh = true, append(fresh, c)
		f, err := p.stateFunctions.Lookup(name)
		if err != nil {
			p.add(lackingKind(saltnames.States(), name), diag.At(diag.Unknown, c.Pos, err), true)
		} else if f.Foreign == nil {
			p.checkArguments(f, c)
			p.checkCalls(c)
			p.checkSources(ctx, job, f, c)
		}
	}
	return p.judge(ctx, fresh)
}

// checkArguments binds a state's arguments again and again, each time without the one at fault, so as to find all.
func (p *pass) checkArguments(f *state.Function, c *compile.Chunk) {
	signature, own, open := f.Signature(), value.NewDict(c.Args.Len()), false
	for e := range c.Args.Entries() {
		key := value.Str(e.Key)
		if open = open || hasUnknown(key); hasUnknown(key) || !signature.Has(key) && runner.IsGlobal(key) {
			continue
		}
		if holdsUnknown(e.Value, 2) || strings.Contains(value.Str(e.Value), "__slot__:") {
			e.Value = nil
		}
		own.Put(e)
	}
	for own.Len() > 0 {
		fault := tryBinding(f.Declaration, bind.Args{Keywords: own, Pos: c.Pos})
		if fault == nil {
			return
		}
		err, names := p.ofState(c, fault), own.Names()
		i := slices.IndexFunc(names, func(name string) bool { return own.Pos(name) == err.Pos && strings.Contains(err.Msg, "'"+name+"'") })
		if i < 0 {
			if !open {
				p.add(kindOf(err), err, false)
			}
			return
		}
		if err.Hint == "" && !signature.Has(names[i]) {
			err = err.Suggest(names[i], runner.LikelyGlobals())
		}
		p.add(kindOf(err), err, true)
		if open = open || !signature.Has(names[i]); signature.Has(names[i]) { // a slip may be the argument that is missed
			own.Set(names[i], nil)
		} else {
			own.Delete(names[i])
		}
		if own.Has(names[i]) && fault.Error() == errorText(tryBinding(f.Declaration, bind.Args{Keywords: own, Pos: c.Pos})) {
			return
		}
	}
}

// ofState places a state's fault. If another file made the state, as a macro does, the way there is its SLS file.
func (p *pass) ofState(c *compile.Chunk, fault error) *diag.Error {
	err := diag.At(diag.Argument, diag.Pos{}, fault)
	err.Pos, err.Via = err.Pos.Or(c.Pos), nil
	if own := p.sources[c.Saltenv+":"+c.SLS]; own != nil && err.Pos.Known() && own.Name != err.Pos.Source.Name {
		err.Via = []diag.Pos{{Source: own}}
	}
	return err
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// checkCalls looks up the execution functions that a state names: in module.run, and in its guards.
func (p *pass) checkCalls(c *compile.Chunk) {
	lookUp := func(name string, pos diag.Pos) {
		if _, err := p.functions.Lookup(name); err != nil {
			p.add(lackingKind(saltnames.Functions(), name), diag.At(diag.Unknown, pos.Or(c.Pos), err), true)
		}
	}
	for _, guard := range []string{"onlyif", "unless"} {
		for _, condition := range value.Listed(c.Args.Get(guard)) {
			if call, _ := condition.(*value.Dict); call.Has("fun") {
				lookUp(call.Text("fun"), call.Pos("fun"))
			}
		}
	}
	if c.Module != "module" {
		return
	}
	dotted := slices.DeleteFunc(c.Args.Names(), func(name string) bool { return !strings.Contains(name, ".") })
	for _, name := range dotted {
		function, _, _ := strings.Cut(name, ":") // a tag may follow, for calling one function twice
		lookUp(function, c.Args.Pos(name))
	}
	if len(dotted) == 0 && !slices.ContainsFunc(c.Args.Names(), hasUnknown) {
		lookUp(c.Name, c.Args.Pos("name"))
	}
}

// judge asks the policy about the states whose arguments are known.
func (p *pass) judge(ctx context.Context, chunks []*compile.Chunk) error {
	if p.Judge == nil {
		return nil
	}
	var inputs []*value.Dict
	var places []diag.Pos
	for _, c := range chunks {
		if input := policy.State(c); hasUnknown(value.Repr(input)) {
			p.skip(c.Pos, "the policy is not asked, as the state depends on the host")
		} else {
			inputs, places = append(inputs, input), append(places, c.Pos)
		}
	}
	if len(inputs) == 0 {
		return nil
	}
	known := knownPart(p.grains)
	reasons, err := p.Judge(ctx, policy.Run(known.Text("id"), known, false), inputs)
	for i, against := range reasons {
		for _, reason := range against {
			p.add(Policy, diag.Errorf(diag.Compile, places[i], "%s", reason), false)
		}
	}
	return err
}
