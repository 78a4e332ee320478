// Package dispatch lets runners, orchestrations and reactions give work to a master and its
// minions, with the arguments of Salt's LocalClient.
package dispatch

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// Master is a master on this host.
type Master struct {
	// Client publishes through it.
	Client func() (*client.Client, error)
	// Order runs one of its own functions to the end.
	Order func(ctx context.Context, order jobs.Order) jobs.Result
	// SSH runs a job on the hosts of its roster. It is nil outside the master and salt-run.
	SSH func(ctx context.Context, r Request) ([]client.Return, error)
	// Heard, if set, is told of each minion whose return is read, as that may hold its secrets.
	Heard func(minion string)
}

type masterKey struct{}

// With has the work under ctx reach the master that it runs in.
func With(ctx context.Context, m Master) context.Context {
	return context.WithValue(ctx, masterKey{}, m)
}

// Of returns the master that ctx runs in, or else the one that is configured beside a minion with these options.
func Of(ctx context.Context, opts *value.Dict) Master {
	if m, ok := ctx.Value(masterKey{}).(Master); ok {
		return m
	}
	connect := func() (*client.Client, error) { return client.New(filepath.Dir(opts.Text("conf_file"))) }
	return Master{Client: connect, Order: func(ctx context.Context, order jobs.Order) jobs.Result {
		ended, err := send(ctx, connect, order)
		if err != nil {
			return jobs.Result{Value: err.Error(), Retcode: 1, Err: err}
		}
		result := jobs.Result{JID: ended.ID, Value: ended.Value, Fields: ended.Data}
		if !ended.Success {
			result.Retcode = 1
		}
		if ended.Data.Has("retcode") { // only an error gives one
			result.Err = errors.New(value.Str(ended.Value))
		}
		return result
	}}
}

func send(ctx context.Context, connect func() (*client.Client, error), order jobs.Order) (client.Result, error) {
	c, err := connect()
	if err != nil {
		return client.Result{}, err
	}
	call := client.Call{Function: order.Function, Args: order.Args.Positional, Kwargs: order.Args.Keywords}
	if order.Kind == jobs.Wheel {
		return c.Wheel(ctx, call)
	}
	return c.Runner(ctx, call)
}
