// Package selinux holds the states for SELinux's mode, booleans, modules and labels.
package selinux

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/selinux"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	host    *machine.View
	sources *source.Fetcher
}

// New returns the module's states.
func New(host *machine.View, sources *source.Fetcher) []*state.Function {
	m, doc := module{host, sources}, fn.StateDocs("selinux")
	const pattern = "/srv/www(/.*)?"
	return []*state.Function{
		state.Declare("mode", m.planMode, doc("Have SELinux in a mode, now and at later boots.", "enforcing", "mode")),
		state.Declare("boolean", m.planBoolean, doc("Have a boolean on or off.", "httpd_can_network_connect", "boolean", "value: true", "persist: true")),
		state.Declare("module", m.planModule, doc("Have a policy module enabled or disabled.", "nginx", "module", "module_state: Disabled")),
		state.Declare("module_install", m.planInstall, doc("Install a policy module from a file, on every run.", "/root/shop.pp", "module_install")),
		state.Declare("module_remove", m.planRemove, doc("Have a policy module absent.", "shop", "module_remove")),
		state.Declare("fcontext_policy_present", m.planFileRule, doc("Have a rule that labels some paths.", pattern, "fcontext_policy_present", "sel_type: httpd_sys_content_t")),
		state.Declare("fcontext_policy_absent", m.planNoFileRule, doc("Have no rule for a pattern of paths.", pattern, "fcontext_policy_absent")),
		state.Declare("fcontext_policy_applied", m.planLabels, doc("Have files labelled as the policy says.", "/srv/www", "fcontext_policy_applied", "recursive: true")),
		state.Declare("port_policy_present", m.planPort(true), doc("Have a port be of a type.", "tcp/8080", "port_policy_present", "sel_type: http_port_t")),
		state.Declare("port_policy_absent", m.planPort(false), doc("Have no rule for a port.", "tcp/8080", "port_policy_absent")),
	}
}

func oldAndNew(before, after value.Value) *value.Dict {
	return value.DictOf("old", before, "new", after)
}

type modeArgs struct {
	Mode selinux.Mode `arg:"name,required" doc:"enforcing, permissive or disabled."`
}

func (m module) planMode(_ context.Context, _ *state.Run, a modeArgs) (state.Plan, error) {
	policy := selinux.Policy{Host: m.host}
	running, runningErr := policy.Running()
	configured, configErr := policy.Configured()
	effects, err := policy.SetMode(a.Mode)
	if err = cmp.Or(runningErr, configErr, err); err != nil {
		return state.Plan{}, served.Awaiting(err)
	}
	plan, before := state.Settled("SELinux is already set to be %s", a.Mode), running
	if running == a.Mode {
		before = configured
	}
	if len(effects) > 0 {
		plan = state.Steps(state.Step{Would: "Would make SELinux " + string(a.Mode), Did: "Made SELinux " + string(a.Mode), Effect: effects, Changes: oldAndNew(string(before), string(a.Mode))})
	}
	if (running == selinux.Disabled) != (a.Mode == selinux.Disabled) {
		plan.Warnings = []string{fmt.Sprintf("SELinux will be %s only after a reboot", a.Mode)}
	}
	return plan, nil
}

type named struct {
	Name string `arg:"name,required" doc:"The boolean, the module, or for module_install its file."`
}

type booleanArgs struct {
	named
	Value selinux.Switch `arg:"value,required" doc:"on or off."`
	selinux.Lasting
}

// described returns one of the things that list describes, or nil.
func (m module) described(ctx context.Context, fact, name string, list func(context.Context) (*value.Dict, error)) (*value.Dict, error) {
	return machine.Known(m.host, fact, func() (*value.Dict, error) {
		all, err := list(ctx)
		return all.Dict(name), served.Awaiting(err)
	})
}

