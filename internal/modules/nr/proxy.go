package nr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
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

type connectionsArgs struct {
	Name string `arg:"conn_name" default:"all"`
	common
}

// eachConnection returns a row for each open connection that was asked about.
func (m module) eachConnection(ctx context.Context, job *fn.Job, a connectionsArgs, act func(context.Context, *nornir.Visit, string) (*value.Dict, error)) (value.Value, error) {
	w := work{path: saltTasks + "connections", key: "connections"}
	w.do = func(ctx context.Context, v *nornir.Visit, _ *value.Dict) error {
		rows := value.NewList()
		for _, name := range v.Connections() {
			if a.Name != "all" && a.Name != name {
				continue
			}
			row, err := act(ctx, v, name)
			if err != nil {
				return err
			}
			rows.Append(row)
		}
		v.Add(nornir.Result{Name: w.key, Value: rows})
		return nil
	}
	answer, err := m.run(ctx, job, a.common, w)
	return fromWorkers(a.Worker, answer), err
}

func (m module) connections(ctx context.Context, job *fn.Job, a connectionsArgs) (value.Value, error) {
	return m.eachConnection(ctx, job, a, func(_ context.Context, _ *nornir.Visit, name string) (*value.Dict, error) {
		return value.DictOf("connection_name", name, "connection_plugin", "brine", "connection_action", "list"), nil
	})
}

func (m module) disconnect(ctx context.Context, job *fn.Job, a connectionsArgs) (value.Value, error) {
	return m.eachConnection(ctx, job, a, func(ctx context.Context, v *nornir.Visit, name string) (*value.Dict, error) {
		return value.DictOf("connection_name", name, "connection_action", "close", "status", "closed"), v.Disconnect(ctx, name)
	})
}

type connectArgs struct {
	Name   string `arg:"conn_name,required"`
	Afresh bool   `arg:"close_open"`
	common
}

func (m module) connect(ctx context.Context, job *fn.Job, a connectArgs) (value.Value, error) {
	if err := device.OneOf("conn_name", a.Name, "netmiko", "scrapli", "napalm"); err != nil {
		return nil, err
	}
	w := work{path: saltTasks + "connections", key: "connections"}
	w.do = func(ctx context.Context, v *nornir.Visit, _ *value.Dict) error {
		if a.Afresh {
			if err := v.Disconnect(ctx, a.Name); err != nil {
				return err
			}
		}
		return nornir.Change(ctx, v, a.Name, openTerminal(v), func(context.Context, *terminal.Session) error {
			v.Add(nornir.Result{Name: w.key, Value: "'" + a.Name + "' connected"})
			return nil
		})
	}
	return m.run(ctx, job, a.common, w)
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

type tpingArgs struct {
	Ports   []int         `arg:"ports" doc:"The ports, if not the host's own or 22."`
	Timeout time.Duration `arg:"timeout" default:"1" doc:"Seconds to wait for each."`
	Host    string        `arg:"host" doc:"An address to try in place of the host's."`
	common
}

func (m module) tping(ctx context.Context, job *fn.Job, a tpingArgs) (value.Value, error) {
	if slices.ContainsFunc(a.Ports, func(port int) bool { return port < 1 || port > 65535 }) {
		return nil, mistake("ports must be from 1 to 65535")
	}
	w := work{path: saltTasks + "tcp_ping"}
	w.do = func(ctx context.Context, v *nornir.Visit, _ *value.Dict) error {
		login, ports, open := v.Host.Login(""), a.Ports, &value.Dict{}
		if login.Host = cmp.Or(a.Host, login.Host); len(ports) == 0 {
			ports = []int{cmp.Or(login.Port, 22)}
		}
		for _, login.Port = range ports {
			ctx, cancel := context.WithTimeout(ctx, a.Timeout)
			open.Set(login.Port, v.Dial(ctx, login) == nil)
			cancel()
		}
		v.Add(nornir.Result{Name: w.path, Value: open})
		return nil
	}
	return m.run(ctx, job, a.common, w)
}
