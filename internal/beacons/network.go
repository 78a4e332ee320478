package beacons

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/host/netinfo"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// attributeFiles maps Salt's names for an interface's attributes to their files in /sys/class/net.
func attributeFiles() map[string]string {
	return map[string]string{
		"address": "address", "broadcast": "broadcast", "carrier": "carrier", "carrier_changes": "carrier_changes", "flags": "flags",
		"group": "netdev_group", "index": "ifindex", "linkmode": "link_mode", "mtu": "mtu", "operstate": "operstate",
		"promiscuity": "flags", "txqlen": "tx_queue_len", "ipaddr": "",
	}
}

// networkSettings takes, by an interface's name or a pattern of names, the attributes to tell of when they change.
func (h host) networkSettings(c beacon.Config) (beacon.Beacon, error) {
	s, err := decode[struct {
		Interfaces *value.Dict `arg:"interfaces"`
		Coalesce   bool        `arg:"coalesce"`
	}](c, "interfaces")
	files, patterns := attributeFiles(), map[string]*pyre.Regexp{}
	for _, name := range s.Interfaces.Names() {
		var patternErr error
		patterns[name], patternErr = pyre.Compile(name, 0, 0)
		err = errors.Join(err, patternErr)
		for _, attribute := range s.Interfaces.Dict(name).Names() {
			if _, ok := files[attribute]; !ok {
				err = fmt.Errorf("an interface's '%s' cannot be watched: use one of %s", attribute, strings.Join(slices.Sorted(maps.Keys(files)), ", "))
			}
		}
	}
	var was map[[2]string]value.Value
	return beacon.Func(func(context.Context) (events []*value.Dict, err error) {
		present, err := fs.ReadDir(h.root, "sys/class/net")
		now, changes := map[[2]string]value.Value{}, value.NewDict(0)
		for _, pattern := range s.Interfaces.Names() {
			isName := slices.ContainsFunc(present, func(e fs.DirEntry) bool { return e.Name() == pattern })
			for _, entry := range present {
				name, change := entry.Name(), value.NewDict(0)
				if match, _ := patterns[pattern].Search(name); name != pattern && (isName || match == nil) {
					continue
				}
				for attribute, rule := range s.Interfaces.Dict(pattern).All() {
					key := [2]string{name, value.Str(attribute)}
					now[key] = h.attribute(name, key[1], files[key[1]])
					awaited, only := value.Child(rule, "onvalue")
					if was != nil && !value.Equal(was[key], now[key]) && (!only || value.Equal(awaited, now[key])) {
						change.Set(attribute, now[key])
					}
				}
				if change.Len() > 0 {
					changes.Set(name, change)
					events = append(events, value.DictOf("tag", name, "interface", name, "change", change))
				}
			}
		}
		if was = now; s.Coalesce {
			events = eventIf(changes.Len() > 0, "tag", "result", "changes", changes)
		}
		return events, err
	}), err
}

func (h host) attribute(name, attribute, file string) value.Value {
	const promiscuous = 0x100
	if attribute == "ipaddr" {
		return addressesOf(name)
	}
	text, err := h.text("sys/class/net/" + name + "/" + file)
	number, notNumber := strconv.ParseInt(text, 0, 0)
	switch {
	case err != nil: // as the carrier of an interface that is down
		return nil
	case attribute == "operstate":
		return strings.ToUpper(text)
	case attribute == "promiscuity":
		return int(number & promiscuous / promiscuous)
	case notNumber == nil:
		return int(number)
	}
	return text
}

func addressesOf(name string) *value.List {
	addresses := value.NewList()
	all, _ := netinfo.Interfaces() // then it has none
	for _, one := range all {
		for _, prefix := range one.Addresses {
			if one.Name == name {
				addresses.Append(value.NewList(prefix.Addr().String(), prefix.Bits()))
			}
		}
	}
	return addresses
}
