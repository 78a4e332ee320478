// Package mine shares a minion's data with the others, and reads theirs.
package mine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	shared "github.com/brine-project/brine/internal/mine"
	"github.com/brine-project/brine/internal/value"
)

// Request asks the master. It is nil for a masterless minion, whose mine holds only itself.
type Request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)

// New returns the module's functions.
func New(request Request) []*fn.Function {
	doc := fn.Docs("mine")
	return []*fn.Function{
		fn.Acting("get", request.get, doc("Return, by minion, what a mine function gave on the minions that match a target.", "get 'web*' network.ip_addrs")),
		fn.Acting("update", request.update, doc("Run the mine_functions, and share their results.", "update")),
		fn.Acting("send", request.send, doc("Run one function, and share its result.", "send address mine_function=network.ip_addrs eth0")),
		fn.Acting("delete", request.delete, doc("Withdraw one function's result.", "delete address")),
		fn.Acting("flush", request.flush, doc("Withdraw all that this minion has shared.", "flush")),
		fn.Acting("valid", valid, doc("Return the entries of mine_functions whose functions exist.", "valid")),
	}
}

type getArgs struct {
	Target      value.Value `arg:"tgt,required" doc:"Whose data is wanted."`
	Functions   value.Value `arg:"fun,required" doc:"The mine function; with several, the result is by function first."`
	Kind        string      `arg:"tgt_type" default:"glob" doc:"How to read the target."`
	ExcludeSelf bool        `arg:"exclude_minion" doc:"Leave out this minion."`
}

func (request Request) get(ctx context.Context, job *fn.Job, a getArgs) (*value.Dict, error) {
	var answer value.Value
	var err error
	switch {
	case job.Opts().Text("__role") == "master":
		answer, err = job.Call(ctx, "saltutil.runner", bind.Args{
			Positional: []value.Value{"mine.get"}, Keywords: value.DictOf("tgt", a.Target, "fun", a.Functions, "tgt_type", a.Kind),
		})
	case request == nil:
		answer, err = ownMine(ctx, job, a)
	default:
		answer, err = request(ctx, "_mine_get", value.DictOf("tgt", a.Target, "fun", a.Functions, "tgt_type", a.Kind))
	}
	found, ok := answer.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("the master did not give the mine: %s", value.Str(answer))
	}
	if err == nil && a.ExcludeSelf {
		found.Delete(job.Opts().Get("id"))
	}
	return found, err
}

func configured(ctx context.Context, job *fn.Job) (*value.Dict, error) {
	pillar, err := job.Pillar(ctx)
	return shared.Functions(job.Opts(), job.Grains(), pillar), err
}

// An entry is how one of a minion's mine functions is called, and who may read its result.
type entry struct {
	function    string
	args        bind.Args
	readers     value.Value
	readersKind string
}

// entryOf reads keywords, or a list of arguments, either of which may name a mine_function.
func entryOf(name string, written value.Value) entry {
	e := entry{function: name, args: bind.Args{Keywords: &value.Dict{}}}
	for _, item := range value.Listed(written) {
		if keywords, ok := item.(*value.Dict); ok {
			e.args.Keywords.Update(keywords)
		} else {
			e.args.Positional = append(e.args.Positional, item)
		}
	}
	e.function, e.readersKind = cmp.Or(e.args.Keywords.Text("mine_function"), name), e.args.Keywords.Text("allow_tgt_type")
	e.readers, _ = e.args.Keywords.Delete("allow_tgt")
	e.args.Keywords.Delete("allow_tgt_type")
	e.args.Keywords.Delete("mine_function")
	return e
}

// run returns the result as it is stored.
func (e entry) run(ctx context.Context, job *fn.Job) (value.Value, error) {
	result, err := job.Fork().Call(ctx, e.function, e.args)
	return shared.Guarded(result, e.readers, e.readersKind), err
}

type updateArgs struct {
	Clear     bool        `arg:"clear" doc:"Withdraw everything else."`
	Functions value.Value `arg:"mine_functions" doc:"A list or a mapping, to use in place of mine_functions."`
}

func (request Request) update(ctx context.Context, job *fn.Job, a updateArgs) (value.Value, error) {
	entries, err := configured(ctx, job)
	if given, ok := a.Functions.(*value.Dict); ok {
		entries = given
	} else if value.Truthy(a.Functions) {
		entries = value.NewDict(0)
		for _, name := range value.Listed(a.Functions) {
			entries.Set(value.Str(name), nil)
		}
	}
	if err != nil || entries.Len() == 0 {
		return nil, err
	}
	data := value.NewDict(entries.Len())
	for _, name := range entries.Names() {
		if result, err := entryOf(name, entries.Get(name)).run(ctx, job); err != nil {
			job.Log.Error("The mine function " + name + " failed, so its last result stays: " + err.Error())
		} else {
			data.Set(name, result)
		}
	}
	return request.tell(ctx, job, "_mine", value.DictOf("data", data, "clear", a.Clear))
}

type sendArgs struct {
	Name     string        `arg:"name,required" doc:"The name to share it under, and by default the function."`
	Args     []value.Value `arg:",rest" doc:"The function's arguments."`
	Keywords *value.Dict   `arg:",extra" doc:"Its keyword arguments, with mine_function, allow_tgt and allow_tgt_type."`
}

func (request Request) send(ctx context.Context, job *fn.Job, a sendArgs) (value.Value, error) {
	e := entryOf(a.Name, a.Keywords)
	e.args.Positional = a.Args
	result, err := e.run(ctx, job)
	if err != nil {
		return nil, err
	}
	return request.tell(ctx, job, "_mine", value.DictOf("data", value.DictOf(a.Name, result), "clear", false))
}

type deleteArgs struct {
	Name string `arg:"fun,required" doc:"The name that it was shared under."`
}

func (request Request) delete(ctx context.Context, job *fn.Job, a deleteArgs) (value.Value, error) {
	return request.tell(ctx, job, "_mine_delete", value.DictOf("fun", a.Name))
}

func (request Request) flush(ctx context.Context, job *fn.Job, _ fn.NoArgs) (value.Value, error) {
	return request.tell(ctx, job, "_mine_flush", value.NewDict(0))
}

func (request Request) tell(ctx context.Context, job *fn.Job, command string, load *value.Dict) (value.Value, error) {
	if request == nil {
		return true, changeOwnMine(job, command, load)
	}
	answer, err := request(ctx, command, load)
	if refusal, ok := answer.(string); ok {
		err = fmt.Errorf("the master did not change the mine: %s", cmp.Or(refusal, "see its log"))
	}
	return true, err
}

func valid(ctx context.Context, job *fn.Job, _ fn.NoArgs) (value.Value, error) {
	entries, err := configured(ctx, job)
	if entries.Len() == 0 {
		return nil, err
	}
	found := value.NewDict(entries.Len())
	for _, name := range entries.Names() {
		e := entryOf(name, entries.Get(name))
		if _, err := job.Functions.Lookup(e.function); err != nil {
			continue
		}
		if found.Set(name, entries.Get(name)); e.function != name {
			args := value.NewList(e.args.Positional...)
			for key, v := range e.args.Keywords.All() {
				args.Append(value.DictOf(key, v))
			}
			found.Set(name, value.DictOf(e.function, args))
		}
	}
	return found, err
}
