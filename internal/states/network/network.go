// Package network holds the states for interfaces, static routes and the host's other network settings.
package network

import (
	"cmp"
	"context"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/ip"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host ip.Host }

// New returns the module's states.
func New(host ip.Host) []*state.Function {
	m, doc := module{host}, fn.StateDocs("network")
	return []*state.Function{
		state.Declare("managed", m.planInterface, doc("Have an interface configured, and up or down.", "eth1", "managed", "proto: static", "ipaddr: 10.1.0.7", "netmask: 255.255.255.0")),
		state.Declare("routes", m.planRoutes, doc("Have an interface's static routes.", "eth1", "routes", "routes: [{ipaddr: 10.2.0.0, netmask: 16, gateway: 10.1.0.1}]")),
		state.Declare("system", m.planSystem, doc("Have the host's name and other settings that are not of one interface.", "system", "system", "hostname: web1.example.com", "apply_hostname: true")),
	}
}

// diff compares two of Salt's listings, in which a line may keep its own end.
func diff(before, after []string) string {
	ended := func(lines []string) (out []string) {
		for _, line := range lines {
			out = append(out, line+"\n")
		}
		return out
	}
	// The only errors are a writer's, and this one writes to memory.
	hunks, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: ended(before), B: ended(after), Context: 3})
	return "--- \n+++ \n" + strings.TrimSuffix(hunks, "\n")
}

// revise adds a revision to a plan. Under key it reports the difference, or if there was nothing before, added.
func revise(plan *state.Plan, r ip.Revision, listed func([]string) []string, what, key, added string) {
	for _, keyword := range r.Unused {
		plan.Warnings = append(plan.Warnings, keyword+" has no effect here")
	}
	if len(r.Effects) == 0 {
		return
	}
	if len(r.Old) > 0 {
		added = diff(listed(r.Old), listed(r.New))
	}
	plan.Steps = append(plan.Steps, state.Step{Would: "Would configure " + what, Did: "Configured " + what, Effect: r.Effects, Changes: value.DictOf(key, added)})
}

func withRestart(plan state.Plan, h ip.Host, a ip.Applying) state.Plan {
	if restart := h.Restart(a); len(plan.Steps) > 0 && len(restart) > 0 {
		plan.Steps = append(plan.Steps, state.Step{Would: "Would restart the network", Did: "Restarted the network", Effect: restart})
	}
	return plan
}

type interfaceArgs struct {
	Name       string      `arg:"name,required" doc:"The interface."`
	Enabled    bool        `arg:"enabled" default:"true" doc:"Whether it is up, now and at boot."`
	Type       string      `arg:"type,keyword" default:"eth" doc:"eth, bond, slave, bridge or vlan; on Debian also source; on Red Hat also team, teamport, alias, ipip or ib."`
	NoIfUpDown bool        `arg:"noifupdown,keyword" doc:"Only write the configuration."`
	Settings   *value.Dict `arg:",extra" doc:"Its settings, such as proto, ipaddr, netmask, gateway and dns."`
}

func (m module) planInterface(ctx context.Context, run *state.Run, a interfaceArgs) (state.Plan, error) {
	h, err := m.host.Of(run.Job.Grains())
	if err != nil {
		return state.Plan{}, err
	}
	i := ip.Interface{Name: a.Name, Type: strings.ToLower(a.Type), Enabled: a.Enabled, Settings: a.Settings.Clone()}
	plan := state.Settled("Interface %s is up to date", a.Name)
	if address, given := i.Settings.Delete("addr"); given {
		plan.Warnings = []string{"addr is an old name: write hwaddr"}
		i.Settings.Set("hwaddr", cmp.Or(i.Settings.Get("hwaddr"), address))
	}
	configuration, err := h.Interface(ctx, i)
	bond, bondErr := h.Bond(i)
	if err = cmp.Or(err, bondErr); err != nil {
		return state.Plan{}, err
	}
	revise(&plan, configuration, h.ListedInterface, a.Name, "interface", "Added network interface.")
	revise(&plan, bond, h.Listed, "the driver of "+a.Name, "bond", "Added bond "+a.Name+".")
	if a.NoIfUpDown {
		return plan, nil
	}
	if strings.Contains(a.Name, "range") { // a file of many aliases, which only a restart reads
		return withRestart(plan, h, ip.Applying{}), nil
	}
	steps, err := m.link(ctx, i, len(plan.Steps) > 0)
	plan.Steps = append(plan.Steps, steps...)
	return plan, err
}

type routesArgs struct {
	Name          string     `arg:"name,required" doc:"The interface."`
	Routes        []ip.Route `arg:"routes,required,keyword" doc:"Mappings with ipaddr, and perhaps name, netmask, gateway and metric."`
	RequireReboot bool       `arg:"require_reboot,keyword" doc:"Leave the network running as it is until the next boot."`
}

func (m module) planRoutes(_ context.Context, run *state.Run, a routesArgs) (state.Plan, error) {
	h, err := m.host.Of(run.Job.Grains())
	if err != nil {
		return state.Plan{}, err
	}
	r, err := h.Routes(a.Name, a.Routes)
	plan := state.Settled("The routes of %s are up to date", a.Name)
	revise(&plan, r, h.Listed, "the routes of "+a.Name, "network_routes", "Added interface "+a.Name+" routes.")
	return withRestart(plan, h, ip.Applying{RequireReboot: a.RequireReboot}), err
}

type systemArgs struct {
	Name string `arg:"name,required" doc:"Only a label."`
	ip.Applying
	Settings *value.Dict `arg:",extra" doc:"enabled and hostname; on Debian search; on Red Hat gateway, gatewaydev, nisdomain, nozeroconf, retain_settings and others."`
}

func (m module) planSystem(_ context.Context, run *state.Run, a systemArgs) (state.Plan, error) {
	h, err := m.host.Of(run.Job.Grains())
	if err != nil {
		return state.Plan{}, err
	}
	r, err := h.System(a.Settings, a.Applying)
	plan := state.Settled("The global network settings are up to date")
	revise(&plan, r, h.Listed, "the global network settings", "network_settings", "Added global network settings.")
	return withRestart(plan, h, a.Applying), err
}
