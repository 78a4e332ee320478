package grains

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// editor changes grains. A refusal is a result, not an error, as in Salt.
type editor struct{ changed Changed }

type saveArgs struct {
	Destructive   bool `arg:"destructive" doc:"Delete a grain that is set to None."`
	RefreshPillar bool `arg:"refresh_pillar" default:"true" doc:"Compile the pillar again afterwards."`
}

type setvalsArgs struct {
	Grains *value.Dict `arg:"grains,required" doc:"The grains' new values."`
	saveArgs
}

func (e editor) setvals(ctx context.Context, job *fn.Job, a setvalsArgs) (*value.Dict, error) {
	apply := func(grains *value.Dict) {
		for name, v := range a.Grains.All() {
			if v == nil && a.Destructive {
				grains.Delete(name)
			} else {
				grains.Set(name, value.Copy(v))
			}
		}
	}
	if err := editFile(ctx, job.Opts(), apply); err != nil {
		return nil, fmt.Errorf("saving the grains: %w", err)
	}
	apply(job.Grains())
	return a.Grains, e.changed(ctx, job, a.RefreshPillar)
}

type setvalArgs struct {
	Key string      `arg:"key,required" doc:"The grain's name."`
	Val value.Value `arg:"val,required" doc:"Its new value."`
	saveArgs
}

func (e editor) setval(ctx context.Context, job *fn.Job, a setvalArgs) (*value.Dict, error) {
	return e.setvals(ctx, job, setvalsArgs{value.DictOf(a.Key, a.Val), a.saveArgs})
}

type setArgs struct {
	keyArg
	Val         value.Value `arg:"val" default:"" doc:"The new value."`
	Force       bool        `arg:"force" doc:"Replace a list or mapping, or a plain value with one."`
	Destructive bool        `arg:"destructive" doc:"Delete the key when the value is None."`
	delimiterArg
}

func (e editor) set(ctx context.Context, job *fn.Job, a setArgs) (*value.Dict, error) {
	outcome := func(ok bool, comment string, changes *value.Dict) *value.Dict {
		return value.DictOf("comment", comment, "changes", changes.Clone(), "result", ok)
	}
	old, exists := value.Traverse(job.Grains(), a.Key, a.Delimiter)
	switch {
	case exists && value.Equal(old, a.Val) && !a.deletes():
		return outcome(true, "Grain is already set", nil), nil
	case old != nil && !a.Force && (isContainer(old) || isContainer(a.Val)):
		return outcome(false, fmt.Sprintf("The grain '%s' holds %s; give force=True to replace it with %s.",
			a.Key, value.Describe(old), value.Describe(a.Val)), nil), nil
	}
	grain, refusal := a.rebuild(job.Grains())
	if refusal != "" {
		return outcome(false, refusal, nil), nil
	}
	changes, err := e.setvals(ctx, job, setvalsArgs{grain, saveArgs{a.Destructive, true}})
	return outcome(true, "", changes), err
}

func (a setArgs) deletes() bool { return a.Val == nil && a.Destructive }

// rebuild returns the top-level grain that holds the key, as it is with the new value in place.
func (a setArgs) rebuild(grains *value.Dict) (grain *value.Dict, refusal string) {
	path, inner := a.Key, a.Val
	for a.Delimiter != "" && strings.Contains(path, a.Delimiter) {
		at := strings.LastIndex(path, a.Delimiter)
		key := path[at+len(a.Delimiter):]
		path = path[:at]
		parent, exists := value.Traverse(grains, path, a.Delimiter)
		switch parent := value.Copy(parent).(type) {
		case *value.Dict:
			if parent.Set(key, inner); inner == nil && a.deletes() {
				parent.Delete(key)
			}
			inner = parent
		case *value.List:
			inner = setInList(parent, key, inner)
		default:
			if exists && parent != key && !a.Force {
				return nil, fmt.Sprintf("The grain '%s' holds %s, which cannot have the key '%s'; give force=True to replace it.",
					path, value.Repr(parent), key)
			}
			if inner == nil && a.deletes() {
				inner = &value.Dict{}
			} else {
				inner = value.DictOf(key, inner)
			}
		}
	}
	return value.DictOf(path, inner), ""
}

