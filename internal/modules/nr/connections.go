package nr

import (
	"context"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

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
