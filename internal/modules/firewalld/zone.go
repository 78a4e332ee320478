package firewalld

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func zoneFunctions() []*fn.Function {
	doc := fn.Docs("firewalld")
	const rule = `public 'rule service name="ssh" accept'`
	return []*fn.Function{
		fn.Acting("list_services", list("--list-services"), doc("List a zone's services.", "list_services public")),
		fn.Acting("add_service", edit[serviceArgs]("--add-"), doc("Allow a service.", "add_service ssh")),
		fn.Acting("remove_service", edit[serviceArgs]("--remove-"), doc("Stop allowing a service.", "remove_service ssh")),
		fn.Acting("list_ports", list("--list-ports"), doc("List a zone's open ports.", "list_ports public")),
		fn.Acting("add_port", edit[portArgs]("--add-"), doc("Open a port.", "add_port public 443/tcp")),
		fn.Acting("remove_port", edit[portArgs]("--remove-"), doc("Close a port.", "remove_port public 443/tcp")),
		fn.Acting("list_port_fwd", listForwards, doc("List a zone's forwarded ports.", "list_port_fwd public")),
		fn.Acting("add_port_fwd", edit[forwardArgs]("--add-"), doc("Forward a port.", "add_port_fwd public 80 8080")),
		fn.Acting("remove_port_fwd", edit[forwardArgs]("--remove-"), doc("Stop forwarding a port.", "remove_port_fwd public 80 8080")),
		fn.Acting("list_icmp_block", list("--list-icmp-blocks"), doc("List the ICMP types that a zone blocks.", "list_icmp_block public")),
		fn.Acting("block_icmp", edit[icmpArgs]("--add-"), doc("Block a type of ICMP message.", "block_icmp public echo-request")),
		fn.Acting("allow_icmp", edit[icmpArgs]("--remove-"), doc("Stop blocking a type of ICMP message.", "allow_icmp public echo-request")),
		fn.Acting("get_interfaces", list("--list-interfaces"), doc("List a zone's interfaces.", "get_interfaces public")),
		fn.Acting("add_interface", edit[interfaceArgs]("--add-"), doc("Bind an interface to a zone.", "add_interface public eth0")),
		fn.Acting("remove_interface", edit[interfaceArgs]("--remove-"), doc("Take an interface from a zone.", "remove_interface public eth0")),
		fn.Acting("get_sources", list("--list-sources"), doc("List a zone's sources.", "get_sources public")),
		fn.Acting("add_source", edit[sourceArgs]("--add-"), doc("Bind a source to a zone.", "add_source trusted 10.0.0.0/8")),
		fn.Acting("remove_source", edit[sourceArgs]("--remove-"), doc("Take a source from a zone.", "remove_source trusted 10.0.0.0/8")),
		fn.Acting("get_rich_rules", list("--list-rich-rules"), doc("List a zone's rich rules.", "get_rich_rules public")),
		fn.Acting("add_rich_rule", edit[ruleArgs]("--add-"), doc("Add a rich rule.", "add_rich_rule "+rule)),
		fn.Acting("remove_rich_rule", edit[ruleArgs]("--remove-"), doc("Remove a rich rule.", "remove_rich_rule "+rule)),
		fn.Acting("get_masquerade", getMasquerade, doc("Report whether a zone masquerades.", "get_masquerade public")),
		fn.Acting("add_masquerade", edit[zoneArgs]("--add-"), doc("Make a zone masquerade.", "add_masquerade public")),
		fn.Acting("remove_masquerade", edit[zoneArgs]("--remove-"), doc("Stop a zone from masquerading.", "remove_masquerade public")),
	}
}

// item is the arguments that name one thing in a zone. They give its option, without the verb.
type item interface {
	option() (Scope, string)
}

func edit[A item](verb string) fn.Body[A, string] {
	return func(ctx context.Context, _ *fn.Job, a A) (string, error) {
		zone, option := a.option()
		if m, ok := any(a).(interface{ forced() bool }); ok && m.forced() {
			if _, err := zone.Ask(ctx, "--add-masquerade"); err != nil {
				return "", err
			}
		}
		return zone.Ask(ctx, verb+option)
	}
}

type zoneArgs struct {
	Zone string `arg:"zone" doc:"The zone, if not the default one."`
	lasting
}

func (a zoneArgs) option() (Scope, string) { return Zone(a.Zone, a.Permanent), "masquerade" }

func list(option string) fn.Body[zoneArgs, []string] {
	return func(ctx context.Context, _ *fn.Job, a zoneArgs) ([]string, error) {
		return Zone(a.Zone, a.Permanent).List(ctx, option)
	}
}

func listForwards(ctx context.Context, job *fn.Job, a zoneArgs) (forwards []value.Value, err error) {
	listed, err := list("--list-forward-ports")(ctx, job, a)
	for _, forward := range listed {
		forwards = append(forwards, DescribeForward(forward))
	}
	return forwards, err
}

func getMasquerade(ctx context.Context, _ *fn.Job, a zoneArgs) (bool, error) {
	return Zone(a.Zone, a.Permanent).Masquerades(ctx)
}

type serviceArgs struct {
	namedService
	zoneArgs
}

func (a serviceArgs) option() (Scope, string) {
	return Zone(a.Zone, a.Permanent), "service=" + a.Service
}

type masquerading struct {
	Force bool `arg:"force_masquerade" doc:"Also make the zone masquerade."`
}

func (m masquerading) forced() bool { return m.Force }

type portArgs struct {
	namedZone
	Port string `arg:"port,required" doc:"Such as 443/tcp or 6000-6010/udp."`
	lasting
	masquerading
}

func (a portArgs) option() (Scope, string) { return Zone(a.Zone, a.Permanent), "port=" + a.Port }

type forwardArgs struct {
	namedZone
	Port      string `arg:"src,required" doc:"The port that is forwarded."`
	ToPort    string `arg:"dest,required" doc:"The port that it leads to."`
	Protocol  string `arg:"proto" default:"tcp" doc:"The protocol."`
	ToAddress string `arg:"dstaddr" doc:"The address that it leads to, if not this host."`
	lasting
	masquerading
}

func (a forwardArgs) option() (Scope, string) {
	return Zone(a.Zone, a.Permanent), "forward-port=" + Forward{a.Port, a.Protocol, a.ToPort, a.ToAddress}.String()
}

type icmpArgs struct {
	namedZone
	Type string `arg:"icmp,required" doc:"The type of message."`
	lasting
}

func (a icmpArgs) option() (Scope, string) { return Zone(a.Zone, a.Permanent), "icmp-block=" + a.Type }

type interfaceArgs struct {
	namedZone
	Interface string `arg:"interface,required" doc:"The interface."`
	lasting
}

func (a interfaceArgs) option() (Scope, string) {
	return Zone(a.Zone, a.Permanent), "interface=" + a.Interface
}

type sourceArgs struct {
	namedZone
	Source string `arg:"source,required" doc:"An address or network."`
	lasting
}

func (a sourceArgs) option() (Scope, string) { return Zone(a.Zone, a.Permanent), "source=" + a.Source }

type ruleArgs struct {
	namedZone
	Rule string `arg:"rule,required" doc:"The rule, in firewalld's rich language."`
	lasting
}

func (a ruleArgs) option() (Scope, string) { return Zone(a.Zone, a.Permanent), "rich-rule=" + a.Rule }
