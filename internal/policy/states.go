package policy

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// Command is the request by which a minion puts its states to its master's rules.
const Command = "brine_judge"

// A Hearing is a state run that is about to begin.
type Hearing struct {
	Minion string
	Grains *value.Dict
	Test   bool
	Chunks []*compile.Chunk
}

// Before returns why the run may not begin by these rules, or nil.
func (h Hearing) Before(ctx context.Context, rules *Evaluator) error {
	return h.BeforeMaster(ctx, func(ctx context.Context, _ string, load *value.Dict) (value.Value, error) {
		return rules.Reply(ctx, h.Minion, load), nil
	})
}

// BeforeMaster is Before for the rules of the master that request reaches.
func (h Hearing) BeforeMaster(ctx context.Context, request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)) error {
	states := value.NewList()
	for _, c := range h.Chunks {
		states.Append(State(c))
	}
	if err := value.CheckFinite(states); err != nil {
		return err
	}
	result, err := request(ctx, Command, value.DictOf("grains", h.Grains.Clone(), "test", h.Test, "states", states))
	if err != nil {
		return fmt.Errorf("the master has a policy, and cannot be asked about these states: %w", err)
	}
	reply, _ := result.(*value.Dict)
	if fault := reply.Text("error"); fault != "" {
		return errors.New(fault)
	}
	verdicts := value.Listed(reply.Get("reasons"))
	if len(verdicts) != len(h.Chunks) {
		return errors.New("the master has a policy, and did not answer for every state: see its log")
	}
	var denials []error
	for i, c := range h.Chunks {
		for _, reason := range wire.Texts(verdicts[i]) {
			denials = append(denials, diag.Errorf(diag.Argument, c.Pos, "the policy denies %s.%s in '%s': %s", c.Module, c.Function, c.ID, reason))
		}
	}
	return errors.Join(denials...)
}

// Reply answers the Command of a minion with the reasons against each state, or with an error. A nil Evaluator denies nothing.
func (e *Evaluator) Reply(ctx context.Context, minion string, load *value.Dict) *value.Dict {
	var states []*value.Dict
	for _, item := range value.Listed(load.Get("states")) {
		state, _ := item.(*value.Dict)
		states = append(states, state)
	}
	all := make([][]string, len(states))
	if e != nil {
		var err error
		if all, err = e.Judge(ctx, States, Run(minion, load.Dict("grains"), load.Get("test") == true), states); err != nil {
			return value.DictOf("error", err.Error())
		}
	}
	verdicts := value.NewList()
	for _, reasons := range all {
		verdicts.Append(value.Strings(reasons))
	}
	return value.DictOf("reasons", verdicts)
}
