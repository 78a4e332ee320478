package returners

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// A Destination is a returner with a choice of its options.
type Destination struct {
	Name string
	// Profile is ret_config: options whose names have it as a further prefix come first.
	Profile string
	// Overrides is ret_kwargs, which comes before all.
	Overrides *value.Dict
}

// String names it, without its overrides.
func (d Destination) String() string { return strings.TrimPrefix(d.Profile+"."+d.Name, ".") }

func (d Destination) options(ctx context.Context, job *fn.Job, section string) (*value.Dict, error) {
	options, err := optionsUnder(ctx, job, section)
	if err == nil && d.Profile != "" {
		var chosen *value.Dict
		chosen, err = optionsUnder(ctx, job, d.Profile+"."+section)
		options.Update(chosen)
	}
	if err != nil {
		return nil, err
	}
	options.Update(d.Overrides)
	return options, nil
}

// optionsUnder gathers the options SECTION.NAME and, over them, those in the mapping SECTION, wherever config.option looks.
func optionsUnder(ctx context.Context, job *fn.Job, section string) (*value.Dict, error) {
	found, err := job.Call(ctx, "config.option", bind.Args{Positional: []value.Value{section + "*"}, Keywords: value.DictOf("wildcard", true)})
	all, _ := found.(*value.Dict)
	options := value.NewDict(0)
	for _, key := range all.Names() {
		if name, ok := strings.CutPrefix(key, section+"."); ok {
			options.Set(name, all.Get(key))
		}
	}
	options.Update(all.Dict(section))
	for _, name := range options.Names() {
		if v := options.Get(name); v == nil || v == "" {
			options.Delete(name)
		}
	}
	return options, err
}

// Profiles lists those for which opts has any option of the driver's, with "" for none.
func (d Driver) Profiles(opts *value.Dict) (profiles []string) {
	for _, key := range opts.Names() {
		if before, _, found := strings.Cut("."+key+".", "."+d.Section+"."); found {
			profiles = append(profiles, strings.TrimPrefix(before, "."))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(profiles)))
}
