// Package napalm gives a device's command line the getters, result shapes and timed commits of NAPALM and Salt's modules for it.
package napalm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A getter is a kind of probe, and the shape that its rows are given.
type getter struct {
	kind  string
	shape shape
}

func getters() map[string]getter {
	return map[string]getter{
		"facts":                 {"facts", facts},
		"interfaces":            {"interfaces", interfaces},
		"interfaces_ip":         {"interfaces_ip", interfacesIP},
		"arp_table":             {"arp_table", arpTable},
		"mac_address_table":     {"mac_address_table", macTable},
		"lldp_neighbors":        {"lldp", neighbors(inBrief)},
		"lldp_neighbors_detail": {"lldp", neighbors(inDetail)},
		"ping":                  {"ping", pingResult},
	}
}

// Get runs a getter, named with or without get_. options are its keyword arguments, and may be nil.
// The error for a getter that the platform lacks wraps errors.ErrUnsupported.
func Get(ctx context.Context, s *terminal.Session, name string, options *value.Dict) (value.Value, error) {
	name = strings.TrimPrefix(name, "get_")
	if name == "config" {
		return config(ctx, s, options)
	}
	r, err := recipesOf(s.Platform().Family)
	if err != nil {
		return nil, err
	}
	g := getters()[name]
	probes, err := r.probesFor(g.kind)
	if err != nil {
		return nil, err
	} else if len(probes) == 0 {
		return nil, r.lacks(name, s)
	}
	if err := takeOptions(name, options, &probes[0]); err != nil {
		return nil, err
	}
	var rows []row
	for _, p := range probes {
		if rows, err = p.extend(ctx, s, rows); err != nil {
			return nil, err
		}
	}
	return g.shape(r, rows)
}

func (r *recipes) lacks(name string, s *terminal.Session) error {
	var offered []string
	if s.Platform().Running != "" {
		offered = append(offered, "config")
	}
	all := getters()
	for _, other := range slices.Sorted(maps.Keys(all)) {
		if r.probes.Has(all[other].kind) {
			offered = append(offered, other)
		}
	}
	err := diag.Errorf(diag.Argument, diag.Pos{}, "the getter %s is not implemented for the platform %s", name, s.Platform().Name)
	if err.Err = errors.ErrUnsupported; len(offered) > 0 {
		err.Hint = "it has " + strings.Join(offered, ", ")
	}
	return err
}

// takeOptions fills in the command of a ping. The other getters have only options that narrow them, which are refused.
func takeOptions(name string, options *value.Dict, p *probe) error {
	if name == "ping" {
		return p.aim(options)
	}
	return device.ReadOptions("get_"+name, options, &struct {
		VRF       string `arg:"vrf,unsupported"`
		Interface string `arg:"interface,unsupported"`
	}{})
}

type pingOptions struct {
	Destination string `arg:"destination,required"`
	Source      string `arg:"source"`
	TTL         string `arg:"ttl"`
	Timeout     int    `arg:"timeout" default:"2"`
	Size        int    `arg:"size" default:"100"`
	Count       int    `arg:"count" default:"5"`
	VRF         string `arg:"vrf"`
}

// aim fills in a command such as "ping {destination}[ source {source}]".
func (p *probe) aim(options *value.Dict) error {
	var o pingOptions
	if err := device.ReadOptions("ping", options, &o); err != nil {
		return err
	}
	command, word := p.Commands[0], regexp.MustCompile(`^[\w:][\w.:%/-]*$`)
	for name, given := range value.DictOf("destination", o.Destination, "source", o.Source, "ttl", o.TTL, "timeout", o.Timeout, "size", o.Size, "count", o.Count, "vrf", o.VRF).All() {
		slot, text := fmt.Sprintf("{%s}", name), value.Str(given)
		switch {
		case text == "" && name != "destination":
			continue
		case !word.MatchString(text):
			return diag.Errorf(diag.Argument, options.Pos(name), "ping: '%s' cannot be the %s", text, name).WithHint("give one address, name or number")
		case !strings.Contains(command, slot):
			return diag.Errorf(diag.Argument, options.Pos(name), "the ping of this platform takes no %s", name)
		}
		command = strings.ReplaceAll(command, slot, text)
	}
	p.Commands[0] = regexp.MustCompile(`\[[^\]]*\{\w+\}\]|[\[\]]`).ReplaceAllString(command, "")
	p.timeout = time.Minute + time.Duration(o.Count*(o.Timeout+1))*time.Second
	return nil
}

type configOptions struct {
	Retrieve  string `arg:"retrieve" default:"all"`
	Full      bool   `arg:"full,unsupported"`
	Sanitized bool   `arg:"sanitized,unsupported"`
	Format    string `arg:"format,unsupported" default:"text"`
}

// config has no candidate to show, as none is ever left on a device.
func config(ctx context.Context, s *terminal.Session, options *value.Dict) (_ value.Value, err error) {
	var o configOptions
	if err := device.ReadOptions("get_config", options, &o); err != nil {
		return nil, err
	} else if err := device.OneOf("retrieve", o.Retrieve, "all", "running", "startup", "candidate"); err != nil {
		return nil, err
	} else if o.Retrieve == "candidate" && s.Held() {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "the candidate is held by the proxy, and is no text of the device's").WithHint("net.compare_config shows it")
	}
	var running, startup string
	if o.Retrieve == "all" || o.Retrieve == "running" {
		if running, err = s.Running(ctx); err != nil {
			return nil, err
		}
	}
	if o.Retrieve == "startup" || o.Retrieve == "all" && s.Platform().Startup != "" {
		startup, err = s.Startup(ctx)
		if _, neverSaved := errors.AsType[*device.Rejected](err); err != nil && (!neverSaved || o.Retrieve == "startup") {
			return nil, err
		}
	}
	return value.DictOf("running", running, "startup", startup, "candidate", ""), nil
}
