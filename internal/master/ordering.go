package master

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// This file takes clients' calls of runner and wheel functions.

// runner answers at once. The result comes as an event.
func (d *desk) runner(ctx context.Context, v visit) (value.Value, error) {
	jid, _, err := d.orderFor(ctx, v, jobs.Runner, argumentsIn(v.load.Dict("kwarg")))
	return value.DictOf("tag", jobs.Runner.Tag(jid), "jid", jid), err
}

// wheel answers with the result.
func (d *desk) wheel(ctx context.Context, v visit) (value.Value, error) {
	load := v.load.Clone()
	for _, name := range []string{"cmd", "fun", "client", "key", "user", "token", "eauth", "username", "password", "full_return", "print_event"} {
		load.Delete(name)
	}
	jid, done, err := d.orderFor(ctx, v, jobs.Wheel, argumentsIn(load))
	tag := jobs.Wheel.Tag(jid)
	if err != nil || v.load.Get("brine_async") == true {
		return value.DictOf("tag", tag, "jid", jid), err
	}
	result, err := await(ctx, done)
	data := result.Fields.Clone()
	data.Delete("fun_args")
	data.Update(value.DictOf("tag", tag, "_stamp", time.Now().UTC().Format("2006-01-02T15:04:05.000000")))
	return value.DictOf("tag", tag, "data", data), err
}

func await(ctx context.Context, done <-chan jobs.Result) (jobs.Result, error) {
	select {
	case result := <-done:
		return result, nil
	case <-ctx.Done():
		return jobs.Result{}, ctx.Err()
	}
}

// argumentsIn reads arg and kwarg, and takes any other field for a keyword.
func argumentsIn(low *value.Dict) bind.Args {
	given := bind.Args{Positional: value.Listed(low.Get("arg")), Keywords: low.Dict("kwarg").Clone()}
	for name, field := range low.All() {
		if text := value.Str(name); !slices.Contains([]string{"arg", "kwarg"}, text) && !strings.HasPrefix(text, "brine_") {
			given.Keywords.Set(name, field)
		}
	}
	for _, name := range given.Keywords.Names() {
		if strings.HasPrefix(name, "__") { // Salt's clients add __jid__, __user__ and the like
			given.Keywords.Delete(name)
		}
	}
	return given
}

func (d *desk) orderFor(ctx context.Context, v visit, kind jobs.Kind, given bind.Args) (jid string, done <-chan jobs.Result, err error) {
	order := jobs.Order{Kind: kind, Function: v.load.Text("fun"), Args: given}
	caller, err := d.identify(ctx, v, v.load)
	if err != nil {
		d.note(audit.Record{Kind: string(kind), Address: v.address, Action: order.Function}, caller, err)
		return "", nil, err
	}
	if kind == jobs.Runner { // whose result comes as an event
		d.publisher.admitClient()
	}
	order.User = caller.Name
	return d.order(ctx, caller, v.address, order)
}

// order starts a function of the master's if the caller may, and records its start and its end.
func (d *desk) order(ctx context.Context, caller auth.Caller, address string, order jobs.Order) (jid string, done <-chan jobs.Result, err error) {
	record := audit.Record{
		Kind: string(order.Kind), Address: address, Action: order.Function, Outcome: audit.Started,
		Arguments: audit.Arguments(order.Function, d.maskOrder(ctx, order.Args)),
	}
	if module, name, _ := strings.Cut(order.Function, "."); module == "" || name == "" {
		err = errors.New("name the function as module.function")
	} else {
		err = d.policy.MayCall(caller, string(order.Kind), order.Function, order.Args)
	}
	if err != nil {
		d.note(record, caller, err)
		return "", nil, err
	}
	jid, running := d.office.Start(jobs.Instigated(context.WithoutCancel(ctx), caller.Name), order)
	record.JID = jid
	d.note(record, caller, nil)
	noted := make(chan jobs.Result, 1)
	go func() {
		result := <-running
		record.Arguments, record.Outcome = "", audit.OutcomeOf(result.Err == nil && result.Retcode == 0)
		d.note(record, caller, nil)
		noted <- result
	}()
	return jid, noted, nil
}
