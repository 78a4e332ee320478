package config

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A Render runs a local file or a salt:// URL through its renderers.
type Render func(ctx context.Context, file string) (value.Value, error)

// ReadMap renders a map, with those that it includes.
func ReadMap(ctx context.Context, file string, render Render) (*value.Dict, error) {
	return readMap(ctx, []string{file}, render)
}

// readMap reads the last of a chain of files that include each other.
func readMap(ctx context.Context, chain []string, render Render) (*value.Dict, error) {
	file := chain[len(chain)-1]
	data, err := render(ctx, file)
	if err != nil {
		return nil, unquoted(err)
	}
	profiles, ok := data.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("the map %s holds %s: it must list machines under the names of profiles", file, value.Describe(data))
	}
	forgetText(profiles)
	pos := profiles.Pos("include")
	patterns, _ := profiles.Delete("include")
	for _, item := range value.Listed(patterns) {
		pattern := value.Str(item)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(filepath.Dir(file), pattern)
		}
		names, _ := filepath.Glob(pattern)
		if len(names) == 0 {
			return nil, diag.Errorf(diag.Config, pos, "no file matches '%s'", pattern)
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return slices.Contains(chain, name) }) {
			included, err := readMap(ctx, append(slices.Clip(chain), name), render)
			if err != nil {
				return nil, err
			}
			profiles.Merge(included, true)
		}
	}
	return profiles, nil
}

// Machines returns those of a map, in its order.
func (c *Config) Machines(ctx context.Context, profiles *value.Dict) (machines []Machine, _ error) {
	var errs []error
	first := map[string]diag.Pos{}
	for profile := range profiles.Entries() {
		for _, e := range listedUnder(profile) {
			name := value.Str(e.Key)
			own, ok := e.Value.(*value.Dict)
			if pos, again := first[name]; again {
				errs = append(errs, diag.Errorf(diag.Config, e.Pos, "the machine '%s' is in the map twice; it is also at %s", name, pos))
			} else if !ok && e.Value != nil {
				errs = append(errs, diag.Errorf(diag.Config, e.Pos, "the machine '%s' holds %s, not options", name, value.Describe(e.Value)).
					WithHint("indent its options further than its name"))
			}
			first[name] = e.Pos
			m, err := c.Machine(ctx, name, value.Str(profile.Key), own, profile.Pos)
			machines, errs = append(machines, m), append(errs, err)
		}
	}
	if len(machines) == 0 {
		return nil, errors.New("the map has no machines")
	}
	return machines, Distinct(errs...)
}

// listedUnder returns a profile's machines, which are names or mappings of names to options.
func listedUnder(profile value.Entry) (entries []value.Entry) {
	for item, pos := range value.Placed(profile.Value, profile.Pos) {
		if mapping, ok := item.(*value.Dict); ok {
			entries = slices.AppendSeq(entries, mapping.Entries())
		} else if item != nil {
			entries = append(entries, value.Entry{Key: item, Pos: pos})
		}
	}
	return entries
}
