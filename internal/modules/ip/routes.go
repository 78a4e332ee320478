package ip

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Route is a static route.
type Route struct{ name, destination, gateway, metric string }

// UnmarshalValue reads a mapping with ipaddr, and perhaps name, netmask, gateway and metric.
func (r *Route) UnmarshalValue(v value.Value) error {
	given, _ := v.(*value.Dict)
	s := newSettings(given)
	word := form{"one word", func(text string) bool { return !strings.ContainsAny(text, " \t;&|$`<>()\"'\\#*?") }}
	*r = Route{s.text("name"), s.checked(word, "ipaddr"), s.checked(word, "gateway"), s.checked(integer(), "metric")}
	if r.destination == "" {
		return errors.New("must be a list of mappings, each with ipaddr")
	}
	if mask := s.checked(word, "netmask"); mask != "" {
		r.destination += "/" + mask
	}
	if unread := s.unread(); len(unread) > 0 {
		s.fail("there is no '%s' in a route", unread[0])
	}
	if s.err != nil {
		return fmt.Errorf("must be valid routes: %w", s.err)
	}
	return nil
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// routeFiles returns the two files of an interface's routes: on Debian for up and down, on Red Hat for IPv4 and IPv6.
func (h Host) routeFiles(name string) [2]string {
	if h.debian() {
		name = strings.ReplaceAll(name, ".", "_") // run-parts passes over a name with a dot
		return [2]string{"/etc/network/if-up.d/route-" + name, "/etc/network/if-down.d/route-" + name}
	}
	return [2]string{scriptsFolder + "/route-" + name, scriptsFolder + "/route6-" + name}
}

func routeScript(name, verb string, routes []Route) []string {
	lines := []string{"#!/bin/sh", "# " + verb, `test "${IFACE}" = "` + name + `" || exit 0`}
	for _, r := range routes {
		if r.name != "" {
			lines = append(lines, "# "+r.name)
		}
		lines = append(lines, fmt.Sprintf("ip route %s %s %s dev %s%s", verb, r.destination, prefixed("via ", r.gateway), name, prefixed(" metric ", r.metric)))
	}
	return lines
}

func routeTable(name string, ipv6 bool, routes []Route) (lines []string) {
	for _, r := range routes {
		if strings.Contains(r.destination+r.gateway, ":") == ipv6 {
			lines = append(lines, prefixed("# ", r.name), r.destination+cmp.Or(prefixed(" via ", r.gateway), " dev "+name)+prefixed(" metric ", r.metric))
		}
	}
	return lines
}

// Routes revises an interface's static routes.
func (h Host) Routes(name string, routes []Route) (all Revision, _ error) {
	if err := checkName(name); err != nil {
		return all, err
	}
	for i, path := range h.routeFiles(name) {
		r, err := h.replace(path, 0o644, routeTable(name, i == 1, routes))
		if h.debian() {
			r, err = h.replace(path, 0o755, routeScript(name, []string{"add", "del"}[i], routes))
		}
		if err != nil {
			return all, err
		}
		all = all.then(r)
	}
	return all, nil
}
