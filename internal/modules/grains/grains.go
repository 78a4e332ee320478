// Package grains is the execution module that reads a minion's grains and
// changes those in its grains file.
package grains

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// Changed tells the rest of the minion that the job's grains have changed.
type Changed func(ctx context.Context, job *fn.Job, refreshPillar bool) error

// New returns the module's functions.
func New(changed Changed) []*fn.Function {
	e := editor{changed}
	doc := fn.Docs("grains")
	return []*fn.Function{
		fn.ReadOnly("get", get, doc("Return a grain, or a value inside one.", "get ip4_interfaces:eth0")),
		fn.ReadOnly("fetch", get, doc("Do as grains.get does.", "fetch os")),
		fn.ReadOnly("has_value", hasValue, doc("Report whether a grain exists.", "has_value site:rack")),
		fn.ReadOnly("equals", equals, doc("Report whether a grain, as text, is a value.", "equals os Debian")),
		fn.ReadOnly("item", item, doc("Return the named grains.", "item os osrelease")).ShownAs("nested"),
		fn.ReadOnly("items", items, doc("Return all the grains.", "items")).ShownAs("nested"),
		fn.ReadOnly("ls", ls, doc("List the grains' names.", "ls")),
		fn.ReadOnly("filter_by", filterBy, doc("Pick the entry of a table that matches a grain.", "filter_by '{Debian: apache2, RedHat: httpd}'")),
		fn.Acting("setval", e.setval, doc("Set a grain in the grains file.", "setval role web")).ShownAs("nested"),
		fn.Acting("setvals", e.setvals, doc("Set several grains in the grains file.", "setvals '{role: web, rack: 4}'")),
		fn.Acting("set", e.set, doc("Set a value at any depth; a list or mapping is replaced only by force.", "set site:rack 4")),
		fn.Acting("append", e.append, doc("Add to a grain that is a list.", "append roles cache")),
		fn.Acting("remove", e.remove, doc("Take an item out of a grain that is a list.", "remove roles cache")),
		fn.Acting("delval", e.delval, doc("Set a grain to None.", "delval role")),
		fn.Acting("delkey", e.delkey, doc("Delete a grain.", "delkey role")),
	}
}

type keyArg struct {
	Key string `arg:"key,required" doc:"The grain, or a path into it such as site:rack."`
}

type delimiterArg struct {
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the keys of a path."`
}

type getArgs struct {
	keyArg
	Default value.Value `arg:"default" default:"" doc:"What to return when it is missing."`
	delimiterArg
	Ordered bool `arg:"ordered" default:"true" doc:"Changes nothing: mappings always keep their order."`
}

func get(_ context.Context, job *fn.Job, a getArgs) (value.Value, error) {
	return lookup(job, a.Key, a.Delimiter, a.Default), nil
}

func lookup(job *fn.Job, key, delimiter string, fallback value.Value) value.Value {
	if v, ok := value.Traverse(job.Grains(), key, delimiter); ok {
		return v
	}
	return fallback
}

func hasValue(_ context.Context, job *fn.Job, a keyArg) (bool, error) {
	_, ok := value.Traverse(job.Grains(), a.Key, ":")
	return ok, nil
}

type equalsArgs struct {
	keyArg
	Value value.Value `arg:"value,required" doc:"What to compare it with."`
}

func equals(_ context.Context, job *fn.Job, a equalsArgs) (bool, error) {
	return value.Str(a.Value) == value.Str(lookup(job, a.Key, ":", "")), nil
}

type itemsArgs struct {
	Sanitize bool `arg:"sanitize" doc:"Hide the names and serial number that identify the host."`
}

func items(_ context.Context, job *fn.Job, a itemsArgs) (*value.Dict, error) {
	return a.apply(job.Grains().Clone()), nil
}

func (a itemsArgs) apply(grains *value.Dict) *value.Dict {
	if !a.Sanitize {
		return grains
	}
	serial := []rune(grains.Text("serialnumber"))
	kept := len(serial) * 3 / 4
	for name, masked := range value.DictOf(
		"id", "MINION.DOMAINNAME", "fqdn", "MINION.DOMAINNAME", "domain", "DOMAINNAME",
		"host", "MINION", "localhost", "MINION", "nodename", "MINION",
		"serialnumber", string(serial[:kept])+strings.Repeat("X", len(serial)-kept),
	).All() {
		if grains.Has(name) {
			grains.Set(name, masked)
		}
	}
	return grains
}

type itemArgs struct {
	Keys    []string    `arg:",rest" doc:"The grains, or paths into them."`
	Default value.Value `arg:"default" default:"" doc:"What to give for one that is missing."`
	delimiterArg
	itemsArgs
}

func item(_ context.Context, job *fn.Job, a itemArgs) (*value.Dict, error) {
	found := value.NewDict(len(a.Keys))
	for _, key := range a.Keys {
		found.Set(key, lookup(job, key, a.Delimiter, a.Default))
	}
	return a.apply(found), nil
}

func ls(_ context.Context, job *fn.Job, _ fn.NoArgs) ([]string, error) {
	return slices.Sorted(slices.Values(job.Grains().Names())), nil
}

type filterByArgs struct {
	Table   *value.Dict `arg:"lookup_dict,required" doc:"Entries keyed by the grain's values, or by globs over them."`
	Grain   string      `arg:"grain" default:"os_family" doc:"The grain; of a list, the first item that matches counts."`
	Merge   value.Value `arg:"merge" doc:"A mapping to merge over the entry."`
	Default value.Value `arg:"default" default:"default" doc:"The key of the entry to use when none matches."`
	Base    value.Value `arg:"base" doc:"The key of an entry to merge the chosen one over."`
}

func filterBy(_ context.Context, job *fn.Job, a filterByArgs) (value.Value, error) {
	chosen := firstMatch(a.Table, lookup(job, a.Grain, ":", value.NewList()))
	if chosen == nil {
		chosen, _ = a.Table.Lookup(a.Default)
	}
	if base, ok := a.Table.Lookup(a.Base); ok && value.Truthy(a.Base) {
		if chosen == nil {
			chosen = base
		} else if under, ok := base.(*value.Dict); ok {
			over, ok := chosen.(*value.Dict)
			if !ok {
				return nil, errors.New("the base entry is a mapping, so the chosen one must be too, but it is " + value.Describe(chosen))
			}
			under = under.Copy()
			under.Merge(over, false)
			chosen = under
		}
	}
	return mergeOver(chosen, a.Merge)
}

func firstMatch(table *value.Dict, grain value.Value) value.Value {
	candidates := []value.Value{grain}
	if list, ok := grain.(*value.List); ok {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		text := value.Str(candidate)
		for pattern, entry := range table.All() {
			if pyre.Fnmatch(value.Str(pattern), text) {
				if entry != nil {
					return entry
				}
				break
			}
		}
	}
	return nil
}

// mergeOver changes the table's own entry, as Salt does; map files rely on that.
func mergeOver(chosen, merge value.Value) (value.Value, error) {
	if !value.Truthy(merge) {
		return chosen, nil
	}
	over, ok := merge.(*value.Dict)
	if !ok {
		return nil, errors.New("merge must be a mapping, not " + value.Describe(merge))
	}
	if chosen == nil {
		return over, nil
	}
	under, ok := chosen.(*value.Dict)
	if !ok {
		return nil, errors.New("merge needs the chosen entry to be a mapping, but it is " + value.Describe(chosen))
	}
	under.Merge(over.Copy(), false)
	return under, nil
}
