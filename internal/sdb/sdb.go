// Package sdb resolves sdb://PROFILE/KEY, which lets configuration and pillar
// point at a value kept elsewhere. A profile is an option that names a driver.
package sdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Ref is a key in the store that a profile describes.
type Ref struct {
	name, key string
	profile   *value.Dict
	source    *value.Dict // which has the profile
	job       *fn.Job
}

// For lets the Ref use the drivers that were synced from the tree's _sdb.
func (r Ref) For(job *fn.Job) Ref {
	r.job = job
	return r
}

// ownDriver calls a function of the tree's own driver, if the profile names one.
func (r Ref) ownDriver(ctx context.Context, function string, args ...value.Value) (result value.Value, own bool, err error) {
	driver := r.profile.Text("driver")
	if r.job == nil || !r.job.Plugins.Provides("sdb", driver) {
		return nil, false, nil
	}
	call := fn.PluginCall{Kind: "sdb", Name: driver + "." + function, Args: bind.Positional(args...), Offered: value.DictOf("profile", r.profile)}
	result, err = r.job.Plugins.Call(ctx, r.job, call)
	return result, true, err
}

// IsURI reports whether v is text that begins with sdb://.
func IsURI(v value.Value) bool {
	text, _ := v.(string)
	return strings.HasPrefix(text, "sdb://")
}

// Find reads an sdb:// URI, and reports whether one of the sources has its profile.
func Find(uri value.Value, sources ...*value.Dict) (Ref, bool) {
	if !IsURI(uri) {
		return Ref{}, false
	}
	name, key, _ := strings.Cut(strings.TrimPrefix(value.Str(uri), "sdb://"), "/")
	for _, source := range sources {
		if profile := source.Dict(name); key != "" && profile.Has("driver") {
			return Ref{name: name, key: key, profile: profile, source: source}, true
		}
	}
	return Ref{}, false
}

// Get returns the value, or None if the store lacks it.
func (r Ref) Get(ctx context.Context) (value.Value, error) {
	if result, own, err := r.ownDriver(ctx, "get", r.key); own {
		return result, err
	}
	switch r.profile.Text("driver") {
	case "env":
		if text, ok := scope.Of(ctx).Env.Lookup(r.key); ok {
			return text, nil
		}
		return nil, nil
	case "vault":
		return r.fromVault(ctx)
	case "yaml":
		data, err := r.readFiles()
		found, _ := value.Traverse(data, r.key, ":")
		return found, err
	}
	return nil, diag.Errorf(diag.Config, r.profile.Pos("driver"), "Brine has no sdb driver '%s'", value.Str(r.profile.Get("driver"))).
		WithHint("the drivers are env, vault and yaml and, except for options, those that were synced from the tree's _sdb")
}

// Set stores text. In the environment a value that is there stays, and the key's value is returned.
func (r Ref) Set(ctx context.Context, text string) (value.Value, error) {
	if result, own, err := r.ownDriver(ctx, "set", r.key, text); own {
		return result, err
	}
	if r.profile.Text("driver") == "vault" && r.job != nil {
		return r.toVault(ctx, text)
	}
	if r.profile.Text("driver") != "env" {
		return nil, fmt.Errorf("the sdb profile '%s' cannot be written to", r.name)
	}
	env := scope.Of(ctx).Env
	if old, ok := env.Lookup(r.key); ok {
		return old, nil
	}
	env.Set(r.key, text)
	return text, nil
}

func (r Ref) readFiles() (*value.Dict, error) {
	merging := r.profile.Dict("merge")
	strategy := merging.Text("strategy")
	if value.Truthy(r.profile.Get("gpg")) || strategy != "" && strategy != "smart" && strategy != "recurse" {
		return nil, diag.Errorf(diag.Config, r.profile.Pos("driver"),
			"the sdb profile '%s': Brine's yaml driver has no gpg, and merges only by recursion", r.name)
	}
	all := &value.Dict{}
	for _, name := range value.Listed(r.profile.Get("files")) {
		data, err := os.ReadFile(value.Str(name))
		if err != nil {
			return nil, fmt.Errorf("the sdb profile '%s': %w", r.name, err)
		}
		source, err := diag.NewSource(value.Str(name), data)
		if err != nil {
			return nil, err
		}
		loaded, err := yaml.LoadStandard(source.Text, source, yaml.Limits{})
		if err != nil {
			return nil, err
		}
		d, ok := loaded.(*value.Dict)
		if !ok && loaded != nil {
			return nil, diag.Errorf(diag.Config, source.Locate(1, 0), "an sdb file holds a mapping, not %s", value.Describe(loaded))
		}
		all.Merge(d, value.Truthy(merging.Get("merge_lists")))
	}
	return all, nil
}

// ResolveOptions replaces each sdb:// URI in opts, at any depth, by its value.
func ResolveOptions(ctx context.Context, opts *value.Dict) error {
	var errs []error
	var resolve func(v value.Value) value.Value
	resolve = func(v value.Value) value.Value {
		switch v := v.(type) {
		case *value.Dict:
			for e := range v.Entries() {
				if resolved := resolve(e.Value); IsURI(e.Value) {
					v.Put(value.Entry{Key: e.Key, Value: resolved, Pos: e.Pos})
				}
			}
		case *value.List:
			for i, item := range v.Items {
				v.Items[i] = resolve(item)
			}
		}
		if ref, ok := Find(v, opts); ok {
			found, err := ref.Get(ctx)
			errs = append(errs, err)
			return found
		}
		return v
	}
	resolve(opts.Get("vault")) // the others may need it
	for _, name := range opts.Keys() {
		if name == "id" && !opts.Pos(name).Known() {
			continue // one that was not written is no URI, and may be costly to work out
		}
		given, _ := opts.Lookup(name)
		if resolved := resolve(given); IsURI(given) {
			opts.Put(value.Entry{Key: name, Value: resolved, Pos: opts.Pos(name)})
		}
	}
	return errors.Join(errs...)
}
