package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/state/phrase"
	"github.com/brine-project/brine/internal/value"
)

// guard asks onlyif, unless and creates, any of which may keep the state from running.
func (c *call) guard(ctx context.Context, result *Result) error {
	var reasons []string
	for _, g := range []struct {
		name, reason string
		skipsWhenAll bool
	}{
		{"onlyif", phrase.OnlyifFalse, false},
		{"unless", "unless condition is true", true},
	} {
		conditions, given := c.conditions(g.name, result)
		if !given {
			continue
		}
		all, err := c.allHold(ctx, g.name, conditions, result)
		if err != nil {
			return diag.At(diag.Argument, c.args.Pos(g.name), err)
		}
		if all == g.skipsWhenAll {
			reasons = append(reasons, g.reason)
		}
	}
	absent := func(path value.Value) bool { return !c.run.Host.Exists(value.Str(path)) }
	if paths := c.args.Get("creates"); paths != nil && !slices.ContainsFunc(value.Listed(paths), absent) {
		reasons = append(reasons, "what this state creates already exists")
	}
	for _, reason := range reasons {
		result.guarded = true
		result.say(reason)
	}
	return nil
}

// conditions returns a guard's commands and calls. Salt lets the state run
// when a guard is anything else, such as a bare true or false.
func (c *call) conditions(guard string, result *Result) ([]value.Value, bool) {
	conditions := value.Listed(c.args.Get(guard))
	for i, condition := range conditions {
		call, _ := condition.(*value.Dict)
		if _, isCommand := condition.(string); isCommand || call.Has("fun") {
			continue
		}
		warning := diag.Errorf(diag.Argument, c.args.Pos(guard), "%s has %s, which is no condition and has no effect", guard, value.Describe(condition)).
			WithHint("give a command in quotes, such as 'false', or a mapping with `fun`")
		result.Warnings = append(result.Warnings, warning.Error())
		return conditions[:i], i > 0
	}
	return conditions, len(conditions) > 0
}

func (c *call) allHold(ctx context.Context, guard string, conditions []value.Value, result *Result) (bool, error) {
	for _, condition := range conditions {
		var holds bool
		var err error
		if condition == "" {
			err = diag.Errorf(diag.Argument, diag.Pos{}, "%s has an empty command", guard).WithHint("leave %s out when there is nothing to check", guard)
		} else if call, ok := condition.(*value.Dict); ok {
			holds, err = c.callHolds(ctx, call)
		} else if holds, err = c.commandSucceeds(ctx, condition, c.inheritedSettings()); err != nil && ctx.Err() == nil {
			// As in Salt, a command that cannot start (its cwd or user may not exist yet) skips the state.
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s could not run: %v", guard, err))
			holds, err = guard == "unless", nil
		}
		if err != nil || !holds {
			return false, err
		}
	}
	return true, nil
}

// inheritedSettings returns the state's arguments that also apply to its guards' commands.
func (c *call) inheritedSettings() *value.Dict {
	settings, excluded := &value.Dict{}, value.Listed(c.args.Get("cmd_opts_exclude"))
	for _, name := range []string{"cwd", "root", "runas", "env", "prepend_path", "umask", "timeout", "success_retcodes", "shell"} {
		if v := c.args.Get(name); v != nil && !value.Contains(excluded, name) {
			settings.Set(name, v)
		}
	}
	return settings
}

func (c *call) commandSucceeds(ctx context.Context, command value.Value, settings *value.Dict) (bool, error) {
	settings.Set("python_shell", true)
	settings.Set("ignore_retcode", true)
	status, err := c.job.Call(ctx, "cmd.retcode", bind.Args{Positional: []value.Value{command}, Keywords: settings})
	return status == 0, err
}

func (c *call) callHolds(ctx context.Context, condition *value.Dict) (bool, error) {
	keywords := &value.Dict{}
	for e := range condition.Entries() {
		var err error
		if e.Value, err = c.fillSlots(ctx, e.Value); err != nil {
			return false, err
		}
		keywords.Put(e)
	}
	function, _ := keywords.Delete("fun")
	positional, _ := keywords.Delete("args")
	path, _ := keywords.Delete("get_return")
	c.job.SetRetcode(0)
	answer, err := c.job.Call(ctx, value.Str(function), bind.Args{Positional: value.Listed(positional), Keywords: keywords})
	if value.Truthy(path) {
		answer, _ = value.Traverse(answer, value.Str(path), ":")
	}
	return c.job.Retcode() == 0 && value.Truthy(answer), err
}

// checkCmd lets commands decide the result, unless the function has a check_cmd of its own.
func (c *call) checkCmd(ctx context.Context, result *Result) {
	commands := value.Listed(c.args.Get("check_cmd"))
	if len(commands) == 0 || c.function.Signature().Has("check_cmd") {
		return
	}
	for _, command := range commands {
		if ok, err := c.commandSucceeds(ctx, command, &value.Dict{}); err != nil {
			c.fail(result, err)
			return
		} else if !ok {
			result.Status = Failed
			result.say("check_cmd determined the state failed: " + value.Str(command))
			return
		}
	}
	result.Status = Succeeded
	result.say("check_cmd determined the state succeeded")
}
