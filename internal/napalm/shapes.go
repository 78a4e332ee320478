package napalm

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// A shape turns rows into a getter's result.
type shape func(r *recipes, rows []row) (value.Value, error)

func facts(r *recipes, rows []row) (value.Value, error) {
	first, interfaces := row{}, value.NewList()
	for _, found := range rows {
		for column, text := range found {
			first[column] = cmp.Or(first[column], text)
		}
		if found["name"] != "" {
			interfaces.Append(r.longName(found["name"]))
		}
	}
	if first["os_version"] == "" {
		return nil, lasting("the device's answers name no version; is it of another platform?")
	}
	fqdn := first["hostname"]
	if first["domain"] != "" {
		fqdn += "." + first["domain"]
	}
	uptime := first.seconds("uptime")
	if first["uptime"] == "" && first["booted"] != "" {
		uptime = float64(time.Now().Unix()) - first.number("booted", 0)
	}
	return value.DictOf("uptime", uptime, "vendor", first["vendor"], "os_version", first["os_version"],
		"serial_number", first["serial_number"], "model", first["model"], "hostname", first["hostname"],
		"fqdn", cmp.Or(first["fqdn"], fqdn), "interface_list", interfaces), nil
}

func interfaces(r *recipes, rows []row) (value.Value, error) {
	all := &value.Dict{}
	for _, port := range rows {
		all.Set(port["name"], value.DictOf("is_up", port.up(), "is_enabled", port.enabled(r.DownMeansDisabled), "description", port["description"],
			"last_flapped", port.seconds("flapped"), "speed", port.megabits("speed"), "mtu", port.whole("mtu", 0), "mac_address", port.mac("mac")))
	}
	return all, nil
}

func interfacesIP(_ *recipes, rows []row) (value.Value, error) {
	all := &value.Dict{}
	for _, found := range rows {
		text, length, _ := strings.Cut(found["address"], "/")
		address, err := netip.ParseAddr(text)
		if err != nil || address.IsUnspecified() { // an address of another family, or none yet
			continue
		}
		family, usual := "ipv4", address.BitLen()
		if address.Is6() {
			family = "ipv6"
		}
		if address.Is6() && address.IsLinkLocalUnicast() {
			usual = 64
		}
		found["length"] = cmp.Or(length, found["length"][strings.LastIndex(found["length"], "/")+1:])
		within(within(all, found["name"]), family).Set(address.String(), value.DictOf("prefix_length", found.whole("length", usual)))
	}
	return all, nil
}

func within(outer *value.Dict, key string) *value.Dict {
	if !outer.Has(key) {
		outer.Set(key, &value.Dict{})
	}
	return outer.Dict(key)
}

func arpTable(_ *recipes, rows []row) (value.Value, error) {
	all := value.NewList()
	for _, entry := range rows {
		all.Append(value.DictOf("interface", entry["name"], "mac", entry.mac("mac"), "ip", entry["ip"], "age", entry.seconds("age")))
	}
	return all, nil
}

func macTable(_ *recipes, rows []row) (value.Value, error) {
	all := value.NewList()
	for _, entry := range rows {
		all.Append(value.DictOf("mac", entry.mac("mac"), "interface", entry["name"], "vlan", entry.whole("vlan", 0),
			"static", !strings.EqualFold(entry["kind"], "dynamic") && entry["kind"] != "igmp", "active", entry["idle"] == "",
			"moves", entry.whole("moves", unknown), "last_move", entry.number("last_move", unknown)))
	}
	return all, nil
}

func neighbors(describe func(*recipes, row) *value.Dict) shape {
	return func(r *recipes, rows []row) (value.Value, error) {
		all := &value.Dict{}
		for _, neighbor := range rows {
			name := r.longName(neighbor["name"])
			neighbor["chassis"] = MAC(neighbor["chassis"])
			all.Set(name, value.NewList(append(value.Listed(all.Get(name)), describe(r, neighbor))...))
		}
		return all, nil
	}
}

func inBrief(r *recipes, n row) *value.Dict {
	if r.SpellsPortMACs {
		n["port"] = MAC(n["port"])
	}
	return value.DictOf("hostname", cmp.Or(n["system"], n["chassis"]), "port", n["port"])
}

func inDetail(_ *recipes, n row) *value.Dict {
	return value.DictOf("parent_interface", n["parent"], "remote_chassis_id", n["chassis"], "remote_port", n["port"],
		"remote_port_description", n["port_description"], "remote_system_name", n["system"], "remote_system_description", n["system_description"],
		"remote_system_capab", value.Strings(n.capabilities("capable")), "remote_system_enable_capab", value.Strings(n.capabilities("enabled")))
}

func pingResult(_ *recipes, rows []row) (value.Value, error) {
	if len(rows) == 0 || rows[0]["sent"] == "" {
		return nil, lasting("the device's answer does not count its probes")
	}
	sum, replies := rows[0], value.NewList()
	repliers := strings.FieldsFunc(sum["replier"], func(c rune) bool { return c == ',' })
	for i, rtt := range strings.Split(sum["rtt"], ",")[:len(repliers)] {
		replies.Append(value.DictOf("ip_address", repliers[i], "rtt", row{"rtt": rtt}.number("rtt", 0)))
	}
	sent := sum.whole("sent", 0)
	return value.DictOf("success", value.DictOf("probes_sent", sent, "packet_loss", sent-sum.whole("received", 0), "rtt_min", sum.number("min", 0),
		"rtt_max", sum.number("max", 0), "rtt_avg", sum.number("avg", 0), "rtt_stddev", sum.number("stddev", 0), "results", replies)), nil
}

// longName spells out an interface's name, as Gi0/1 is GigabitEthernet0/1.
func (r *recipes) longName(name string) string {
	digit := strings.IndexAny(name, "0123456789")
	if digit <= 0 {
		return name
	}
	short := name[:digit]
	if i := slices.IndexFunc(r.LongNames, func(long string) bool { return strings.HasPrefix(long, short) }); i >= 0 {
		return r.LongNames[i] + name[digit:]
	}
	return cmp.Or(r.Aliases.Text(short), short) + name[digit:]
}
