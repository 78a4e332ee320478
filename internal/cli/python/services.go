package python

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/api/low"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/call"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

type emitter = func(value.Value) error

func services(log *slog.Logger) map[string]python.Service {
	return map[string]python.Service{
		"config":       loadConfig,
		"call":         callHere(log),
		"local":        atMaster(follow),
		"local_async":  atMaster(publish),
		"runner":       atMaster(finish(jobs.Runner, (*client.Client).Runner)),
		"wheel":        atMaster(finish(jobs.Wheel, (*client.Client).Wheel)),
		"runner_async": atMaster(start(jobs.Runner, (*client.Client).StartRunner)),
		"wheel_async":  atMaster(start(jobs.Wheel, (*client.Client).StartWheel)),
	}
}

func loadConfig(ctx context.Context, asked *value.Dict, _ emitter) (value.Value, error) {
	role, dir := asked.Text("role"), config.DefaultDir()
	if path := asked.Text("path"); path != "" {
		if dir = filepath.Dir(path); filepath.Base(path) != role {
			return nil, python.Raise("SaltConfigurationError", fmt.Errorf("%s cannot be read: name the file '%s' of a configuration folder", path, role))
		}
	}
	loaded, err := config.Load(config.Role(role), dir, nil)
	if err != nil {
		return nil, python.Raise("SaltConfigurationError", err)
	}
	return loaded.Opts, sdb.ResolveOptions(ctx, loaded.Opts)
}

func callHere(log *slog.Logger) python.Service {
	return func(ctx context.Context, asked *value.Dict, _ emitter) (value.Value, error) {
		given := bind.Args{Positional: value.Listed(asked.Get("arg")), Keywords: asked.Dict("kwarg")}
		result, err := call.Function(ctx, asked.Dict("opts"), log, asked.Text("fun"), given)
		if err != nil && diag.KindOf(err) != diag.Argument {
			err = python.Raise("CommandExecutionError", err)
		}
		return result, err
	}
}

// An errand is a request for the master, in low data.
type errand func(ctx context.Context, master *client.Client, fields *value.Dict, emit emitter) (value.Value, error)

func atMaster(run errand) python.Service {
	return func(ctx context.Context, asked *value.Dict, emit emitter) (value.Value, error) {
		master, err := client.FromOptions(asked.Dict("opts"))
		if err != nil {
			return nil, err
		}
		if credentials, found := low.Credentials(asked.Dict("low")); found {
			master = master.As(credentials)
		}
		if seconds, _ := asked.Get("wait").(float64); seconds > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
			defer cancel()
		}
		result, err := run(ctx, master, asked.Dict("low"), emit)
		return result, classify(err)
	}
}

func classify(err error) error {
	switch {
	case errors.Is(err, client.ErrUnauthenticated):
		return python.Raise("EauthAuthenticationError", err)
	case errors.Is(err, client.ErrForbidden):
		return python.Raise("AuthorizationError", err)
	case errors.Is(err, client.ErrInvalid):
		return python.Raise("SaltInvocationError", err)
	case errors.Is(err, context.DeadlineExceeded):
		return python.Raise("SaltClientTimeout", err)
	}
	return err
}

// follow emits each job as it is published, and each minion's outcome.
func follow(ctx context.Context, master *client.Client, fields *value.Dict, emit emitter) (value.Value, error) {
	job, err := low.ReadJob(ctx, fields)
	if err != nil {
		return nil, err
	}
	job.Rollout.OnJob = func(sent client.Job) { _ = emit(value.DictOf("job", low.Describe(sent))) } // the next emit fails too
	for ret, err := range job.Returns(ctx, master) {
		if err == nil {
			err = emit(value.DictOf("id", ret.Minion, "full", low.Full(ret), "event", ret.Event.Clone()))
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func publish(ctx context.Context, master *client.Client, fields *value.Dict, _ emitter) (value.Value, error) {
	job, err := low.ReadJob(ctx, fields)
	if err != nil {
		return nil, err
	}
	return job.Start(ctx, master)
}

func finish(kind jobs.Kind, order func(*client.Client, context.Context, client.Call) (client.Result, error)) errand {
	return func(ctx context.Context, master *client.Client, fields *value.Dict, _ emitter) (value.Value, error) {
		wanted, err := low.Call(kind, fields)
		if err != nil {
			return nil, err
		}
		result, err := order(master, ctx, wanted)
		return value.DictOf("tag", result.Tag, "data", result.Data), err
	}
}

func start(kind jobs.Kind, order func(*client.Client, context.Context, client.Call) (client.Order, error)) errand {
	return func(ctx context.Context, master *client.Client, fields *value.Dict, _ emitter) (value.Value, error) {
		wanted, err := low.Call(kind, fields)
		if err != nil {
			return nil, err
		}
		started, err := order(master, ctx, wanted)
		return value.DictOf("tag", started.Tag, "jid", started.ID), err
	}
}
