// Package service holds the states that start, stop and enable services.
package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ services *services.Manager }

// New returns the module's states.
func New(manager *services.Manager) []*state.Function {
	m := module{manager}
	return []*state.Function{
		state.Watchable("running", m.planRunning, m.watchRunning, fn.Doc{
			Summary: "Start a service. When a watched state changes, restart or reload it.",
			Example: "nginx:\n  service.running:\n    - enable: true\n    - reload: true",
		}),
		state.Watchable("dead", m.planDead, m.planDead, fn.Doc{Summary: "Stop a service.", Example: "cups:\n  service.dead:\n    - enable: false"}),
		state.Declare("enabled", m.planEnabled, fn.Doc{Summary: "Have a service start at boot.", Example: "nginx:\n  service.enabled"}),
		state.Declare("disabled", m.planDisabled, fn.Doc{Summary: "Keep a service from starting at boot.", Example: "cups:\n  service.disabled"}),
		state.Declare("masked", m.planMasked, fn.Doc{Summary: "Keep systemd from starting a unit at all.", Example: "cups:\n  service.masked"}),
		state.Declare("unmasked", m.planUnmasked, fn.Doc{Summary: "Lift the mask from a systemd unit.", Example: "cups:\n  service.unmasked"}),
	}
}

type bootArgs struct {
	Name  string      `arg:"name,required" doc:"The service."`
	Extra *value.Dict `arg:",extra"`
}

type deadArgs struct {
	bootArgs
	Enable    *switchArg    `arg:"enable" doc:"Whether it starts at boot; by default that is left alone."`
	Sig       string        `arg:"sig" doc:"Without systemd, a pattern to seek among processes instead of asking the init script."`
	InitDelay time.Duration `arg:"init_delay" doc:"Seconds to wait before checking the outcome."`
	NoBlock   bool          `arg:"no_block" doc:"Under systemd, do not wait for the unit."`
}

type runningArgs struct {
	deadArgs
	Reload        bool `arg:"reload" doc:"On a watched change, reload instead of restarting."`
	Force         bool `arg:"force" doc:"With reload, use force-reload."`
	FullRestart   bool `arg:"full_restart" doc:"Makes no difference under systemd or init scripts."`
	Unmask        bool `arg:"unmask" doc:"Lift systemd's lasting mask first."`
	UnmaskRuntime bool `arg:"unmask_runtime" doc:"Lift a mask that lasts until the next boot."`
}

// switchArg is a boolean that may arrive as text, as it does from a quoted template expression.
type switchArg bool

// UnmarshalValue implements bind.Unmarshaler.
func (s *switchArg) UnmarshalValue(v value.Value) error {
	*s = switchArg(value.Truthy(v))
	if text, ok := v.(string); ok {
		*s = switchArg(strings.EqualFold(text, "true") || text == "1")
	}
	return nil
}

func (m module) planRunning(ctx context.Context, _ *state.Run, a runningArgs) (state.Plan, error) {
	var unmasking []state.Step
	for _, unmask := range m.services.Unmasking(a.Name, a.Unmask, a.UnmaskRuntime) {
		steps, err := m.toggle(ctx, unmask, services.MaskFact(unmask.Runtime), false)
		if err != nil {
			return state.Plan{}, err
		}
		unmasking = append(unmasking, steps...)
	}
	plan, err := m.planActivity(ctx, a.deadArgs, services.Start)
	plan.Steps = append(unmasking, plan.Steps...)
	return plan, err
}

func (m module) planDead(ctx context.Context, _ *state.Run, a deadArgs) (state.Plan, error) {
	return m.planActivity(ctx, a, services.Stop)
}

const offline = "systemd is installed but not running, so no service is started or stopped"

func (m module) planActivity(ctx context.Context, a deadArgs, verb services.Verb) (state.Plan, error) {
	if a.Extra.Has("enabled") {
		return state.Plan{}, errors.New("the argument is 'enable', not 'enabled'")
	}
	if m.services.Offline(ctx) {
		return state.Settled(offline), nil
	}
	wanted := verb == services.Start
	if plan, done, err := m.requireService(ctx, a.Name, wanted); done {
		return plan, err
	}
	running, err := m.services.Running(ctx, a.Name, a.Sig)
	if err != nil {
		return state.Plan{}, err
	}
	plan := state.Settled("The service %s is already %s", a.Name, map[bool]string{true: "running", false: "dead"}[wanted])
	if a.Enable != nil {
		// First, so that a service that fails to start is enabled all the same.
		plan.Steps, err = m.bootSteps(ctx, a.Name, bool(*a.Enable))
	}
	if running != wanted {
		plan.Steps = append(plan.Steps, m.activityStep(a, verb))
	}
	return plan, err
}

// requireService ends the planning for a service that does not exist, which is a failure only if it is needed.
func (m module) requireService(ctx context.Context, name string, needed bool) (plan state.Plan, done bool, err error) {
	switch exists, err := m.services.Check(ctx, name, services.Exists); {
	case exists || err != nil:
		return plan, err != nil, err
	case needed:
		return plan, true, state.Missing("there is no service named %s; is its package installed?", name)
	}
	return state.Settled("There is no service named %s", name), true, nil
}

