// Package nr runs tasks on the devices of a nornir proxy, under salt-nornir's names.
package nr

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/event"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// Tools are what the module needs of its job.
type Tools struct {
	Sources  *source.Fetcher
	Renderer *render.Renderer
	Master   event.Request
}

type module struct {
	Tools
	devices *nornir.Devices
}

// New returns the module's functions. One that runs a task embeds common in its arguments, and hands a work to run.
func New(devices *nornir.Devices, tools Tools) []*fn.Function {
	m := module{tools, devices}
	return slices.Concat(
		m.terminalFunctions(),
		[]*fn.Function{m.taskFunction()},
		m.protocolFunctions(),
		m.testFunctions(),
		m.fileFunctions(),
		m.actionFunctions(),
		m.proxyFunctions(),
	)
}

// withDefaults gives a function the keywords that a setting such as nr_cli holds, where a call has none of its own.
func (m module) withDefaults(f *fn.Function, setting func(*nornir.Settings) *value.Dict) *fn.Function {
	return fn.Foreign(f.Declaration, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
		keywords := setting(m.devices.Settings()).Copy()
		keywords.Update(args.Keywords)
		args.Keywords = keywords
		return f.Call(ctx, job, args)
	})
}

func mistake(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Argument, diag.Pos{}, format, args...)
}
