// Package environ is the execution module for a job's environment variables,
// which the commands that it starts inherit. Changes end with the job.
package environ

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("environ")
	return []*fn.Function{
		fn.ReadOnly("get", get, doc("Return a variable.", "get PATH")),
		fn.ReadOnly("has_value", hasValue, doc("Report whether a variable is set, or set to a value.", "has_value LANG C")),
		fn.ReadOnly("item", item, doc("Return the named variables.", "item '[HOME, PATH]'")),
		fn.ReadOnly("items", items, doc("Return all the variables.", "items")),
		fn.ReadOnly("setval", setval, doc("Set a variable for the rest of the job; False is returned for a value that is not text.", "setval LANG C")),
		fn.ReadOnly("setenv", setenv, doc("Set several variables for the rest of the job.", "setenv '{LANG: C}'")),
	}
}

type keyArg struct {
	Key string `arg:"key,required" doc:"The variable's name."`
}

type defaultArg struct {
	Default value.Value `arg:"default" default:"" doc:"What to give when it is not set."`
}

func (a defaultArg) lookup(ctx context.Context, name string) value.Value {
	if text, ok := scope.Of(ctx).Env.Lookup(name); ok {
		return text
	}
	return a.Default
}

type getArgs struct {
	keyArg
	defaultArg
}

func get(ctx context.Context, _ *fn.Job, a getArgs) (value.Value, error) {
	return a.lookup(ctx, a.Key), nil
}

type hasValueArgs struct {
	keyArg
	Value value.Value `arg:"value" doc:"The text that it should have."`
}

func hasValue(ctx context.Context, _ *fn.Job, a hasValueArgs) (bool, error) {
	text, ok := scope.Of(ctx).Env.Lookup(a.Key)
	return ok && (a.Value == nil || value.Equal(text, a.Value)), nil
}

type itemArgs struct {
	Keys []string `arg:"keys,required" doc:"A name or a list of names."`
	defaultArg
}

func item(ctx context.Context, _ *fn.Job, a itemArgs) (*value.Dict, error) {
	found := value.NewDict(len(a.Keys))
	for _, name := range a.Keys {
		found.Set(name, a.lookup(ctx, name))
	}
	return found, nil
}

func items(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (*value.Dict, error) { return All(ctx), nil }

// All returns the job's variables.
func All(ctx context.Context) *value.Dict {
	variables := &value.Dict{}
	for _, pair := range scope.Of(ctx).Env.Pairs() {
		name, text, _ := strings.Cut(pair, "=")
		variables.Set(name, text)
	}
	return variables
}

type unsetArg struct {
	FalseUnsets bool `arg:"false_unsets" doc:"Let False unset a variable instead of emptying it."`
}

// set returns the variable's new value, or False if it cannot have that one.
func (a unsetArg) set(ctx context.Context, name string, v value.Value) value.Value {
	env := scope.Of(ctx).Env
	if on, isBool := v.(bool); isBool && !on {
		if a.FalseUnsets {
			env.Unset(name)
			return nil
		}
		v = ""
	}
	text, ok := v.(string)
	if !ok || name == "" || strings.Contains(name, "=") || strings.Contains(name+text, "\x00") {
		return false
	}
	env.Set(name, text)
	return text
}

type permanentArg struct {
	Permanent value.Value `arg:"permanent" doc:"For Windows' registry; it changes nothing elsewhere."`
}

type setvalArgs struct {
	keyArg
	Val value.Value `arg:"val,required" doc:"Text, or False."`
	unsetArg
	permanentArg
}

func setval(ctx context.Context, _ *fn.Job, a setvalArgs) (value.Value, error) {
	return a.set(ctx, a.Key, a.Val), nil
}

type setenvArgs struct {
	Environ *value.Dict `arg:"environ,required" doc:"The variables; each value is text, or False."`
	unsetArg
	ClearAll     bool `arg:"clear_all" doc:"Give False to every other variable."`
	UpdateMinion bool `arg:"update_minion,unsupported" doc:"Change the daemon's environment too."`
	permanentArg
}

func setenv(ctx context.Context, _ *fn.Job, a setenvArgs) (value.Value, error) {
	results := &value.Dict{}
	if a.ClearAll {
		for _, name := range All(ctx).Names() {
			if !a.Environ.Has(name) {
				results.Set(name, a.set(ctx, name, false))
			}
		}
	}
	for name, v := range a.Environ.All() {
		result := a.set(ctx, value.Str(name), v)
		if _, refused := result.(bool); refused {
			return false, nil
		}
		results.Set(name, result)
	}
	return results, nil
}
