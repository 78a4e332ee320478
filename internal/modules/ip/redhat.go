package ip

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/netinfo"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/modules/sysctl"
	"github.com/brine-project/brine/internal/value"
)

const scriptsFolder = "/etc/sysconfig/network-scripts"

// ifcfg writes an interface's file for Red Hat, which a shell reads.
type ifcfg struct {
	*settings
	Interface
	lines []string
}

func (c *ifcfg) set(variable, text string) {
	if text != "" {
		c.lines = append(c.lines, variable+`="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(text)+`"`)
	}
}

// bare is set without quotes, for a text that has been checked.
func (c *ifcfg) bare(variable, text string) {
	if text != "" {
		c.lines = append(c.lines, variable+"="+text)
	}
}

// copy sets variables from the keywords of the same names.
func (c *ifcfg) copy(read func(keys ...string) string, keys string) {
	for key := range strings.FieldsSeq(keys) {
		c.set(strings.ToUpper(key), read(key))
	}
}

func (c *ifcfg) switches(keys string) {
	c.copy(func(keys ...string) string { return c.yesNo(keys[0]) }, keys)
}

func (c *ifcfg) when(kind, text string) string {
	if c.Type == kind {
		return text
	}
	return ""
}

// hardwareAddress is by default the one that the device has now.
func (c *ifcfg) hardwareAddress() string {
	switch given := c.text("hwaddr"); {
	case given != "" && c.given.Has("macaddr"):
		c.fail("give hwaddr or macaddr, not both")
	case given == "none" || given == "" && slices.Contains([]string{"bond", "team", "vlan", "bridge", "ipip", "slave"}, c.Type):
	case given != "" && given != "auto":
		return c.checked(hardware(), "hwaddr")
	default:
		faces, err := netinfo.Interfaces()
		c.err = cmp.Or(c.err, err)
		if at := slices.IndexFunc(faces, func(face netinfo.Interface) bool { return face.Name == c.Name }); at >= 0 {
			return faces[at].MAC
		}
	}
	return ""
}

func (c *ifcfg) identity() {
	c.set("DEVICE", c.Name)
	c.set("NAME", c.text("nickname"))
	c.set("HWADDR", c.hardwareAddress())
	c.copy(c.text, "macaddr uuid")
	c.set("USERCTL", cmp.Or(c.yesNo("userctl"), "no"))
	if c.Type == "slave" {
		c.require("master", "a slave")
	}
	if c.Type != "teamport" {
		c.copy(c.text, "master")
	}
	c.set("SLAVE", cmp.Or(c.when("slave", "yes"), c.yesNo("slave")))
	c.set("VLAN", cmp.Or(c.when("vlan", "yes"), c.yesNo("vlan")))
	kind := map[string]string{"eth": "Ethernet", "bond": "Bond", "bridge": "Bridge", "ipip": "IPIP", "ib": "InfiniBand"}[c.Type]
	if before := len(c.lines); c.Type == "vlan" {
		c.copy(c.text, "reorder_hdr")
		c.set("VID", c.checked(integer(), "vlan_id"))
		c.set("PHYSDEV", c.text("phys_dev"))
		if len(c.lines) > before {
			kind = "Vlan"
		}
	}
	c.set("TYPE", kind)
}

func (c *ifcfg) team() {
	key, kind := "team_config", "Team"
	if c.Type == "teamport" {
		key, kind = "team_port_config", "TeamPort"
	} else if c.Type != "team" {
		return
	}
	c.set("DEVICETYPE", kind)
	if c.read[key] = true; c.given.Has(key) {
		text, err := json.Dump(c.given.Get(key), json.Style{})
		c.err = cmp.Or(c.err, err)
		c.bare(strings.ToUpper(key), "'"+strings.ReplaceAll(text, "'", `'\''`)+"'")
	}
	if c.Type == "teamport" {
		master := c.text("team_master", "master")
		if c.set("TEAM_MASTER", master); master == "" {
			c.fail("a teamport needs master")
		}
	}
}

func (c *ifcfg) ipv4() {
	c.switches("ipv4_failure_fatal")
	c.copy(c.text, "ipaddr ipaddr_start ipaddr_end clonenum_start netmask prefix")
	if c.given.Has("netmask") && c.given.Has("prefix") {
		c.fail("give netmask or prefix, not both")
	}
	for i, more := range c.items("ipaddrs") {
		address, prefix, found := strings.Cut(more, "/")
		if !found || versionOf(more) != 4 {
			c.fail("each of ipaddrs is like 10.0.0.1/24, and '%s' is not", more)
		}
		c.set("IPADDR"+strconv.Itoa(i+1), address)
		c.set("PREFIX"+strconv.Itoa(i+1), prefix)
	}
	c.copy(c.text, "gateway")
	c.set("ARPCHECK", c.flag("arpcheck", "", "no"))
}

func (c *ifcfg) ipv6() {
	if c.isSet("enable_ipv6") {
		c.set("IPV6INIT", "yes")
		c.switches("ipv6_autoconf dhcpv6c")
		c.set("IPV6ADDR", c.checked(address(6), "ipv6addr"))
		c.set("IPV6_DEFAULTGW", c.text("ipv6gateway"))
		c.set("IPV6ADDR_SECONDARIES", c.text("ipv6addrs"))
		c.switches("ipv6_peerdns ipv6_defroute ipv6_peerroutes")
	}
}

func (c *ifcfg) ethtool() string {
	var channels options
	c.read["channels"] = true
	for _, kind := range []string{"rx", "tx", "other", "combined"} {
		if count := c.given.Dict("channels").Get(kind); count != nil {
			channels.add(kind, value.Str(count))
		}
	}
	link := c.link(option{"advertise", c.text("advertise")}, option{"-L " + c.Name, strings.Join(channels.each("%s %s"), " ")})
	return strings.Join(link.each("%s %s"), " ")
}

// write sets the variables in Salt's order.
func (c *ifcfg) write() []string {
	c.identity()
	c.team()
	c.set("BOOTPROTO", cmp.Or(c.when("slave", "none"), c.checked(oneOf("none", "bootp", "dhcp"), "proto")))
	c.set("ONBOOT", map[bool]string{true: "yes", false: "no"}[c.Enabled])
	c.bare("ONPARENT", c.yesNo("onparent"))
	c.ipv4()
	c.ipv6()
	c.copy(c.text, "srcaddr")
	if c.given.Has("dns") && !c.given.Has("peerdns") {
		c.set("PEERDNS", "yes")
	}
	c.switches("peerdns peerroutes peerntp defroute")
	c.copy(c.text, "bridge")
	c.switches("stp")
	c.copy(c.text, "delay")
	c.set("MTU", c.checked(integer(), "mtu"))
	c.copy(c.text, "zone")
	switch c.Type {
	case "ipip":
		for _, key := range []string{"my_inner_ipaddr", "my_outer_ipaddr"} {
			c.require(key, "a tunnel")
			c.bare(strings.ToUpper(key), c.checked(address(4), key))
		}
	case "bond":
		c.set("BONDING_OPTS", strings.Join(c.redHatBond().each("%s=%s"), " "))
	}
	c.set("ETHTOOL_OPTS", c.ethtool())
	c.copy(c.text, "domain")
	c.set("NM_CONTROLLED", cmp.Or(c.yesNo("nm_controlled"), "no"))
	for i, server := range strings.Fields(c.text("dns")) {
		c.set(fmt.Sprint("DNS", i+1), server)
	}
	return c.lines
}

func (h Host) redHatInterface(ctx context.Context, i Interface, s *settings) (Revision, error) {
	if kinds := oneOf("eth", "bond", "slave", "team", "teamport", "bridge", "vlan", "alias", "ipip", "ib"); !kinds.fits(i.Type) {
		s.fail("on Red Hat the type is %s, not '%s'", kinds.name, i.Type)
	}
	r, err := h.replace(scriptsFolder+"/ifcfg-"+i.Name, 0o644, (&ifcfg{settings: s, Interface: i}).write())
	if i.Type == "bridge" && err == nil {
		err = h.filterBridges(&r, s.yesNo("bypassfirewall") == "no")
	}
	if err = cmp.Or(s.err, err); err != nil || len(r.Effects) == 0 {
		return r, err
	}
	return r, h.needs(ctx, &r, map[string]string{"team": "teamd"}[i.Type])
}

// filterBridges decides whether bridged packets pass the packet filter, if the kernel has the module for that.
func (h Host) filterBridges(r *Revision, filter bool) error {
	if !h.View.Has("/proc/sys/net/bridge") {
		return nil
	}
	for _, tables := range []string{"ip6tables", "iptables", "arptables"} {
		setting := sysctl.Setting{Name: "net.bridge.bridge-nf-call-" + tables, Value: map[bool]int{true: 1}[filter]}
		effects, err := sysctl.Kernel{Host: h.View}.Persist(setting)
		if err != nil {
			return err
		}
		if len(effects) > 0 { // each edits the same file, so each is planned afresh in its turn
			r.Effects = append(r.Effects, machine.Do(func(ctx context.Context) error {
				effects, err := sysctl.Kernel{Host: h.View}.Persist(setting)
				return cmp.Or(err, effects.Apply(ctx))
			}))
		}
	}
	return nil
}
