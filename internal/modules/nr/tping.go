package nr

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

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
