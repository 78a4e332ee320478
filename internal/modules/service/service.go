// Package service is the execution module for the host's init system.
package service

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ services *services.Manager }

// New returns the module's functions.
func New(manager *services.Manager) []*fn.Function {
	m := module{manager}
	return []*fn.Function{
		m.action("start", services.Start, "Start a service."),
		m.action("stop", services.Stop, "Stop a service."),
		m.action("restart", services.Restart, "Restart a service."),
		m.action("reload", services.Reload, "Have a service read its configuration again."),
		m.action("force_reload", services.ForceReload, "Reload a service, or restart one that cannot reload."),
		m.action("enable", services.Enable, "Have a service start at boot."),
		m.action("disable", services.Disable, "Keep a service from starting at boot."),
		m.action("mask", services.Mask, "Keep systemd from starting a unit at all."),
		m.action("unmask", services.Unmask, "Lift the mask from a systemd unit."),
		m.query("available", services.Exists, true, "Report whether a service exists."),
		m.query("missing", services.Exists, false, "Report whether a service does not exist."),
		m.query("enabled", services.Enabled, true, "Report whether a service starts at boot."),
		m.query("disabled", services.Enabled, false, "Report whether a service does not start at boot."),
		fn.ReadOnly("masked", m.masked, fn.Doc{Summary: "Report whether a systemd unit is masked.", Example: "salt '*' service.masked nginx"}),
		fn.ReadOnly("status", m.status, fn.Doc{Summary: "Report whether a service is running; for a glob, as a mapping.", Example: "salt '*' service.status nginx"}),
		fn.ReadOnly("get_all", m.getAll, fn.Doc{Summary: "List the services.", Example: "salt '*' service.get_all"}),
		m.listing("get_running", services.Running, true, "List the running services."),
		m.listing("get_enabled", services.Enabled, true, "List the services that start at boot."),
		m.listing("get_disabled", services.Enabled, false, "List the services that do not start at boot."),
		fn.Acting("systemctl_reload", m.systemctlReload, fn.Doc{Summary: "Have systemd read its unit files again.", Example: "salt '*' service.systemctl_reload"}),
	}
}

type actionArgs struct {
	Name          string `arg:"name,required" doc:"The service."`
	NoBlock       bool   `arg:"no_block,keyword" doc:"Under systemd, do not wait for the unit."`
	Runtime       bool   `arg:"runtime,keyword" doc:"Under systemd, make a change to the unit's links last until the next boot only."`
	Unmask        bool   `arg:"unmask,keyword" doc:"Lift systemd's lasting mask first."`
	UnmaskRuntime bool   `arg:"unmask_runtime,keyword" doc:"Lift a mask that lasts until the next boot first."`
}

func (m module) action(name string, verb services.Verb, summary string) *fn.Function {
	body := func(ctx context.Context, _ *fn.Job, a actionArgs) (bool, error) {
		for _, unmask := range m.services.Unmasking(a.Name, a.Unmask, a.UnmaskRuntime) {
			if err := unmask.Apply(ctx); err != nil {
				return false, err
			}
		}
		return true, services.Action{Manager: m.services, Verb: verb, Name: a.Name, NoBlock: a.NoBlock, Runtime: a.Runtime}.Apply(ctx)
	}
	return fn.Acting(name, body, fn.Doc{Summary: summary, Example: "salt '*' service." + name + " nginx"})
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The service."`
}

func (m module) query(name string, fact services.Fact, sense bool, summary string) *fn.Function {
	body := func(ctx context.Context, _ *fn.Job, a nameArgs) (bool, error) {
		is, err := m.services.Check(ctx, a.Name, fact)
		return is == sense, err
	}
	return fn.ReadOnly(name, body, fn.Doc{Summary: summary, Example: "salt '*' service." + name + " nginx"})
}

type maskedArgs struct {
	Name    string `arg:"name,required" doc:"The unit."`
	Runtime bool   `arg:"runtime" doc:"Ask about a mask that lasts until the next boot, instead of a lasting one."`
}

func (m module) masked(ctx context.Context, _ *fn.Job, a maskedArgs) (bool, error) {
	return m.services.Check(ctx, a.Name, services.MaskFact(a.Runtime))
}

type statusArgs struct {
	Name string `arg:"name,required" doc:"The service, or a glob."`
	Sig  string `arg:"sig" doc:"Without systemd, a pattern to seek among processes instead of asking the init script."`
}

func (m module) status(ctx context.Context, _ *fn.Job, a statusArgs) (value.Value, error) {
	if !strings.ContainsAny(a.Name, "*?[") {
		return m.services.Running(ctx, a.Name, a.Sig)
	}
	names, err := m.services.List(ctx)
	if err != nil {
		return nil, err
	}
	statuses := value.NewDict(0)
	for _, name := range names {
		if pyre.Fnmatch(a.Name, name) && !strings.HasSuffix(name, "@") { // a template has no state
			running, err := m.services.Running(ctx, name, "")
			if err != nil {
				return nil, err
			}
			statuses.Set(name, running)
		}
	}
	return statuses, nil
}

func (m module) getAll(ctx context.Context, _ *fn.Job, _ fn.NoArgs) ([]string, error) {
	return m.services.List(ctx)
}

func (m module) listing(name string, fact services.Fact, sense bool, summary string) *fn.Function {
	body := func(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (chosen []string, _ error) {
		names, err := m.services.List(ctx)
		for i := 0; i < len(names) && err == nil; i++ {
			var is bool
			if !strings.HasSuffix(names[i], "@") { // a template has no state
				is, err = m.services.Check(ctx, names[i], fact)
			}
			if is == sense {
				chosen = append(chosen, names[i])
			}
		}
		return chosen, err
	}
	return fn.Acting(name, body, fn.Docs("service")(summary, name))
}

func (m module) systemctlReload(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (bool, error) {
	defer m.services.Forget()
	return true, services.ReloadSystemd(ctx)
}
