package nr

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

func (m module) protocolFunctions() []*fn.Function {
	doc := fn.Docs("nr")
	return []*fn.Function{
		m.withDefaults(fn.Acting("nc", m.netconf, doc("Call the hosts by NETCONF.", "nc get_config source=running FB='edge*'")),
			func(s *nornir.Settings) *value.Dict { return s.NC }),
		withHTTPHeaders(fn.Acting("http", m.http, doc("Call the hosts by RESTCONF or plain HTTP.", "http get ietf-interfaces:interfaces"))),
		fn.Acting("snmp", m.snmp, doc("Call the hosts by SNMP.", "snmp get oid=1.3.6.1.2.1.1.5.0")),
		fn.Acting("gnmi", m.gnmi, doc("Call the hosts by gNMI.", "gnmi get openconfig:/interfaces")),
	}
}

// A protocol is the calls that one kind of connection takes.
type protocol[S device.Session] struct {
	function, connection string
	// task is the name of Nornir's.
	task  string
	open  device.Opener[S]
	calls map[string]operation[S]
	// templates names the arguments that are usually rendered for each host.
	templates []string
}

// An operation is one of a protocol's calls.
type operation[S any] struct {
	writes bool
	// rehearses says that it takes dry_run.
	rehearses bool
	check     func(name string, given *value.Dict) error
	do        func(ctx context.Context, session S, given *value.Dict) (value.Value, device.Effect, error)
}

func writeCall[S, A any](do func(context.Context, S, A) (value.Value, device.Effect, error)) operation[S] {
	return operation[S]{
		writes:    true,
		rehearses: bind.SignatureOf[A]().Has("dry_run"),
		check:     func(name string, given *value.Dict) error { return device.ReadOptions(name, given, new(A)) },
		do: func(ctx context.Context, session S, given *value.Dict) (value.Value, device.Effect, error) {
			var arguments A
			if err := device.ReadOptions("the call", given, &arguments); err != nil {
				return nil, device.Effect{}, err
			}
			return do(ctx, session, arguments)
		},
	}
}

func readCall[S, A, R any](do func(context.Context, S, A) (R, error)) operation[S] {
	o := writeCall(func(ctx context.Context, session S, arguments A) (value.Value, device.Effect, error) {
		reply, err := do(ctx, session, arguments)
		if err != nil {
			return nil, device.Effect{}, err
		}
		return value.From(reply), device.Effect{}, nil
	})
	o.writes = false
	return o
}

// once is for a call that changes no data, and still must not be sent twice.
func (o operation[S]) once() operation[S] {
	o.writes = true
	return o
}

// admit checks the arguments. Any call takes dry_run, and one that reads is made all the same.
func (o operation[S]) admit(name string, given *value.Dict) (*value.Dict, error) {
	var dryRun value.Value
	if given = given.Clone(); !o.rehearses {
		dryRun, _ = given.Delete("dry_run")
	}
	if err := o.check(name, given); err != nil {
		return nil, err
	} else if o.writes && value.Truthy(dryRun) {
		return nil, mistake("%s may change the device, %w", name, device.ErrNoDryRun)
	}
	return given, nil
}

// run checks the call's arguments before any host is touched.
func (p protocol[S]) run(ctx context.Context, m module, job *fn.Job, c common, call string, given *value.Dict) (value.Value, error) {
	names := slices.Sorted(maps.Keys(p.calls))
	w := work{path: saltTasks + p.task, key: call, templates: &value.Dict{}}
	o, known := p.calls[call]
	if call == "dir" {
		w.do = func(_ context.Context, v *nornir.Visit, _ *value.Dict) error {
			v.Add(nornir.Result{Name: call, Value: value.Strings(names)})
			return nil
		}
		return m.run(ctx, job, c, w)
	} else if !known {
		return nil, mistake("Brine's %s has no call '%s'", p.function, call).WithHint("it has %s", strings.Join(names, ", ")).Suggest(call, names)
	}
	given, err := o.admit(p.function+" "+call, given)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(p.templates, c.Render, c.Download) {
		// Structured data is sent as it is: a URL in it is a value, not a file to fetch.
		if _, structured := given.Get(name).(*value.Dict); given.Has(name) && (!structured || name == "config") {
			w.templates.Set(name, given.Get(name))
		}
	}
	w.do = func(ctx context.Context, v *nornir.Visit, rendered *value.Dict) error {
		own := given.Clone()
		own.Update(rendered)
		v.Add(p.visit(ctx, v, call, o, own))
		return nil
	}
	return m.run(ctx, job, c, w)
}

func (p protocol[S]) visit(ctx context.Context, v *nornir.Visit, call string, o operation[S], given *value.Dict) nornir.Result {
	use := nornir.Read[S]
	if o.writes {
		use = nornir.Change[S]
	}
	r := nornir.Result{Name: call}
	r.Err = use(ctx, v, p.connection, p.open, func(ctx context.Context, session S) error {
		reply, effect, err := o.do(ctx, session, given)
		r.Value, r.Changed, r.Diff = reply, effect.Changed, effect.Diff
		return err
	})
	if _, steps := r.Value.(*value.List); r.Err != nil && !steps {
		r.Value = nil // so that the error is shown
	}
	return r
}
