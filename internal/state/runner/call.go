package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// mode is what becomes of a plan.
type mode uint8

const (
	applying   mode = iota
	assuming        // a dry run
	previewing      // for a prereq: the plan is only looked at
)

// call is one state being run. It reads the run's settings and changes nothing in it.
type call struct {
	*node
	run      *run
	job      *fn.Job
	args     *value.Dict
	mode     mode
	swept    bool
	triggers []string
	required []*node
}

func (r *run) newCall(n *node, v verdict) *call {
	c := &call{node: n, run: r, job: r.Job, args: n.Args, swept: r.swept, required: v.required}
	if r.Test {
		c.mode = assuming
	}
	for _, t := range v.triggers {
		c.triggers = append(c.triggers, t.Module+": "+t.ID)
	}
	return c
}

func (c *call) requiredNames(module string) []string {
	var names []string
	for _, n := range c.required {
		if n.Module == module {
			names = append(names, n.Name)
		}
	}
	return names
}

// invoke runs the state and, if a watched state changed and this one did not,
// its reaction. It also returns how many calls that took.
func (c *call) invoke(ctx context.Context) (*Result, int) {
	if err := c.callable(); err != nil {
		result := newResult(Failed, err.Error())
		result.unbound = true
		return result, 1
	}
	if hidden(c.Chunk) {
		quiet := *c.job
		quiet.Log = slog.New(slog.DiscardHandler)
		c.job = &quiet
	}
	c.job.Log.Debug("Running state", "function", c.function.Name, "name", c.Name, "at", c.Pos)
	const reacting = true
	if c.Function == modWatch {
		return c.retry(ctx, reacting)
	}
	result, calls := c.retry(ctx, !reacting)
	if len(c.triggers) > 0 && !result.changed() && !result.guarded {
		reaction, more := c.retry(ctx, reacting)
		// As in Salt the reaction's result stands, even for a state that had failed.
		if result.Status == Failed && reaction.Status != Failed {
			reaction.Warnings = append(reaction.Warnings, "Before it reacted to its watch, the state failed: "+result.Comment)
		}
		reaction.Started, reaction.Duration = result.Started, time.Since(result.Started)
		result, calls = reaction, calls+more
	}
	c.job.Log.Debug("State ended", "name", c.Name, "result", value.Str(result.Status.Value()), "comment", result.Comment)
	return result, calls
}

// callable finds what fails a state before even its guards are asked: no such function, or an argument left out.
func (c *call) callable() error {
	if c.function != nil {
		for _, p := range c.function.Signature().Required() {
			if !c.args.Has(p.Name) {
				return p.Missing(c.function.Name, c.Pos)
			}
		}
		return nil
	}
	name := c.Module + "." + c.Function
	_, err := c.run.States.Lookup(name)
	unknown := diag.Errorf(diag.Unknown, c.Pos, "State '%s' was not found in SLS '%s'", name, c.SLS)
	if reason, ok := errors.AsType[*diag.Error](err); ok && c.Function != modWatch {
		return unknown.WithHint("%s", reason.Hint)
	}
	return unknown.WithHint("this state cannot react to listen; use onchanges")
}

// attempt runs the state once: guards, plan, steps and check_cmd.
func (c *call) attempt(ctx context.Context, react bool) (result *Result) {
	result = newResult(Succeeded, "")
	defer func() {
		if cause := recover(); cause != nil {
			c.job.Log.Error("A state crashed", "function", c.function.Name, "cause", cause, "stack", string(debug.Stack()))
			c.fail(result, fmt.Errorf("%s crashed, which is a fault in Brine: %v", c.function.Name, cause))
		}
		result.Duration = time.Since(result.Started)
	}()
	ctx, err := c.scoped(ctx)
	if err == nil {
		err = errors.Join(ctx.Err(), c.guard(ctx, result))
	}
	if err == nil && !result.guarded {
		err = c.planAndCarryOut(ctx, react, result)
	}
	if err != nil {
		c.fail(result, err)
	} else if result.Status != Pending && c.mode != previewing && !c.run.Mock {
		c.checkCmd(ctx, result)
	}
	return result
}

