package agent

import (
	"context"

	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
)

// Compile implements pillar.Source by asking the master, which also learns the grains this way.
func (a *Agent) Compile(ctx context.Context, req pillar.Request) (*value.Dict, error) {
	return a.requestDict(ctx, "_pillar", value.DictOf(
		"ver", "2", "grains", req.Grains.Clone(), "saltenv", orNone(req.Saltenv), "pillarenv", orNone(req.Pillarenv),
		"pillar_override", req.Override.Clone(), "extra_minion_data", value.NewDict(0), "clean_cache", req.Fresh,
		"brine_notes", req.Notes, "brine_explain", req.Explain, // Salt's master passes over these
	))
}

// Tops asks the master's master_tops which states this minion gets. Of its options, the master needs only the id.
func (a *Agent) Tops(ctx context.Context, _, grains *value.Dict) (*value.Dict, error) {
	return a.requestDict(ctx, "_master_tops", value.DictOf("opts", value.DictOf("id", a.options.ID, "grains", grains.Clone())))
}

// WithStateOptions returns a copy of opts with the master's say on how states are found, rendered and run.
func (a *Agent) WithStateOptions(ctx context.Context, opts *value.Dict) (*value.Dict, error) {
	theirs, err := a.requestDict(ctx, "_master_opts", nil)
	if err != nil {
		return nil, err
	}
	merged := opts.Clone()
	for _, name := range StateOptions() {
		if theirs.Has(name) && (name != "state_aggregate" || !value.Truthy(opts.Get(name))) {
			merged.Set(name, theirs.Get(name))
		}
	}
	return merged, nil
}

// StateOptions lists the options that a master sets for its minions' state runs.
func StateOptions() []string {
	return []string{
		"top_file_merging_strategy", "env_order", "default_top", "renderer", "failhard", "state_top",
		"state_top_saltenv", "nodegroups", "state_auto_order", "state_events", "state_aggregate",
		"jinja_env", "jinja_sls_env", "jinja_lstrip_blocks", "jinja_trim_blocks",
	}
}

func (a *Agent) requestDict(ctx context.Context, command string, load *value.Dict) (*value.Dict, error) {
	reply, err := a.Request(ctx, command, load)
	if err != nil {
		return nil, err
	}
	fields, ok := reply.(*value.Dict)
	if !ok {
		return nil, unexpected(command, reply)
	}
	return fields, nil
}

func orNone(text string) value.Value {
	if text == "" {
		return nil
	}
	return text
}
