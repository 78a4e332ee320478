package nr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

var errNoProxy = errors.New("no proxy matches the target")

// reach says which proxies are asked, and how.
type reach struct {
	Target  value.Value   `arg:"tgt,keyword" default:"proxy:proxytype:nornir" doc:"The proxies."`
	Kind    string        `arg:"tgt_type,keyword" default:"pillar" doc:"How to read the target."`
	Timeout time.Duration `arg:"job_timeout,keyword" default:"300" doc:"Seconds before a silent proxy of Salt's is asked after."`
	Retries int           `arg:"job_retry,keyword" doc:"How many more times to try proxies that are not connected."`
}

// send sets the exit status if any proxy fails.
func (r reach) send(ctx context.Context, job *fn.Job, aim dispatch.Aim, function string, args bind.Args) ([]client.Return, error) {
	returns, err := dispatch.Of(ctx, job.Opts()).Gather(ctx, dispatch.Request{
		Aim: aim, Function: function, Args: args, Manner: dispatch.Manner{Timeout: r.Timeout, Retries: r.Retries},
	})
	if slices.ContainsFunc(returns, client.Return.Failed) {
		job.SetRetcode(1)
	}
	return returns, err
}

func listed(proxies ...string) dispatch.Aim {
	return dispatch.Aim{Target: value.Strings(proxies), Kind: "list"}
}

// askAll calls nr.nornir, and returns the answers of the proxies that have one. It is an error if none has.
func (r reach) askAll(ctx context.Context, job *fn.Job, what string, filters *value.Dict) ([]client.Return, error) {
	returns, err := r.send(ctx, job, dispatch.Aim{Target: r.Target, Kind: r.Kind}, "nr.nornir", bind.Args{Positional: []value.Value{what}, Keywords: filters})
	if err != nil {
		return nil, err
	} else if len(returns) == 0 {
		return nil, fmt.Errorf("%w %s", errNoProxy, value.Repr(r.Target))
	}
	var failures []error
	returns = slices.DeleteFunc(returns, func(ret client.Return) bool {
		if ret.Failed() {
			failures = append(failures, fmt.Errorf("the hosts of %s are not known: %s", ret.Minion, value.Str(answerOf(ret))))
		}
		return ret.Failed()
	})
	if len(returns) == 0 {
		return nil, errors.Join(failures...)
	}
	for _, failure := range failures {
		job.Log.Error(failure.Error())
	}
	return returns, nil
}

func answerOf(r client.Return) value.Value {
	if r.Outcome != client.Returned {
		return r.Reason()
	}
	return r.Value
}

// owners are the proxies of each host. Several may have one of the same name.
type owners map[string][]string

func (o owners) proxies() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(o))...))))
}

// owners finds those of the hosts that the filters among the keywords choose.
func (r reach) owners(ctx context.Context, job *fn.Job, keywords *value.Dict) (owners, error) {
	filters := &value.Dict{}
	for _, name := range bind.SignatureOf[nornir.Filters]().Names() {
		if keywords.Has(name) {
			filters.Set(name, keywords.Get(name))
		}
	}
	returns, err := r.askAll(ctx, job, "hosts", filters)
	found := owners{}
	for _, ret := range returns {
		for _, host := range texts(ret.Value) {
			found[host] = append(found[host], ret.Minion)
		}
	}
	return found, err
}

// gathering says how the proxies' results are put together.
type gathering struct {
	Shape    string      `arg:"ret_struct,keyword" default:"dictionary" doc:"dictionary, by host, or list."`
	Progress value.Value `arg:"progress,keyword,unsupported"`
}

type results struct {
	asList bool
	rows   *value.List
	byName *value.Dict
}

func (g gathering) newResults() (*results, error) {
	return &results{g.Shape == "list", value.NewList(), &value.Dict{}}, device.OneOf("ret_struct", g.Shape, "dictionary", "list")
}

// add files each row under its host. What is not about one host, such as a table or an error, goes under the proxy's id.
func (r *results) add(returns []client.Return) {
	for _, ret := range returns {
		items, isList := value.Sequence(answerOf(ret))
		if text, isText := answerOf(ret).(string); isText && !r.asList {
			r.byName.Set(ret.Minion, strings.TrimPrefix(r.byName.Text(ret.Minion)+"\n\n"+text, "\n\n"))
			continue
		} else if !isList {
			items = []value.Value{answerOf(ret)}
		}
		for _, item := range items {
			r.addItem(ret.Minion, item)
		}
	}
}

func (r *results) addItem(proxy string, item value.Value) {
	var name value.Value = proxy
	if row, _ := item.(*value.Dict); row.Has("host") {
		if row.Set("minion_id", proxy); !r.asList {
			name, _ = row.Delete("host")
		}
	}
	r.rows.Append(item)
	earlier, _ := r.byName.Lookup(name)
	r.byName.Set(name, value.NewList(append(value.Listed(earlier), item)...))
}

func (r *results) value() value.Value {
	if r.asList {
		return r.rows
	}
	return r.byName
}
