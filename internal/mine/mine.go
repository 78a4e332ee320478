// Package mine is what masters and minions agree on about the data that minions share with each other.
package mine

import (
	"cmp"

	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// The keys of a value that only some minions may read.
const (
	guardKey = "__saltmine_acl__"
	dataKey  = "__data__"
)

// Guarded wraps data for the minions that a target matches. Without a target it is for all.
func Guarded(data, allowed value.Value, kind string) value.Value {
	if !value.Truthy(allowed) {
		return data
	}
	return value.DictOf(guardKey, 1, dataKey, data, "allow_tgt", allowed, "allow_tgt_type", cmp.Or(kind, "glob"))
}

// Open undoes Guarded. readers has the fields tgt and tgt_type, or is nil for all.
func Open(stored value.Value) (data value.Value, readers *value.Dict) {
	fields, _ := stored.(*value.Dict)
	if !fields.Has(guardKey) {
		return stored, nil
	}
	if value.Truthy(fields.Get("allow_tgt")) {
		readers = value.DictOf("tgt", fields.Get("allow_tgt"), "tgt_type", fields.Get("allow_tgt_type"))
	}
	return fields.Get(dataKey), readers
}

// Gather returns what mine.get does: of one function, what find gives by minion, and of a list or
// of names with commas, that by function. A function that no minion has is left out.
func Gather(functions value.Value, find func(function string) (*value.Dict, error)) (*value.Dict, error) {
	names, found := target.IDs(functions), value.NewDict(0)
	for _, name := range names {
		byMinion, err := find(name)
		if err != nil {
			return nil, err
		}
		if byMinion.Len() > 0 {
			found.Set(name, byMinion)
		}
	}
	if _, listed := value.Sequence(functions); !listed && len(names) == 1 {
		return found.Dict(names[0]).Clone(), nil
	}
	return found, nil
}

// Functions returns the entries of mine_functions, from the configuration, grains and pillar, in that order of precedence.
func Functions(opts, grains, pillar *value.Dict) *value.Dict {
	all := value.NewDict(0)
	for _, source := range []*value.Dict{pillar.Dict("master"), pillar, grains, opts} {
		all.Update(source.Dict("mine_functions"))
	}
	return all
}
