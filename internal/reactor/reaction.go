package reactor

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// A Kind says where a reaction runs.
type Kind string

// The kinds.
const (
	Local  Kind = "local" // on minions
	Runner      = Kind(jobs.Runner)
	Wheel       = Kind(jobs.Wheel)
	Caller Kind = "caller" // on the reactor's own host
)

// A Reaction is one call that an event leads to.
type Reaction struct {
	ID   string
	Pos  diag.Pos
	Kind Kind
	// Only a Local one has the Aim and the Manner.
	dispatch.Request
	// Unused names the settings that mean nothing to it.
	Unused []string

	order float64
}

// Name tells it from the reactions of other files.
func (r Reaction) Name() string {
	if r.Pos.Source == nil {
		return r.ID
	}
	return r.Pos.Source.Name + ": " + r.ID
}

// Describe returns it for a person to read.
func (r Reaction) Describe() *value.Dict {
	fields := value.DictOf("id", r.ID, "at", r.Pos.String(), "type", string(r.Kind), "fun", r.Function)
	if r.Kind == Local {
		fields.Update(value.DictOf("tgt", r.Target, "tgt_type", r.Aim.Kind))
	}
	fields.Update(value.DictOf("arg", value.NewList(r.Args.Positional...), "kwarg", r.Args.Keywords.Clone()))
	if r.Unused != nil {
		fields.Set("unused", value.Strings(r.Unused))
	}
	return fields
}

// reactionsOf reads what a rendered file has under one id.
func (p *Planner) reactionsOf(e value.Entry) (reactions []Reaction, err error) {
	calls, ok := e.Value.(*value.Dict)
	if name, bare := e.Value.(string); bare {
		calls = value.DictOf(name, nil)
	} else if !ok {
		return nil, diag.Errorf(diag.Argument, e.Pos, "the reaction '%s' must be a mapping, not %s", value.Str(e.Key), value.Describe(e.Value))
	}
	for call := range calls.Entries() {
		r := Reaction{ID: value.Str(e.Key), Pos: call.Pos.Or(e.Pos)}
		if fault := r.read(p.aim, value.Str(call.Key), call.Value); fault != nil {
			err = errors.Join(err, diag.At(diag.Argument, r.Pos, fault))
		} else {
			reactions = append(reactions, r)
		}
	}
	return reactions, err
}

func (r *Reaction) read(aim *bind.Signature, name string, items value.Value) error {
	kind, function, _ := strings.Cut(name, ".")
	settings := value.NewDict(0)
	for _, item := range value.Listed(items) {
		if fields, ok := item.(*value.Dict); ok {
			settings.Update(fields)
		} else if function == "" {
			function = value.Str(item)
		} else {
			return fmt.Errorf("each item under %s is a name and a value, and one is %s", name, value.Describe(item))
		}
	}
	if r.Kind, r.Function = Kind(kind), function; kind == "cmd" {
		r.Kind = Local
	}
	if !slices.Contains([]Kind{Local, Runner, Wheel, Caller}, r.Kind) || !strings.Contains(function, ".") {
		return fmt.Errorf("'%s' is no reaction: write local, runner, wheel or caller, a dot, and a function, as in local.state.apply", name)
	}
	order, _ := settings.Delete("order")
	r.order = orderOf(order)
	if err := r.readArguments(settings); err != nil || r.Kind != Local {
		r.Unused = settings.Names()
		return err
	}
	return r.readAim(aim, name, settings)
}

// orderOf puts the reactions with a number before those without, as states are.
func orderOf(order value.Value) float64 {
	if n, ok := order.(int); ok && n >= 0 {
		return float64(n)
	}
	switch order {
	case nil:
		return math.MaxFloat64
	case "first":
		return math.Inf(-1)
	}
	return math.Inf(1)
}

// readArguments takes those of the function out of settings, in the schema args or in the older ones.
func (r *Reaction) readArguments(settings *value.Dict) error {
	r.Args.Keywords, r.Args.Pos = value.NewDict(0), r.Pos
	if given, ok := settings.Delete("args"); ok {
		for _, item := range value.Listed(given) {
			if keywords, ok := item.(*value.Dict); ok {
				r.Args.Keywords.Update(keywords)
			} else {
				r.Args.Positional = append(r.Args.Positional, item)
			}
		}
		return nil
	}
	positional, _ := settings.Delete("arg")
	keywords, _ := settings.Delete("kwarg")
	fields, ok := keywords.(*value.Dict)
	if !ok && keywords != nil {
		return fmt.Errorf("kwarg must be a mapping, not %s", value.Describe(keywords))
	}
	r.Args.Positional = value.Listed(positional)
	if r.Args.Keywords.Update(fields); r.Kind == Runner || r.Kind == Wheel {
		for _, name := range settings.Names() {
			if name != "require" { // Salt takes it, and waits for nothing
				v, _ := settings.Delete(name)
				r.Args.Keywords.Set(name, v)
			}
		}
	}
	return nil
}

type aiming struct {
	dispatch.Aim
	dispatch.Manner
	OlderKind string      `arg:"expr_form"`
	Others    *value.Dict `arg:",extra"`
}

func (r *Reaction) readAim(aim *bind.Signature, name string, settings *value.Dict) error {
	var a aiming
	if err := aim.Bind(name, bind.Args{Keywords: settings, Pos: r.Pos}, &a); err != nil {
		return err
	}
	if a.Target == nil {
		return fmt.Errorf("the tgt of %s is empty", name)
	}
	r.Aim, r.Manner, r.Unused = dispatch.Aim{Target: a.Target, Kind: cmp.Or(a.OlderKind, a.Kind)}, a.Manner, a.Others.Names()
	return nil
}
