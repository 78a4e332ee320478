package minion

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
)

// Remote is salt-call's connection to the master.
type Remote struct {
	// Environment takes its files, its pillar and its options for state runs from the master. It serves one job.
	Environment builtin.Environment

	agent *agent.Agent
}

// Connect signs in to the first master that answers, going through them master_tries times, or
// for ever if that is -1. It does not wait for a key to be accepted.
func Connect(ctx context.Context, opts, grains *value.Dict, log *slog.Logger) (*Remote, error) {
	masters, err := agent.MastersOf(opts)
	if err != nil {
		return nil, err
	}
	if len(masters.Each) == 0 {
		return nil, errors.New("master_type is disable, so there is no master: use --local")
	}
	tries, _ := opts.Get("master_tries").(int)
	for try := 1; ; try++ {
		remote, err := connectToAny(ctx, masters, grains, log)
		if err == nil || tries >= 0 && try >= tries || !errors.As(err, new(*net.OpError)) && !errors.Is(err, transport.ErrNoReply) || ctx.Err() != nil {
			return remote, err
		}
		log.Warn("No master answers; trying again, by master_tries", "reason", err)
		pause(ctx, time.Second)
	}
}

func connectToAny(ctx context.Context, masters agent.Masters, grains *value.Dict, log *slog.Logger) (_ *Remote, err error) {
	for _, opts := range masters.Each {
		remote, failure := connect(ctx, opts, grains, log)
		if failure == nil {
			return remote, nil
		}
		err = errors.Join(err, failure)
	}
	return nil, err
}

func connect(ctx context.Context, opts, grains *value.Dict, log *slog.Logger) (*Remote, error) {
	a, err := agent.New(opts, grains, log)
	if err != nil {
		return nil, err
	}
	w := worker{opts: opts, agent: a, log: log}
	if err = a.Connect(ctx); err == nil && w.usesMasterFiles() {
		w.opts, err = a.WithStateOptions(ctx, opts)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return &Remote{Environment: w.environment(grains, nil, nil), agent: a}, nil
}

// Return tells the master of a call and its result, for its history of jobs.
// words are the arguments as they were typed, and outputter may be "".
func (r *Remote) Return(ctx context.Context, function string, words []string, result value.Value, retcode int, outputter string) error {
	call := value.DictOf("jid", jobs.AssignID, "fun", function, "arg", value.Strings(words))
	return r.agent.Return(ctx, returnOf(call, outcome{result, retcode, outputter}.fields()), 0)
}

// Close ends the connection.
func (r *Remote) Close() { r.agent.Close() }
