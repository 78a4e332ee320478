// Package ip reads and writes the network's configuration, in the files of Debian's ifupdown and Red Hat's network-scripts.
package ip

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New(h Host) []*fn.Function {
	doc := fn.Docs("ip")
	return []*fn.Function{
		fn.ReadOnly("get_interface", on(h, getInterface), doc("Return the lines that configure an interface.", "get_interface eth0")),
		fn.ReadOnly("get_bond", on(h, getBond), doc("Return the options of a bond's driver, on Debian.", "get_bond bond0")),
		fn.ReadOnly("get_routes", on(h, getRoutes), doc("Return the lines of an interface's static routes.", "get_routes eth0")),
		fn.ReadOnly("get_network_settings", on(h, getSettings), doc("Return the settings that are not of one interface.", "get_network_settings")),
		fn.Acting("build_interface", on(h, buildInterface), doc("Write an interface's configuration, and return it.", "build_interface eth0 eth True proto=dhcp")),
		fn.Acting("build_bond", on(h, buildBond), doc("Write the options of a bond's driver, on Debian.", "build_bond bond0 mode=balance-alb")),
		fn.Acting("build_routes", on(h, buildRoutes), doc("Write an interface's static routes.", "build_routes eth0 routes='[{ipaddr: 10.2.0.0, netmask: 16}]'")),
		fn.Acting("build_network_settings", on(h, buildSettings), doc("Write the settings that are not of one interface.", "build_network_settings enabled=True")),
		fn.Acting("apply_network_settings", on(h, applySettings), doc("Restart the network.", "apply_network_settings")),
		fn.Acting("up", switching("ifup"), doc("Bring an interface up.", "up eth0 eth")),
		fn.Acting("down", switching("ifdown"), doc("Take an interface down.", "down eth0 eth")),
	}
}

func on[A, R any](h Host, body func(context.Context, Host, A) (R, error)) fn.Body[A, R] {
	return func(ctx context.Context, job *fn.Job, a A) (result R, _ error) {
		h, err := h.Of(job.Grains())
		if err != nil {
			return result, err
		}
		return body(ctx, h, a)
	}
}

// Listed returns lines as Salt does, which on Debian is with their ends.
func (h Host) Listed(lines []string) []string {
	if lines = slices.Clone(lines); h.debian() {
		for i := range lines {
			lines[i] += "\n"
		}
	}
	return lines
}

// ListedInterface is Listed for an interface's lines, after which Debian's list has an empty one.
func (h Host) ListedInterface(lines []string) []string {
	if h.debian() && len(lines) > 0 {
		lines = append(slices.Clip(lines), "")
	}
	return h.Listed(lines)
}

type named struct {
	Name string `arg:"iface,required" doc:"The interface."`
}

func getInterface(_ context.Context, h Host, a named) ([]string, error) {
	r, err := h.replace(scriptsFolder+"/ifcfg-"+a.Name, 0, nil)
	if h.debian() {
		r, err = h.placeStanzas(a.Name, "", nil)
	}
	return h.ListedInterface(r.Old), cmp.Or(checkName(a.Name), err)
}

func getBond(_ context.Context, h Host, a named) ([]string, error) {
	r, err := h.replace(bondFile(a.Name), 0, nil)
	return h.Listed(r.Old), cmp.Or(checkName(a.Name), err)
}

func getRoutes(_ context.Context, h Host, a named) ([]string, error) {
	r, err := h.Routes(a.Name, nil)
	return h.Listed(r.Old), err
}

func getSettings(_ context.Context, h Host, _ fn.NoArgs) ([]string, error) {
	r, err := h.System(nil, Applying{})
	return h.Listed(r.Old), err
}

type trial struct {
	Test bool `arg:"test,keyword" doc:"Only return what would be written."`
}

func (t trial) apply(ctx context.Context, r Revision, err error) error {
	if err != nil || t.Test {
		return err
	}
	return r.Effects.Apply(ctx)
}

type settingsArgs struct {
	trial
	Settings *value.Dict `arg:",extra" doc:"The settings, as the network states take them."`
}

type typed struct {
	named
	Type string `arg:"iface_type,required" doc:"Its type, such as eth."`
}

type buildArgs struct {
	typed
	Enabled bool `arg:"enabled,required" doc:"Whether it comes up at boot."`
	settingsArgs
}

func buildInterface(ctx context.Context, h Host, a buildArgs) ([]string, error) {
	r, err := h.Interface(ctx, Interface{a.Name, strings.ToLower(a.Type), a.Enabled, a.Settings})
	return h.ListedInterface(r.New), a.apply(ctx, r, err)
}

type bondArgs struct {
	named
	settingsArgs
}

func buildBond(ctx context.Context, h Host, a bondArgs) ([]string, error) {
	r, err := h.Bond(Interface{Name: a.Name, Type: "bond", Settings: a.Settings})
	return h.Listed(r.New), a.apply(ctx, r, cmp.Or(checkName(a.Name), err))
}

type routesArgs struct {
	named
	trial
	Routes []Route `arg:"routes,required,keyword" doc:"Mappings with ipaddr, and perhaps name, netmask, gateway and metric."`
}

func buildRoutes(ctx context.Context, h Host, a routesArgs) ([]string, error) {
	r, err := h.Routes(a.Name, a.Routes)
	return h.Listed(r.New), a.apply(ctx, r, err)
}

type systemArgs struct {
	Applying
	settingsArgs
}

func buildSettings(ctx context.Context, h Host, a systemArgs) ([]string, error) {
	r, err := h.System(a.Settings, a.Applying)
	return h.Listed(r.New), a.apply(ctx, r, err)
}

type applyArgs struct {
	Applying
	Hostname string `arg:"hostname,keyword" doc:"The name for apply_hostname."`
}

func applySettings(ctx context.Context, h Host, a applyArgs) (bool, error) {
	if a.ApplyHostname {
		if err := Rename(ctx, h.View, a.Hostname); err != nil {
			return false, err
		}
	}
	return true, h.Restart(a.Applying).Apply(ctx)
}

func switching(program string) fn.Body[typed, value.Value] {
	return func(ctx context.Context, _ *fn.Job, a typed) (value.Value, error) {
		command := Interface{Name: a.Name, Type: strings.ToLower(a.Type)}.Switch(program)
		if err := checkName(a.Name); err != nil || command == nil {
			return nil, err
		}
		out, err := command.Output(ctx)
		return strings.TrimSpace(out), err
	}
}
