package api

import (
	"context"
	"errors"
	"log/slog"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/api"
	"github.com/brine-project/brine/internal/api/low"
	"github.com/brine-project/brine/internal/value"
)

func overSSH(*value.Dict, *slog.Logger) api.SSH {
	return func(ctx context.Context, user *client.Client, command *value.Dict) (*value.Dict, error) {
		job, err := low.ReadJob(ctx, command)
		if err == nil {
			err = user.Permit(ctx, []string{job.Command.Target.Expression}, job.Command.Calls...)
		}
		if err == nil {
			err = errors.New("the client ssh is not available")
		}
		return nil, err
	}
}
