package policy

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// A Job is what rules see of one that is about to go out.
type Job struct {
	Calls      []Call
	Target     value.Value
	TargetType string
	Minions    []string
	User, Via  string
}

// A Call is one of a job's functions.
type Call struct {
	Function string
	Args     bind.Args
}

// Admit returns why a job may not go out, or nil. Each of its calls is judged by itself.
func (e *Evaluator) Admit(ctx context.Context, job Job) error {
	shared := value.DictOf("target", job.Target, "target_type", job.TargetType, "minions", value.Strings(job.Minions), "user", job.User, "via", job.Via)
	var inputs []*value.Dict
	for _, call := range job.Calls {
		inputs = append(inputs, value.DictOf("function", call.Function, "args", value.NewList(call.Args.Positional...), "kwargs", call.Args.Keywords.Clone()))
	}
	all, err := e.Judge(ctx, Jobs, shared, inputs)
	if err != nil {
		return err
	}
	for i, reasons := range all {
		if len(reasons) > 0 {
			return fmt.Errorf("the policy denies %s: %s", job.Calls[i].Function, strings.Join(reasons, "; "))
		}
	}
	return nil
}