func (m module) planBoolean(ctx context.Context, _ *state.Run, a booleanArgs) (state.Plan, error) {
	fact, wanted := "selinux boolean "+a.Name, a.Value.String()
	current, err := m.described(ctx, fact, a.Name, selinux.Booleans)
	if err != nil || current == nil {
		return state.Plan{}, cmp.Or[error](err, state.Missing("the policy has no boolean %s", a.Name))
	}
	after, changes := current.Clone(), value.DictOf("State", oldAndNew(current.Get("State"), wanted))
	after.Set("State", wanted)
	if a.Persist && current.Text("Default") != wanted {
		after.Set("Default", wanted)
		changes.Set("Default", oldAndNew(current.Get("Default"), wanted))
	}
	if value.Equal(current, after) {
		return state.Settled("%s is already %s", a.Name, wanted), nil
	}
	set := func(ctx context.Context) error {
		return selinux.SetBooleans(ctx, value.DictOf(a.Name, wanted), a.Persist)
	}
	return state.Steps(state.Step{Would: "Would turn " + a.Name + " " + wanted, Did: "Turned " + a.Name + " " + wanted, Effect: m.host.Change(fact, after, set), Changes: changes}), nil
}

type moduleArgs struct {
	named
	State   *selinux.Switch `arg:"module_state" doc:"Enabled, which is the default, or Disabled."`
	Version string          `arg:"version,unsupported" default:"any" doc:"Modules have had no versions since SELinux 2.4."`
	Install bool            `arg:"install,keyword" doc:"Install it first, on every run."`
	Source  string          `arg:"source,keyword" doc:"The file or salt:// URL to install it from."`
	Remove  bool            `arg:"remove,keyword" doc:"Have it absent instead."`
}

func moduleFact(name string) string { return "selinux module " + name }

func (m module) planModule(ctx context.Context, run *state.Run, a moduleArgs) (state.Plan, error) {
	if a.Remove && a.Install {
		return state.Plan{}, errors.New("give install or remove, not both")
	} else if a.Remove {
		return m.planRemove(ctx, run, a.named)
	}
	current, err := m.described(ctx, moduleFact(a.Name), a.Name, selinux.Modules)
	if err != nil || current == nil && !a.Install {
		return state.Plan{}, cmp.Or[error](err, state.Missing("the policy has no module %s", a.Name))
	}
	enabled, wanted := current == nil || current.Get("Enabled") == true, a.State == nil || bool(*a.State)
	plan := state.Settled("The module %s is already as declared", a.Name)
	if a.Install {
		plan.Steps = append(plan.Steps, m.installation(run, cmp.Or(a.Source, a.Name), moduleFact(a.Name), enabled))
	}
	if verb := selinux.Switch(wanted).Verb(); enabled != wanted {
		effect := m.host.Change(moduleFact(a.Name), value.DictOf("Enabled", wanted), selinux.Semodule(verb, a.Name).Do)
		plan.Steps = append(plan.Steps, state.Step{Would: "Would " + verb + " the module " + a.Name, Did: "The module " + a.Name + " has been " + verb + "d", Effect: effect})
	}
	return plan, nil
}

func (m module) installation(run *state.Run, url, fact string, enabled bool) state.Step {
	install := func(ctx context.Context) error {
		return selinux.Install(ctx, run.Job, m.sources, source.Ref{URL: url, Saltenv: run.Saltenv})
	}
	return state.Step{Would: "Would install " + url, Did: "Installed " + url, Effect: m.host.Change(fact, value.DictOf("Enabled", enabled), install), Sweeping: true}
}

func (m module) planInstall(_ context.Context, run *state.Run, a named) (state.Plan, error) {
	return state.Steps(m.installation(run, a.Name, moduleFact(a.Name), true)), nil
}

func (m module) planRemove(ctx context.Context, _ *state.Run, a named) (state.Plan, error) {
	current, err := m.described(ctx, moduleFact(a.Name), a.Name, selinux.Modules)
	if err != nil || current == nil {
		return state.Settled("The module %s is not present", a.Name), err
	}
	effect := m.host.Change(moduleFact(a.Name), (*value.Dict)(nil), selinux.Semodule("remove", a.Name).Do)
	return state.Steps(state.Step{Would: "Would remove the module " + a.Name, Did: "Removed the module " + a.Name, Effect: effect}), nil
}