// setInList treats a list as a mapping whose items are bare keys or small mappings.
func setInList(list *value.List, key string, v value.Value) *value.List {
	found := false
	for i, item := range list.Items {
		if d, ok := item.(*value.Dict); ok && d.Has(key) {
			d.Set(key, v)
			found = true
		} else if text, ok := item.(string); ok && text == key {
			list.Items[i], found = value.DictOf(key, v), true
		}
	}
	if !found {
		list.Append(value.DictOf(key, v))
	}
	return list
}

func isContainer(v value.Value) bool {
	switch v.(type) {
	case *value.Dict, *value.List:
		return true
	}
	return false
}

type forceArg struct {
	Force bool `arg:"force" doc:"Do so even if it is a list or mapping."`
}

type delvalArgs struct {
	keyArg
	Destructive bool `arg:"destructive" doc:"Delete the key too."`
	forceArg
}

func (e editor) delval(ctx context.Context, job *fn.Job, a delvalArgs) (*value.Dict, error) {
	return e.set(ctx, job, setArgs{keyArg: a.keyArg, Force: a.Force, Destructive: a.Destructive, delimiterArg: delimiterArg{":"}})
}

type delkeyArgs struct {
	keyArg
	forceArg
}

func (e editor) delkey(ctx context.Context, job *fn.Job, a delkeyArgs) (*value.Dict, error) {
	return e.delval(ctx, job, delvalArgs{a.keyArg, true, a.forceArg})
}

type appendArgs struct {
	keyArg
	Val     value.Value `arg:"val,required" doc:"The item, or a list of items."`
	Convert bool        `arg:"convert" doc:"First make a list of a grain that is not one."`
	delimiterArg
}

func (e editor) append(ctx context.Context, job *fn.Job, a appendArgs) (value.Value, error) {
	old := lookup(job, a.Key, a.Delimiter, value.NewList())
	if _, ok := old.(*value.List); !ok && !a.Convert {
		return notAList(a.Key), nil
	}
	items, added := value.Listed(old), []value.Value{a.Val}
	if value.Contains(items, a.Val) {
		return fmt.Sprintf("The val %s was already in the list %s", value.Str(a.Val), a.Key), nil
	}
	if list, ok := a.Val.(*value.List); ok {
		added = list.Items
	}
	return e.saveList(ctx, job, a.keyArg, a.delimiterArg, slices.Concat(items, added))
}

type removeArgs struct {
	keyArg
	Val value.Value `arg:"val,required" doc:"The item."`
	delimiterArg
}

func (e editor) remove(ctx context.Context, job *fn.Job, a removeArgs) (value.Value, error) {
	list, ok := lookup(job, a.Key, a.Delimiter, value.NewList()).(*value.List)
	if !ok {
		return notAList(a.Key), nil
	}
	at := slices.IndexFunc(list.Items, func(item value.Value) bool { return value.Equal(item, a.Val) })
	if at < 0 {
		return fmt.Sprintf("The val %s was not in the list %s", value.Str(a.Val), a.Key), nil
	}
	return e.saveList(ctx, job, a.keyArg, a.delimiterArg, slices.Concat(list.Items[:at], list.Items[at+1:]))
}

func notAList(key string) string { return "The key " + key + " is not a valid list" }

func (e editor) saveList(ctx context.Context, job *fn.Job, key keyArg, delimiter delimiterArg, items []value.Value) (value.Value, error) {
	grain, refusal := setArgs{keyArg: key, Val: value.NewList(items...), delimiterArg: delimiter}.rebuild(job.Grains())
	if refusal != "" {
		return refusal, nil
	}
	return e.setvals(ctx, job, setvalsArgs{grain, saveArgs{RefreshPillar: true}})
}
