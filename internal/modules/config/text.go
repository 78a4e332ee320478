package config

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Text returns a setting as text, or "", for another module, which has its own default.
func Text(ctx context.Context, job *fn.Job, key string) (string, error) {
	v, _, err := omit{builtIn: true}.find(ctx, job, func(source *value.Dict) (value.Value, bool) { return source.Lookup(key) })
	if !value.Truthy(v) {
		return "", err
	}
	return value.Str(v), err
}

// Fill gives each empty setting the value of the option that has its name after prefix, if that is set.
func Fill(ctx context.Context, job *fn.Job, prefix string, settings map[string]*string) error {
	for name, setting := range settings {
		if *setting != "" {
			continue
		}
		found, err := Text(ctx, job, prefix+name)
		if err != nil {
			return err
		}
		*setting = found
	}
	return nil
}
