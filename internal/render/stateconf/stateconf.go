// Package stateconf rewrites an SLS as Salt's renderer of that name does: IDs
// that start with a dot become local to the file, a goal state requires all the
// others, and stateconf.set states become parameters that an includer can extend.
package stateconf

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

const module, setFunction = "stateconf", "stateconf.set"

// File says how to rewrite one SLS.
type File struct {
	SLS, Saltenv string
	Goal         bool // add .goal, which requires every state
	Start        bool // add .start, which the first state requires
	Chain        bool // make each state require the one before it
}

// declaration is one state function under an ID.
type declaration struct {
	id, module string
	pos        diag.Pos
	args       *value.List
}

func (d declaration) requisite() value.Value { return value.DictOf(d.module, d.id) }

// arg returns the first argument called name.
func (d declaration) arg(name string) (value.Value, bool) {
	for _, item := range d.args.Items {
		if e, ok := value.Sole(item); ok && e.Key == name {
			return e.Value, true
		}
	}
	return nil, false
}

// declarations lists the well-formed states of high. The state compiler reports the others.
func declarations(high *value.Dict) []declaration {
	var all []declaration
	for e := range high.Entries() {
		id := value.Str(e.Key)
		if id == "include" || id == "exclude" || id == "extend" || strings.HasPrefix(id, "__") {
			continue
		}
		if function, ok := e.Value.(string); ok {
			e.Value = value.DictOf(function, value.NewList())
			high.Put(e)
		}
		body, _ := e.Value.(*value.Dict)
		for function, args := range body.All() {
			if list, ok := args.(*value.List); ok {
				name, _, _ := strings.Cut(value.Str(function), ".")
				all = append(all, declaration{id, name, e.Pos, list})
			}
		}
	}
	return all
}

// Rewrite returns the rewritten copy of an SLS's data.
func (f File) Rewrite(data *value.Dict) (*value.Dict, error) {
	high := data.Copy()
	if f.Chain {
		if err := chain(declarations(high)); err != nil {
			return nil, err
		}
	}
	if states := declarations(high); f.Start && len(states) > 0 {
		if err := addMarker(high, ".start", "require_in", states[:1]); err != nil {
			return nil, err
		}
	}
	if f.Goal {
		if err := addMarker(high, ".goal", "require", declarations(high)); err != nil {
			return nil, err
		}
	}
	f.resolveIncludes(high)
	if err := f.rename(high.Dict("extend")); err != nil {
		return nil, err
	}
	return high, f.rename(high)
}

func chain(states []declaration) error {
	for i, state := range states {
		if _, several := state.arg("names"); several {
			return diag.Errorf(diag.Render, state.pos, "'%s' has names, which stateconf -o cannot put in order", state.id).
				WithHint("write the states with a for loop")
		}
		if i == 0 {
			continue
		}
		given, _ := state.arg("require")
		if list, ok := given.(*value.List); ok {
			list.Items = slices.Insert(list.Items, 0, states[i-1].requisite())
		} else {
			state.args.Append(value.DictOf("require", value.NewList(states[i-1].requisite())))
		}
	}
	return nil
}

func addMarker(high *value.Dict, id, relation string, states []declaration) error {
	if high.Has(id) {
		return diag.Errorf(diag.Render, high.Pos(id), "stateconf needs the ID '%s' for a state of its own", id).WithHint("rename this state")
	}
	targets := value.NewList()
	for _, state := range states {
		targets.Append(state.requisite())
	}
	high.Set(id, value.DictOf(setFunction, value.NewList(value.DictOf(relation, targets))))
	return nil
}

// absolute resolves a name with leading dots, each of which drops one part of base.
func absolute(name, base string) string {
	rest, parts := strings.TrimLeft(name, "."), strings.Split(base, ".")
	kept := max(len(parts)-(len(name)-len(rest)), 0)
	return strings.Join(append(parts[:kept], rest), ".")
}

func relative(v value.Value) (string, bool) {
	name, _ := v.(string)
	return name, strings.HasPrefix(name, ".")
}

// globalID turns .id into sls::id, and .other::id into the ID in a sibling SLS.
func (f File) globalID(local string) string {
	if strings.Contains(local, "::") {
		return absolute(local, f.SLS)
	}
	id := absolute(local, f.SLS+".")
	if lastDot := strings.LastIndexByte(id, '.'); lastDot >= 0 {
		return id[:lastDot] + "::" + id[lastDot+1:]
	}
	return id
}

func (f File) resolveIncludes(high *value.Dict) {
	includes, _ := value.Sequence(high.Get("include"))
	for i, item := range includes {
		e, ok := value.Sole(item)
		if !ok {
			e = value.Entry{Key: f.Saltenv, Value: item}
		}
		if name, ok := relative(e.Value); ok {
			includes[i] = value.DictOf(e.Key, absolute(name, f.SLS))
		}
	}
	for _, item := range value.Listed(high.Get("exclude")) {
		exclusion, _ := item.(*value.Dict)
		if name, ok := relative(exclusion.Get("sls")); ok {
			exclusion.Set("sls", absolute(name, f.SLS))
		}
	}
}

// rename makes local IDs global, in requisites too. A state keeps its local ID as its name.
func (f File) rename(high *value.Dict) error {
	for _, state := range declarations(high) {
		f.renameRequisites(state)
		if _, named := state.arg("name"); !named && state.module != module && strings.HasPrefix(state.id, ".") {
			state.args.Items = slices.Insert(state.args.Items, 0, value.Value(value.DictOf("name", state.id[1:])))
		}
	}
	for _, key := range high.Keys() {
		local, ok := relative(key)
		if !ok {
			continue
		}
		e := value.Entry{Key: f.globalID(local), Pos: high.Pos(key)}
		if high.Has(e.Key) {
			return diag.Errorf(diag.Render, e.Pos, "'%s' stands for '%s', which is also declared", local, e.Key).WithHint("rename one of them")
		}
		e.Value, _ = high.Delete(key)
		high.Put(e)
	}
	return nil
}

func (f File) renameRequisites(state declaration) {
	for _, kind := range []string{"require", "watch", "use", "listen", "onchanges", "onfail"} {
		forward, _ := state.arg(kind)
		backward, _ := state.arg(kind + "_in")
		for _, target := range slices.Concat(value.Listed(forward), value.Listed(backward)) {
			e, _ := value.Sole(target)
			if local, ok := relative(e.Value); ok {
				e.Value = f.globalID(local)
				target.(*value.Dict).Put(e)
			}
		}
	}
}
