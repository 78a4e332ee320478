package proxy

import (
	"context"
	"sync/atomic"

	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/delegated"
	"github.com/brine-project/brine/internal/value"
)

// An ownDriver is a module of the tree's _proxy. Its functions are in the tree's _modules.
type ownDriver struct {
	plain
	module       string
	interpreters python.Pool
	connected    atomic.Bool
}

func newOwnDriver(module string) *ownDriver {
	return &ownDriver{module: module, interpreters: python.Pool{Device: python.NewDevice(module)}}
}

func (o *ownDriver) call(ctx context.Context, job *fn.Job, function string, args ...value.Value) (value.Value, error) {
	return job.Plugins.Call(ctx, job, fn.PluginCall{Kind: "proxy", Name: o.module + "." + function, Args: bind.Args{Positional: args}})
}

// callIfDefined gives otherwise for a function that the module lacks.
func (o *ownDriver) callIfDefined(ctx context.Context, job *fn.Job, otherwise value.Value, function string, args ...value.Value) (value.Value, error) {
	result, err := o.call(ctx, job, function, args...)
	if err != nil && diag.KindOf(err) == diag.Unknown {
		return otherwise, nil
	}
	return result, err
}

func (o *ownDriver) Connect(ctx context.Context, job *fn.Job) error {
	if _, err := job.Call(ctx, "saltutil.sync_all", bind.Args{Keywords: value.DictOf("refresh", false)}); err != nil {
		return err
	}
	if !job.Plugins.Provides("proxy", o.module) {
		return diag.Errorf(diag.Config, job.Opts().Dict("proxy").Pos("proxytype"), "there is no proxytype '%s'", o.module).
			WithHint("Brine has dummy, napalm, netmiko, nornir, kubernetes and deltaproxy; any other needs the file _proxy/%s.py in the tree", o.module)
	}
	_, err := o.call(ctx, job, "init")
	o.connected.Store(err == nil)
	return err
}

func (*ownDriver) States(builtin.Tools) fn.Modules[*state.Function] { return delegated.Modules() }

func (o *ownDriver) Ping(ctx context.Context, job *fn.Job) (value.Value, error) {
	return o.call(ctx, job, "ping")
}

func (o *ownDriver) Grains(ctx context.Context, job *fn.Job) (*value.Dict, error) {
	if !value.Truthy(job.Opts().Get("proxy_merge_grains_in_module")) {
		return nil, nil
	}
	if _, err := o.callIfDefined(ctx, job, nil, "grains_refresh"); err != nil {
		return nil, err
	}
	result, err := o.callIfDefined(ctx, job, nil, "grains")
	found, _ := result.(*value.Dict)
	return found, err
}

func (o *ownDriver) Alive(ctx context.Context, job *fn.Job) bool {
	if rebooting, _ := o.callIfDefined(ctx, job, false, "get_reboot_active"); value.Truthy(rebooting) {
		return true
	}
	alive, err := o.callIfDefined(ctx, job, true, "alive", job.Opts())
	return err == nil && value.Truthy(alive)
}

func (o *ownDriver) Close(ctx context.Context, job *fn.Job) (err error) {
	if o.connected.Swap(false) {
		_, err = o.callIfDefined(ctx, job, nil, "shutdown", job.Opts())
	}
	o.interpreters.Device.Close()
	o.interpreters.Close()
	return err
}
