package nr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// onlyWorker is the key under which salt-nornir returns what its first worker says.
const onlyWorker = "nornir-worker-1"

func (m module) proxyFunctions() []*fn.Function {
	doc := fn.Docs("nr")
	return []*fn.Function{
		fn.Acting("nornir", m.nornir, doc("Look at the proxy's inventory and connections, or change them.", "nornir hosts FG=dc1")),
		fn.Acting("tping", m.tping, doc("Report whether each host takes connections on some TCP ports.", "tping ports='[22, 830]'")),
		lacking("netbox", "take the inventory from an ext_pillar, and call NetBox with http.query"),
		lacking("network", "use nr.tping, network.ping or dig.A"),
	}
}

type openArgs struct {
	Args     []value.Value `arg:",rest" doc:"Its arguments."`
	Keywords *value.Dict   `arg:",extra" doc:"Its keywords."`
}

// lacking declares one of salt-nornir's functions, to refuse it.
func lacking(name, instead string) *fn.Function {
	refuse := func(context.Context, *fn.Job, openArgs) (value.Value, error) {
		return nil, unsupported("nr."+name, instead)
	}
	return fn.Acting(name, refuse, fn.Docs("nr")("Is refused: "+instead+".", name))
}

func unsupported(what, instead string) error {
	err := mistake("Brine does not support %s", what).WithHint("%s", instead)
	err.Err = errors.ErrUnsupported
	return err
}

// subcall makes a function that is reached through another, and has no documentation of its own.
func subcall[A, R any](name string, body fn.Body[A, R]) *fn.Function {
	return fn.Acting(name, body, fn.Doc{})
}

type nornirArgs struct {
	Function string `arg:"fun,required" doc:"hosts, inventory, refresh, connections, connect, disconnect, stats...; dir lists all."`
	openArgs
}

func (m module) nornir(ctx context.Context, job *fn.Job, a nornirArgs) (value.Value, error) {
	answers := func(context.Context, *fn.Job, fn.NoArgs) (bool, error) { return true, nil }
	calls := map[string]*fn.Function{}
	for _, f := range []*fn.Function{
		subcall("hosts", m.listHosts), subcall("inventory", m.inventory), subcall("refresh", m.refresh), subcall("stats", m.stats),
		subcall("connections", m.connections), subcall("connect", m.connect), subcall("disconnect", m.disconnect),
		subcall("clear_hcache", m.clearHosts), subcall("clear_dcache", m.clearDefaults),
		subcall("test", answers), subcall("initialized", answers), subcall("version", report),
	} {
		calls[f.Name] = f
	}
	names := slices.Sorted(maps.Keys(calls))
	switch a.Function {
	case "dir":
		return value.DictOf("Supported functions", value.Strings(names)), nil
	case "workers", "worker", "results_queue_dump", "shutdown", "kill":
		return nil, unsupported("nr.nornir "+a.Function, "there are no worker processes or queues; see nr.nornir stats and disconnect, and saltutil.kill_job")
	}
	f := calls[a.Function]
	if f == nil {
		return nil, mistake("nr.nornir has no function '%s'", a.Function).Suggest(a.Function, names)
	}
	f.Name = "nr.nornir " + f.Name
	return f.Call(ctx, job, bind.Args{Positional: a.Args, Keywords: a.Keywords})
}

func report(ctx context.Context, job *fn.Job, _ fn.NoArgs) (value.Value, error) {
	return job.Call(ctx, "test.versions_report", bind.Args{})
}

// fromWorkers has the shape of an answer from all of salt-nornir's workers, unless one was named.
func fromWorkers(worker, answer value.Value) value.Value {
	if _, named := worker.(int); named {
		return answer
	}
	return value.DictOf(onlyWorker, answer)
}

type refreshArgs struct {
	WorkersOnly value.Value `arg:"workers_only"`
}

func (m module) refresh(ctx context.Context, job *fn.Job, _ refreshArgs) (bool, error) {
	if _, err := job.Call(ctx, "saltutil.refresh_pillar", bind.Args{}); err != nil {
		return false, err
	}
	data, err := job.Pillar(ctx)
	if err == nil {
		err = m.devices.Refresh(data.Copy())
	}
	if err != nil {
		return false, fmt.Errorf("the proxy keeps its former inventory: %w", err)
	}
	return true, nil
}

type statsArgs struct {
	Stat string `arg:"stat"`
}

func (m module) stats(_ context.Context, _ *fn.Job, a statsArgs) (*value.Dict, error) {
	stats := m.devices.Stats()
	if a.Stat == "" {
		return stats, nil
	} else if !stats.Has(a.Stat) {
		return nil, mistake("Brine has no statistic '%s'", a.Stat).WithHint("it has %s", strings.Join(stats.Names(), ", "))
	}
	return value.DictOf(a.Stat, stats.Get(a.Stat)), nil
}

type clearArgs struct {
	Keys nornir.Words `arg:"cache_keys"`
	hostsArgs
}

func (m module) clearHosts(ctx context.Context, _ *fn.Job, a clearArgs) (value.Value, error) {
	hosts, err := m.devices.Choose(ctx, a.Filters)
	cleared, answer := m.devices.ClearHosts(hosts, a.Keys), &value.Dict{}
	for _, name := range nornir.Names(hosts) {
		answer.Set(name, value.DictOf(saltTasks+"salt_clear_hcache", cleared[name]))
	}
	return fromWorkers(a.Worker, answer), err
}

type clearDefaultsArgs struct {
	Keys nornir.Words `arg:"cache_keys"`
}

func (m module) clearDefaults(_ context.Context, _ *fn.Job, a clearDefaultsArgs) (value.Value, error) {
	return fromWorkers(nil, m.devices.ClearDefaults(a.Keys)), nil
}