func (c *call) fail(result *Result, err error) {
	result.Status = Failed
	if verdict, ok := errors.AsType[state.Verdict](err); ok {
		result.say(string(verdict))
		return
	}
	for _, each := range diag.Split(err) {
		result.say(diag.At(diag.Execution, c.Pos, each).Error())
	}
}

// scoped gives the state its own umask and user.
func (c *call) scoped(ctx context.Context) (context.Context, error) {
	umask, runas := c.args.Get("umask"), c.args.Get("runas")
	if umask == nil && runas == nil {
		return ctx, nil
	}
	s := scope.Of(ctx)
	if runas != nil && !c.function.Signature().Has("runas") {
		s.User = value.Str(runas)
	}
	if umask != nil {
		bits, err := strconv.ParseUint(value.Str(umask), 8, 9)
		if err != nil {
			return ctx, diag.Errorf(diag.Argument, c.args.Pos("umask"), "the umask %s is not octal", value.Repr(umask)).WithHint("write it as '022'")
		}
		s.Umask = new(fs.FileMode(bits))
	}
	return scope.With(ctx, s), nil
}

func (c *call) planAndCarryOut(ctx context.Context, react bool, result *Result) error {
	if c.run.Mock {
		result.Comment = "Not called, mocked"
		return nil
	}
	if met, err := c.meetsConditions(ctx); !met {
		result.Status, result.Comment = Pending, "Not called: this minion meets none of its global_state_conditions."
		return err
	}
	args, err := c.ownArgs(ctx)
	if err != nil {
		return err
	}
	result.Name = args.Get("name")
	about := &state.Run{Job: c.job, ID: c.ID, SLS: c.SLS, Saltenv: c.Saltenv, Pos: c.Pos, Triggers: c.triggers, Required: c.requiredNames}
	if saltenv := c.args.Get("saltenv"); saltenv != nil && !c.run.LockSaltenv {
		about.Saltenv = value.Str(saltenv)
	}
	if c.function.Foreign != nil {
		return c.callForeign(ctx, about, args, react, result)
	}
	planner := c.function.Plan
	if react {
		planner = c.function.Watch
	}
	plan, err := planner(ctx, about, bind.Args{Keywords: args, Pos: c.Pos})
	if plan.Name != "" {
		result.Name = plan.Name
	}
	result.Warnings = append(result.Warnings, plan.Warnings...)
	result.note(plan.Changes)
	if missing, ok := errors.AsType[*state.MissingError](err); ok && c.mode != applying && (c.swept || c.mode == previewing) {
		result.Status, result.Comment = Pending, missing.Msg+"; an earlier state may yet supply it"
		result.note(missing.Preview)
		return nil
	}
	if err == nil {
		c.carryOut(ctx, plan, result)
	}
	return err
}

// carryOut is the one place where a dry run differs from a real one.
func (c *call) carryOut(ctx context.Context, plan state.Plan, result *Result) {
	if len(plan.Steps) == 0 {
		result.Comment = plan.Comment
	}
	var comments []string // joined once, as there may be one for each of many files
	for _, step := range plan.Steps {
		if c.mode == applying {
			comment, err := c.apply(ctx, step, result)
			if comments = append(comments, comment); err != nil {
				result.Status, comments = Failed, append(comments, err.Error())
				break
			}
			continue
		}
		result.Status, comments = Pending, append(comments, step.Would)
		if step.Preview != nil {
			step.Changes = step.Preview
		}
		result.note(step.Changes)
		if c.mode == assuming {
			c.run.assume(step)
		}
		c.swept = c.swept || step.Sweeping
	}
	result.say(strings.Join(slices.DeleteFunc(comments, func(comment string) bool { return comment == "" }), "\n"))
}

func (c *call) apply(ctx context.Context, step state.Step, result *Result) (comment string, err error) {
	var outcome state.Outcome
	var applyErr, reportErr error
	if step.Effect != nil {
		applyErr = step.Effect.Apply(ctx)
	}
	if step.Report != nil {
		outcome, reportErr = step.Report(ctx)
	}
	if step.Sweeping {
		c.run.Host.Forget()
	}
	err = errors.Join(applyErr, reportErr)
	if outcome.Changes == nil && err == nil {
		outcome.Changes = step.Changes
	}
	if outcome.Comment == "" && err == nil {
		outcome.Comment = step.Did
	}
	result.note(outcome.Changes)
	return outcome.Comment, err
}