func (m module) watchRunning(ctx context.Context, _ *state.Run, a runningArgs) (state.Plan, error) {
	if m.services.Offline(ctx) {
		return state.Settled(offline), nil
	}
	running, err := m.services.Running(ctx, a.Name, a.Sig)
	verb := services.Restart
	switch {
	case err != nil:
		return state.Plan{}, err
	case !running:
		verb = services.Start
	case a.Reload && a.Force:
		verb = services.ForceReload
	case a.Reload:
		verb = services.Reload
	}
	return state.Steps(m.activityStep(a.deadArgs, verb)), nil
}

func (m module) activityStep(a deadArgs, verb services.Verb) state.Step {
	action := services.Action{Manager: m.services, Verb: verb, Name: a.Name, NoBlock: a.NoBlock}
	return step(action, confirmed{Action: action, sig: a.Sig, delay: a.InitDelay})
}

// confirmed is an action that then checks that the service runs, or has stopped.
type confirmed struct {
	services.Action
	sig   string
	delay time.Duration
}

func (c confirmed) Apply(ctx context.Context) error {
	if err := c.Action.Apply(ctx); err != nil {
		return err
	}
	select {
	case <-time.After(c.delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.NoBlock || c.Verb != services.Start && c.Verb != services.Stop {
		return nil
	}
	running, err := c.Manager.Running(ctx, c.Name, c.sig)
	if err == nil && running != (c.Verb == services.Start) {
		err = fmt.Errorf("%s was told to %s and has not; see its log, or give it more time with init_delay", c.Name, c.Verb)
	}
	return err
}

func step(action services.Action, effect state.Effect) state.Step {
	past := strings.TrimSuffix(string(action.Verb), "e") + "ed"
	if action.Verb == services.Stop {
		past = "stopped"
	}
	return state.Step{
		Would: "Would " + string(action.Verb) + " " + action.Name, Did: "Service " + action.Name + " was " + past,
		Effect: effect, Changes: value.DictOf(action.Name, true),
	}
}

// toggle plans an action unless fact is already as wanted. Some units, such as
// systemd's static ones, ignore it, and then no change is reported.
func (m module) toggle(ctx context.Context, action services.Action, fact services.Fact, wanted bool) ([]state.Step, error) {
	if is, err := m.services.Check(ctx, action.Name, fact); is == wanted || err != nil {
		return nil, err
	}
	action.Manager = m.services
	change := step(action, action)
	change.Report = func(ctx context.Context) (state.Outcome, error) {
		is, err := m.services.Check(ctx, action.Name, fact)
		if is != wanted {
			return state.Outcome{Changes: value.NewDict(0), Comment: fmt.Sprintf("The request to %s %s had no effect", action.Verb, action.Name)}, err
		}
		return state.Outcome{}, err
	}
	return []state.Step{change}, nil
}

func (m module) bootSteps(ctx context.Context, name string, enabled bool) ([]state.Step, error) {
	verb := services.Disable
	if enabled {
		verb = services.Enable
	}
	return m.toggle(ctx, services.Action{Name: name, Verb: verb}, services.Enabled, enabled)
}

func (m module) planEnabled(ctx context.Context, _ *state.Run, a bootArgs) (state.Plan, error) {
	return m.planBoot(ctx, a.Name, true, "enabled")
}

func (m module) planDisabled(ctx context.Context, _ *state.Run, a bootArgs) (state.Plan, error) {
	return m.planBoot(ctx, a.Name, false, "disabled")
}

func (m module) planBoot(ctx context.Context, name string, enabled bool, word string) (state.Plan, error) {
	if plan, done, err := m.requireService(ctx, name, enabled); done {
		return plan, err
	}
	steps, err := m.bootSteps(ctx, name, enabled)
	return state.Plan{Comment: "The service " + name + " is already " + word, Steps: steps}, err
}

type maskArgs struct {
	Name    string `arg:"name,required" doc:"The unit."`
	Runtime bool   `arg:"runtime" doc:"Act on a mask that lasts until the next boot."`
}

func (m module) planMasked(ctx context.Context, _ *state.Run, a maskArgs) (state.Plan, error) {
	return m.planMask(ctx, a, services.Mask)
}

func (m module) planUnmasked(ctx context.Context, _ *state.Run, a maskArgs) (state.Plan, error) {
	return m.planMask(ctx, a, services.Unmask)
}

func (m module) planMask(ctx context.Context, a maskArgs, verb services.Verb) (state.Plan, error) {
	masked, kind := verb == services.Mask, ""
	if a.Runtime {
		kind = "runtime "
	}
	steps, err := m.toggle(ctx, services.Action{Name: a.Name, Verb: verb, Runtime: a.Runtime}, services.MaskFact(a.Runtime), masked)
	for i := range steps {
		steps[i].Changes = value.DictOf(kind+"masked", value.DictOf("old", !masked, "new", masked))
	}
	return state.Plan{Comment: fmt.Sprintf("The service %s is already %s%sed", a.Name, kind, verb), Steps: steps}, err
}
