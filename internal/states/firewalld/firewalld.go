// Package firewalld holds the states for firewalld's zones and services.
package firewalld

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/firewalld"
	"github.com/brine-project/brine/internal/state"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m, doc := module{host}, fn.StateDocs("firewalld")
	return []*state.Function{
		state.Declare("present", m.planZone, doc("Have a zone, and what it allows.", "public", "present", "ports: [443/tcp]", "services: [ssh]")),
		state.Declare("service", m.planService, doc("Have a service defined by exactly these ports and protocols.", "shop", "service", "ports: [8080/tcp]")),
	}
}

type zoneArgs struct {
	Name            string   `arg:"name,required" doc:"The zone."`
	ICMP            []string `arg:"block_icmp" doc:"Types of ICMP message to block."`
	PruneICMP       bool     `arg:"prune_block_icmp" doc:"Block no others."`
	Default         bool     `arg:"default" doc:"Make it the default zone."`
	Masquerade      bool     `arg:"masquerade" doc:"Whether it masquerades."`
	Ports           []string `arg:"ports" doc:"Ports to open, such as 443/tcp."`
	PrunePorts      bool     `arg:"prune_ports" doc:"Close the others."`
	Forwards        []string `arg:"port_fwd" doc:"Ports to forward, as PORT:TO_PORT:PROTOCOL, with :TO_ADDRESS if wanted."`
	PruneForwards   bool     `arg:"prune_port_fwd" doc:"Forward no others."`
	Services        []string `arg:"services" doc:"Services to allow."`
	PruneServices   bool     `arg:"prune_services" doc:"Allow no others."`
	Interfaces      []string `arg:"interfaces" doc:"Interfaces to bind to the zone."`
	PruneInterfaces bool     `arg:"prune_interfaces" doc:"Unbind the others."`
	Sources         []string `arg:"sources" doc:"Addresses and networks to bind to the zone."`
	PruneSources    bool     `arg:"prune_sources" doc:"Unbind the others."`
	Rules           []string `arg:"rich_rules" doc:"Rules in firewalld's rich language."`
	PruneRules      bool     `arg:"prune_rich_rules" doc:"Remove the others."`
}

func (m module) planZone(ctx context.Context, _ *state.Run, a zoneArgs) (state.Plan, error) {
	var forwards []string
	for _, text := range a.Forwards {
		fields := append(strings.SplitN(text, ":", 4), "")
		if len(fields) < 4 {
			return state.Plan{}, fmt.Errorf("write a forwarded port as PORT:TO_PORT:PROTOCOL, not %q", text)
		}
		forwards = append(forwards, firewalld.Forward{Port: fields[0], ToPort: fields[1], Protocol: fields[2], ToAddress: fields[3]}.String())
	}
	p := &planner{host: m.host, kind: "zone", name: a.Name, scope: firewalld.Zone(a.Name, true)}
	p.define(ctx)
	p.masquerade(ctx, a.Masquerade)
	for _, l := range []list{
		{"icmp_types", "icmp-block", a.ICMP, a.PruneICMP},
		{"ports", "port", a.Ports, a.PrunePorts},
		{"port_fwd", "forward-port", forwards, a.PruneForwards},
		{"services", "service", a.Services, a.PruneServices},
		{"interfaces", "interface", a.Interfaces, a.PruneInterfaces},
		{"sources", "source", a.Sources, a.PruneSources},
		{"rich_rules", "rich-rule", a.Rules, a.PruneRules},
	} {
		p.list(ctx, "--list-", l)
	}
	p.reload()
	if a.Default { // after the reload, when the daemon knows a new zone and what it allows
		p.makeDefault(ctx)
	}
	return p.result()
}

type serviceArgs struct {
	Name      string   `arg:"name,required" doc:"The service."`
	Ports     []string `arg:"ports" doc:"Its ports, such as 8080/tcp."`
	Protocols []string `arg:"protocols" doc:"Its protocols, such as gre."`
}

func (m module) planService(ctx context.Context, _ *state.Run, a serviceArgs) (state.Plan, error) {
	p := &planner{host: m.host, kind: "service", name: a.Name, scope: firewalld.Service(a.Name)}
	p.define(ctx)
	p.list(ctx, "--get-", list{"ports", "port", a.Ports, true})
	p.list(ctx, "--get-", list{"protocols", "protocol", a.Protocols, true})
	p.reload()
	return p.result()
}
