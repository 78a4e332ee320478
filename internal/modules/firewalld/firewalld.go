// Package firewalld reads and changes firewalld's zones and services through firewall-cmd.
package firewalld

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions. None is read-only, as firewall-cmd waits long for a daemon that is away.
func New() []*fn.Function {
	doc := fn.Docs("firewalld")
	return slices.Concat([]*fn.Function{
		fn.Acting("version", plain("--version"), doc("Return the version of firewalld.", "version")),
		fn.Acting("reload_rules", plain("--reload"), doc("Put the permanent configuration into effect.", "reload_rules")),
		fn.Acting("make_permanent", plain("--runtime-to-permanent"), doc("Keep the running configuration.", "make_permanent")),
		fn.Acting("default_zone", plain("--get-default-zone"), doc("Return the default zone.", "default_zone")),
		fn.Acting("set_default_zone", setDefaultZone, doc("Set the default zone.", "set_default_zone dmz")),
		fn.Acting("get_zones", names("--get-zones"), doc("List the zones.", "get_zones")),
		fn.Acting("get_services", names("--get-services"), doc("List the services that are defined.", "get_services")),
		fn.Acting("get_icmp_types", names("--get-icmptypes"), doc("List the types of ICMP message.", "get_icmp_types")),
		fn.Acting("list_zones", listZones, doc("Describe every zone.", "list_zones")),
		fn.Acting("list_all", listAll, doc("Describe a zone.", "list_all public")),
		fn.Acting("new_zone", defineZone("--new-zone="), doc("Create a zone.", "new_zone office")),
		fn.Acting("delete_zone", defineZone("--delete-zone="), doc("Delete a zone.", "delete_zone office")),
		fn.Acting("new_service", defineService("--new-service="), doc("Define a service.", "new_service shop")),
		fn.Acting("delete_service", defineService("--delete-service="), doc("Delete a service's definition.", "delete_service shop")),
		fn.Acting("get_service_ports", ofService("--get-ports"), doc("List a service's ports.", "get_service_ports ssh")),
		fn.Acting("get_service_protocols", ofService("--get-protocols"), doc("List a service's protocols.", "get_service_protocols gre")),
		fn.Acting("add_service_port", servicePort("--add-port="), doc("Add a port to a service.", "add_service_port shop 80/tcp")),
		fn.Acting("remove_service_port", servicePort("--remove-port="), doc("Take a port from a service.", "remove_service_port shop 80/tcp")),
		fn.Acting("add_service_protocol", serviceProtocol("--add-protocol="), doc("Add a protocol to a service.", "add_service_protocol shop gre")),
		fn.Acting("remove_service_protocol", serviceProtocol("--remove-protocol="), doc("Take a protocol from a service.", "remove_service_protocol shop gre")),
	}, zoneFunctions())
}

func plain(option string) fn.Body[fn.NoArgs, string] {
	return func(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (string, error) { return Scope{}.Ask(ctx, option) }
}

type lasting struct {
	Permanent bool `arg:"permanent" default:"true" doc:"Use the permanent configuration, not the running one."`
}

type namedZone struct {
	Zone string `arg:"zone,required" doc:"The zone."`
}

func setDefaultZone(ctx context.Context, _ *fn.Job, a namedZone) (string, error) {
	return Scope{}.Ask(ctx, "--set-default-zone="+a.Zone)
}

func names(option string) fn.Body[lasting, []string] {
	return func(ctx context.Context, _ *fn.Job, a lasting) ([]string, error) {
		return Zone("", a.Permanent).List(ctx, option)
	}
}

func listZones(ctx context.Context, _ *fn.Job, a lasting) (*value.Dict, error) {
	return described(Zone("", a.Permanent).Ask(ctx, "--list-all-zones"))
}

func listAll(ctx context.Context, _ *fn.Job, a zoneArgs) (*value.Dict, error) {
	return described(Zone(a.Zone, a.Permanent).Ask(ctx, "--list-all"))
}

// described reads zones' headings, their settings after spaces, and further values after tabs.
func described(listing string, err error) (*value.Dict, error) {
	zones, zone, values := &value.Dict{}, &value.Dict{}, value.NewList()
	for _, line := range machine.Lines(listing) {
		switch text := strings.TrimSpace(line); {
		case text == "":
		case line[0] == '\t':
			values.Append(text)
		case line[0] == ' ':
			key, first, _ := strings.Cut(text, ":")
			values = value.NewList(strings.TrimSpace(first))
			zone.Set(key, values)
		default:
			zone = &value.Dict{}
			zones.Set(text, zone)
		}
	}
	return zones, err
}

type reloading struct {
	Restart bool `arg:"restart" default:"true" doc:"Reload afterwards."`
}

func (r reloading) define(ctx context.Context, option string) (string, error) {
	out, err := Zone("", true).Ask(ctx, option)
	if err != nil || !r.Restart {
		return out, err
	}
	return Scope{}.Ask(ctx, "--reload")
}

type defineZoneArgs struct {
	namedZone
	reloading
}

func defineZone(option string) fn.Body[defineZoneArgs, string] {
	return func(ctx context.Context, _ *fn.Job, a defineZoneArgs) (string, error) {
		return a.define(ctx, option+a.Zone)
	}
}

type defineServiceArgs struct {
	Name string `arg:"name,required" doc:"The service."`
	reloading
}

func defineService(option string) fn.Body[defineServiceArgs, string] {
	return func(ctx context.Context, _ *fn.Job, a defineServiceArgs) (string, error) {
		return a.define(ctx, option+a.Name)
	}
}

type namedService struct {
	Service string `arg:"service,required" doc:"The service."`
}

func ofService(option string) fn.Body[namedService, []string] {
	return func(ctx context.Context, _ *fn.Job, a namedService) ([]string, error) {
		return Service(a.Service).List(ctx, option)
	}
}

type servicePortArgs struct {
	namedService
	Port string `arg:"port,required" doc:"Such as 80/tcp."`
}

func servicePort(option string) fn.Body[servicePortArgs, string] {
	return func(ctx context.Context, _ *fn.Job, a servicePortArgs) (string, error) {
		return Service(a.Service).Ask(ctx, option+a.Port)
	}
}

type serviceProtocolArgs struct {
	namedService
	Protocol string `arg:"protocol,required" doc:"Such as gre."`
}

func serviceProtocol(option string) fn.Body[serviceProtocolArgs, string] {
	return func(ctx context.Context, _ *fn.Job, a serviceProtocolArgs) (string, error) {
		return Service(a.Service).Ask(ctx, option+a.Protocol)
	}
}
