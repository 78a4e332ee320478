// Package nr is the runner that reaches devices by name, whichever nornir proxies have them.
package nr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// New returns the runner's functions.
func New() []*fn.Function {
	doc := fn.RunnerDocs("nr")
	return []*fn.Function{
		fn.Acting("inventory", inventory, doc("List the hosts of all nornir proxies.", "inventory 'edge*'")),
		fn.Acting("call", call, doc("Run a function of nr on the proxies that have the hosts.", "call cli 'show clock' FB='edge*'")),
		fn.Acting("cfg", cfg, doc("Push to each host a configuration of its own, in batches.", "cfg fromdir=/srv/configs interactive=False")),
		fn.Acting("event", event, doc("Print the events of nornir proxies as they come.", "event")),
		leftOut("diagram"), leftOut("shell"), leftOut("make_plugin"),
	}
}

type anyArgs struct {
	Args     []value.Value `arg:",rest"`
	Keywords *value.Dict   `arg:",extra"`
}

func leftOut(name string) *fn.Function {
	return fn.ReadOnly(name, func(context.Context, *fn.Job, anyArgs) (value.Value, error) {
		return nil, mistake("Brine does not have the runner nr.%s", name).WithHint("it has inventory, call, cfg and event")
	}, fn.RunnerDocs("nr")("Is salt-nornir's, and refused.", name))
}

func mistake(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Argument, diag.Pos{}, format, args...)
}

type inventoryArgs struct {
	Glob    string `arg:"name" doc:"A glob for the hosts' names."`
	Verbose bool   `arg:"verbose,keyword" doc:"Return each proxy's whole inventory."`
	Tree    bool   `arg:"tree,keyword,unsupported"`
	reach
	nornir.Table
	Filters *value.Dict `arg:",extra" doc:"Filters such as FG."`
}

func inventory(ctx context.Context, job *fn.Job, a inventoryArgs) (value.Value, error) {
	filters := a.Filters.Clone()
	if a.Glob != "" {
		filters.Set("FB", a.Glob)
	}
	returns, err := a.askAll(ctx, job, "inventory", filters)
	if err != nil {
		return nil, err
	}
	whole, rows := &value.Dict{}, []*value.Dict{}
	for _, r := range returns {
		whole.Set(r.Minion, value.DictOf("ret", r.Value))
		found, _ := r.Value.(*value.Dict)
		for name, v := range found.Dict("hosts").All() {
			host, _ := v.(*value.Dict)
			rows = append(rows, value.DictOf("minion", r.Minion, "host", name, "ip", host.Get("hostname"), "platform", host.Get("platform"),
				"groups", strings.Join(texts(host.Get("groups")), ",")))
		}
	}
	if a.Usually(value.DictOf("tablefmt", "grid", "showindex", true)); a.Verbose {
		return whole, nil
	} else if a.Wanted() {
		return a.Of(rows), nil
	}
	return value.From(rows), nil
}

func texts(list value.Value) (all []string) {
	for _, item := range value.Listed(list) {
		all = append(all, value.Str(item))
	}
	return all
}

type callArgs struct {
	Function string        `arg:"fun,required" doc:"A function of nr, such as cli."`
	Args     []value.Value `arg:",rest" doc:"Its arguments."`
	reach
	gathering
	MustMatch bool        `arg:"raise_no_tgt_match,keyword" default:"true" doc:"Fail if no proxy has such hosts."`
	Keywords  *value.Dict `arg:",extra" doc:"Its keyword arguments, with the filters."`
}

func call(ctx context.Context, job *fn.Job, a callArgs) (value.Value, error) {
	all, err := a.newResults()
	if err != nil {
		return nil, err
	}
	owners, err := a.owners(ctx, job, a.Keywords)
	if len(owners) == 0 && !a.MustMatch && (err == nil || errors.Is(err, errNoProxy)) {
		return all.value(), nil
	} else if len(owners) == 0 {
		return nil, cmp.Or(err, errors.New("no proxy has a host that passes the filters"))
	}
	function, keywords := strings.TrimPrefix(a.Function, "nr."), a.Keywords.Clone()
	if !slices.Contains([]string{"nornir", "do", "learn", "diff", "find"}, function) {
		keywords.Set("to_dict", false)
	}
	returns, err := a.send(ctx, job, listed(owners.proxies()...), "nr."+function, bind.Args{Positional: a.Args, Keywords: keywords})
	all.add(returns)
	return all.value(), err
}

type eventArgs struct {
	JID      string `arg:"jid" default:"all" doc:"Only one job's."`
	Tag      string `arg:"tag" doc:"A regular expression for the start of the tags, in place of that."`
	Progress string `arg:"progress" default:"log" doc:"log or raw: both print a line for each event."`
	Count    int    `arg:"count,keyword" default:"-1" doc:"Stop after so many."`
}

func event(ctx context.Context, job *fn.Job, a eventArgs) (value.Value, error) {
	if err := device.OneOf("progress", a.Progress, "log", "raw"); err != nil {
		return nil, err
	}
	tag := "nornir-proxy/"
	if a.JID != "all" {
		tag += regexp.QuoteMeta(a.JID) + "/"
	}
	return job.Call(ctx, "state.event", bind.Args{Keywords: value.DictOf("tagmatch", fmt.Sprintf("(?:%s).*", cmp.Or(a.Tag, tag)), "count", a.Count)})
}
