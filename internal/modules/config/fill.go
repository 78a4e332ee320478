package config

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
)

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
