// Package loop holds the states that call a function until its result is right.
package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	templates *source.Fetcher
	forget    func()
}

// New returns the module's states. forget drops what the job knows of the host, so that each call looks afresh.
func New(templates *source.Fetcher, forget func()) []*state.Function {
	m := module{templates, forget}
	return []*state.Function{
		state.Declare("until", m.planUntil, fn.Doc{Summary: "Call a function until a condition holds.", Example: "service.status:\n  loop.until:\n    - m_args: [nginx]\n    - condition: m_ret == True"}),
		state.Declare("until_no_eval", m.planCompare, fn.Doc{Summary: "Call a function until it returns a value.", Example: "file.file_exists:\n  loop.until_no_eval:\n    - expected: true\n    - args: [/run/app.ready]"}),
	}
}

type loopArgs struct {
	Name    string        `arg:"name,required" doc:"The function."`
	Period  time.Duration `arg:"period,keyword" default:"1" doc:"Seconds between calls."`
	Timeout time.Duration `arg:"timeout,keyword" default:"60" doc:"Seconds to keep trying."`
}

// judge reports whether a result is the awaited one.
type judge func(ctx context.Context, result value.Value) (bool, error)

func (m module) plan(run *state.Run, a loopArgs, delay time.Duration, args bind.Args, right judge) (state.Plan, error) {
	_, err := run.Job.Functions.Lookup(a.Name)
	step := state.Opaque("Would call "+a.Name+" until its result is right", nil, func(ctx context.Context) (state.Outcome, error) {
		if err := machine.Sleep(ctx, delay); err != nil {
			return state.Outcome{}, err
		}
		var result value.Value
		done, err := machine.Poll(ctx, a.Timeout, a.Period, func() (_ bool, err error) {
			m.forget()
			if result, err = run.Job.Call(ctx, a.Name, args); err != nil {
				return false, err
			}
			return right(ctx, result)
		})
		if err == nil && !done {
			err = fmt.Errorf("after %v, %s still returns %s", a.Timeout, a.Name, value.Repr(result))
		}
		return state.Outcome{}, err
	})
	step.Did = a.Name + " gave the right result"
	return state.Steps(step), err
}

type untilArgs struct {
	loopArgs
	Args      []value.Value `arg:"m_args" doc:"The function's arguments."`
	Keywords  *value.Dict   `arg:"m_kwargs" doc:"Its keyword arguments."`
	Condition string        `arg:"condition,required" doc:"An expression in which m_ret is the result. It is read as Jinja."`
}

func (m module) planUntil(_ context.Context, run *state.Run, a untilArgs) (state.Plan, error) {
	template := &diag.Source{Name: "condition", Text: "{% if " + a.Condition + " %}yes{% endif %}"}
	return m.plan(run, a.loopArgs, 0, bind.Args{Positional: a.Args, Keywords: a.Keywords}, func(ctx context.Context, result value.Value) (bool, error) {
		text, err := m.templates.RenderText(ctx, run.Job, template, run.Saltenv, source.Template{Engine: "jinja", Variables: value.DictOf("m_ret", result)})
		return text != "", err
	})
}

type compareArgs struct {
	loopArgs
	Expected value.Value   `arg:"expected,required" doc:"What the result is compared with."`
	Operator string        `arg:"compare_operator" default:"eq" doc:"eq, ne, lt, le, gt, ge, contains, or a function that takes the result and expected."`
	InitWait time.Duration `arg:"init_wait" default:"0" doc:"Seconds to wait first."`
	Args     []value.Value `arg:"args" doc:"The function's arguments."`
	Keywords *value.Dict   `arg:"kwargs" doc:"Its keyword arguments."`
}

func (m module) planCompare(_ context.Context, run *state.Run, a compareArgs) (state.Plan, error) {
	right := a.compare
	if !slices.Contains([]string{"eq", "ne", "lt", "le", "gt", "ge", "contains"}, a.Operator) {
		if _, ok := run.Job.Functions.Find(a.Operator); !ok {
			return state.Plan{}, fmt.Errorf("compare_operator must be eq, ne, lt, le, gt, ge, contains or a function, not '%s'", a.Operator)
		}
		right = func(ctx context.Context, result value.Value) (bool, error) {
			verdict, err := run.Job.Call(ctx, a.Operator, bind.Positional(result, a.Expected))
			return value.Truthy(verdict), err
		}
	}
	return m.plan(run, a.loopArgs, a.InitWait, bind.Args{Positional: a.Args, Keywords: a.Keywords}, right)
}

func (a compareArgs) compare(_ context.Context, result value.Value) (bool, error) {
	switch a.Operator {
	case "eq", "ne":
		return value.Equal(result, a.Expected) == (a.Operator == "eq"), nil
	case "contains":
		switch container := result.(type) {
		case string:
			return strings.Contains(container, value.Str(a.Expected)), nil
		case *value.Dict:
			return container.Has(a.Expected), nil
		}
		return value.Contains(value.Listed(result), a.Expected), nil
	}
	order, err := value.Compare(result, a.Expected)
	if order == 0 {
		return a.Operator == "le" || a.Operator == "ge", err
	}
	return order < 0 == (a.Operator == "lt" || a.Operator == "le"), err
}
