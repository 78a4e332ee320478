package config

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Text is config.option for other modules: it returns a setting as text, or "".
func Text(ctx context.Context, job *fn.Job, key string) (string, error) {
	v, err := option(ctx, job, optionArgs{Key: key})
	if !value.Truthy(v) {
		return "", err
	}
	return value.Str(v), err
}
