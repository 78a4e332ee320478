package win

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/value"
)

// FirewallProfile is the domain's, the private or the public one.
type FirewallProfile struct {
	Name    string
	Enabled bool
}

// FirewallProfiles returns the profiles that one of netsh's names, such as allprofiles, stands for.
func (h Host) FirewallProfiles(ctx context.Context, name string) ([]FirewallProfile, error) {
	names, err := profileNames(name)
	if err != nil {
		return nil, err
	}
	return powershell.Ask[FirewallProfile](ctx, h.Run,
		`Get-NetFirewallProfile -Name $in.Names | ForEach-Object { @{Name = $_.Name; Enabled = [string]$_.Enabled -eq 'True'} }`, powershell.Data{"Names": names})
}

func profileNames(name string) ([]string, error) {
	names := map[string][]string{
		"allprofiles": {"Domain", "Private", "Public"}, "domainprofile": {"Domain"}, "privateprofile": {"Private"}, "publicprofile": {"Public"},
	}[strings.ToLower(name)]
	if names == nil {
		return nil, fmt.Errorf("'%s' is not a profile; use allprofiles, domainprofile, privateprofile or publicprofile", name)
	}
	return names, nil
}

// SwitchFirewall turns profiles on or off.
func (h Host) SwitchFirewall(ctx context.Context, name string, on bool) error {
	names, err := profileNames(name)
	if err != nil {
		return err
	}
	return powershell.Do(ctx, h.Run, `Set-NetFirewallProfile -Name $in.Names -Enabled ([string]$in.On)`, powershell.Data{"Names": names, "On": on})
}

// FirewallRule is a rule as it is to be added.
type FirewallRule struct {
	Named
	LocalPort string `arg:"localport,required" doc:"Ports or ranges between commas, or any."`
	Protocol  string `arg:"protocol" default:"tcp" doc:"tcp, udp, icmpv4, icmpv6, any or a number. ICMP may name a type and a code, as in icmpv4:8,any."`
	Action    string `arg:"action" default:"allow" doc:"allow or block."`
	Dir       string `arg:"dir" default:"in" doc:"in or out."`
	RemoteIP  string `arg:"remoteip" default:"any" doc:"Addresses, ranges or subnets between commas."`
}

// AddFirewallRule adds a rule, whether or not another has its name.
func (h Host) AddFirewallRule(ctx context.Context, r FirewallRule) error {
	direction := map[string]string{"in": "Inbound", "out": "Outbound"}[strings.ToLower(r.Dir)]
	if direction == "" {
		return fmt.Errorf("dir must be in or out, not '%s'", r.Dir)
	}
	protocol, icmp, _ := strings.Cut(r.Protocol, ":")
	parameters := powershell.Data{"DisplayName": r.Name, "Protocol": protocol, "Action": r.Action, "Direction": direction, "RemoteAddress": betweenCommas(r.RemoteIP)}
	if !strings.HasPrefix(strings.ToLower(protocol), "icmp") {
		parameters["LocalPort"] = betweenCommas(r.LocalPort)
	} else if icmp != "" { // netsh's 8,any and 3,4 are the cmdlet's 8 and 3:4
		parameters["IcmpType"] = strings.Replace(strings.TrimSuffix(strings.ToLower(icmp), ",any"), ",", ":", 1)
	}
	return powershell.Do(ctx, h.Run, `$parameters = Splat $in; $null = New-NetFirewallRule @parameters`, parameters)
}

func betweenCommas(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

const findRules = `$rules = @(Get-NetFirewallRule | Where-Object { $_.DisplayName -eq $in.Name })` + "\n"

// HasFirewallRule reports whether any rule has a name.
func (h Host) HasFirewallRule(ctx context.Context, a Named) (bool, error) {
	found, err := powershell.First[bool](ctx, h.Run, findRules+`$rules.Count -gt 0`, powershell.Data{"Name": a.Name})
	return found != nil && *found, err
}

type profileArgs struct {
	Profile string `arg:"profile" default:"allprofiles" doc:"allprofiles, domainprofile, privateprofile or publicprofile."`
}

func (h Host) firewallFunctions() []*fn.Function {
	doc := fn.Docs("firewall")
	return []*fn.Function{
		returns("get_config", h.firewallConfig, doc("Report whether each profile is on.", "get_config")),
		succeeds("enable", func(ctx context.Context, a profileArgs) error { return h.SwitchFirewall(ctx, a.Profile, true) }, doc("Turn the firewall on.", "enable")),
		succeeds("disable", func(ctx context.Context, a profileArgs) error { return h.SwitchFirewall(ctx, a.Profile, false) }, doc("Turn the firewall off.", "disable")),
		succeeds("add_rule", h.AddFirewallRule, doc("Add a rule.", "add_rule Shop 8080")),
		returns("rule_exists", h.HasFirewallRule, doc("Report whether a rule has a name.", "rule_exists Shop")),
		succeeds("delete_rule", func(ctx context.Context, a Named) error {
			return powershell.Do(ctx, h.Run, findRules+`if (-not $rules) { throw ('There is no rule ' + $in.Name) }; $rules | Remove-NetFirewallRule`, powershell.Data{"Name": a.Name})
		}, doc("Delete the rules with a name.", "delete_rule Shop")),
	}
}

func (h Host) firewallConfig(ctx context.Context, _ fn.NoArgs) (*value.Dict, error) {
	profiles, err := h.FirewallProfiles(ctx, "allprofiles")
	config := &value.Dict{}
	for _, p := range profiles {
		config.Set(p.Name, p.Enabled)
	}
	return config, err
}
