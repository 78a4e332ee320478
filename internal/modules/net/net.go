// Package net is Salt's module of that name, for the device of a napalm proxy.
package net

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	device  *napalm.Device
	sources *source.Fetcher
}

// New returns the module's functions.
func New(d *napalm.Device, sources *source.Fetcher) []*fn.Function {
	m, doc := module{d, sources}, fn.Docs("net")
	return []*fn.Function{
		fn.ReadOnly("connected", m.connected, doc("Report whether the device can be reached.", "connected")),
		fn.ReadOnly("facts", m.getter("facts"), doc("Return the device's name, model, version, uptime and interfaces.", "facts")),
		fn.ReadOnly("interfaces", m.getter("interfaces"), doc("Return each interface's state, speed and description.", "interfaces")),
		fn.ReadOnly("ipaddrs", m.getter("interfaces_ip"), doc("Return each interface's addresses.", "ipaddrs")),
		fn.ReadOnly("arp", m.arp, doc("Return the ARP table.", "arp interface=Ethernet1")),
		fn.ReadOnly("mac", m.mac, doc("Return the table of MAC addresses.", "mac vlan=10")),
		fn.ReadOnly("lldp", m.lldp, doc("Return each interface's LLDP neighbours.", "lldp")),
		fn.ReadOnly("config", m.config, doc("Return the running and the startup configuration.", "config source=running")),
		fn.ReadOnly("ping", m.ping, doc("Have the device ping an address.", "ping 192.0.2.1 count=3")),
		fn.Acting("cli", m.cli, doc("Run commands, and return each one's output.", "cli 'show version'")),
		fn.Acting("save_config", m.saveConfig, doc("Write the configuration to a file on the proxy's host.", "save_config path=/var/backups/r1.cfg")),
		fn.Acting("load_config", m.loadConfig, doc("Merge configuration, or replace it all.", "load_config text='ntp server 192.0.2.1' test=True")),
		fn.Acting("load_template", m.loadTemplate, doc("Render a template, and load the result.", "load_template salt://ntp.jinja revert_in=5")),
		fn.ReadOnly("compare_config", m.compareConfig, doc("Show what a commit would change.", "compare_config")),
		fn.ReadOnly("config_changed", m.configChanged, doc("Report whether there is something to commit, or why not.", "config_changed")),
		fn.Acting("commit", m.commit, doc("Commit what was loaded with commit=False.", "commit")),
		fn.Acting("config_control", m.configControl, doc("Commit, if there is something to commit.", "config_control")),
		fn.Acting("discard_config", m.discardConfig, doc("Drop what was loaded with commit=False.", "discard_config")),
		fn.Acting("rollback", m.rollback, doc("Undo the last commit.", "rollback")),
		fn.Acting("confirm_commit", callOff(d.Confirm, "confirmed"), doc("Keep a commit that would be reverted.", "confirm_commit 20260102030405060708")),
		fn.Acting("cancel_commit", callOff(d.Cancel, "cancelled"), doc("Call off a timed commit.", "cancel_commit 20260102030405060708")),
	}
}

func (m module) connected(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	err := m.device.Reach(ctx)
	if err != nil {
		job.SetRetcode(1)
	}
	return value.DictOf("out", err == nil), nil
}

func (m module) get(ctx context.Context, job *fn.Job, getter string, options *value.Dict) *value.Dict {
	out, err := m.device.Get(ctx, getter, options)
	return m.device.Reply(job, "get_"+getter, out, err)
}

func (m module) getter(name string) fn.Body[fn.NoArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
		return m.get(ctx, job, name, nil), nil
	}
}

// narrowed keeps the rows of a reply that have each value which is given.
func narrowed(reply, wanted *value.Dict) *value.Dict {
	if rows, ok := reply.Get("out").(*value.List); ok {
		for column, v := range wanted.All() {
			rows.Items = slices.DeleteFunc(rows.Items, func(row value.Value) bool {
				return value.Truthy(v) && !value.Equal(row.(*value.Dict).Get(value.Str(column)), v)
			})
		}
	}
	return reply
}

type arpArgs struct {
	Interface string `arg:"interface" doc:"Only the entries of this interface."`
	IP        string `arg:"ipaddr" doc:"Only those with this IP address."`
	MAC       string `arg:"macaddr" doc:"Only those with this MAC address."`
}

func (m module) arp(ctx context.Context, job *fn.Job, a arpArgs) (*value.Dict, error) {
	return narrowed(m.get(ctx, job, "arp_table", nil), value.DictOf("interface", a.Interface, "ip", a.IP, "mac", napalm.MAC(a.MAC))), nil
}

type macArgs struct {
	Address   string `arg:"address" doc:"Only the entries with this MAC address."`
	Interface string `arg:"interface" doc:"Only those of this interface."`
	VLAN      int    `arg:"vlan" default:"0" doc:"Only those in this VLAN."`
}

func (m module) mac(ctx context.Context, job *fn.Job, a macArgs) (*value.Dict, error) {
	return narrowed(m.get(ctx, job, "mac_address_table", nil), value.DictOf("mac", napalm.MAC(a.Address), "interface", a.Interface, "vlan", a.VLAN)), nil
}

type lldpArgs struct {
	Interface string `arg:"interface" doc:"Only the neighbours of this interface."`
}

func (m module) lldp(ctx context.Context, job *fn.Job, a lldpArgs) (*value.Dict, error) {
	reply := m.get(ctx, job, "lldp_neighbors_detail", nil)
	if a.Interface != "" && value.Truthy(reply.Get("result")) {
		reply.Set("out", value.DictOf(a.Interface, reply.Dict("out").Get(a.Interface)))
	}
	return reply, nil
}

type configArgs struct {
	Source string `arg:"source" doc:"running or startup; by default both."`
}

func (m module) config(ctx context.Context, job *fn.Job, a configArgs) (*value.Dict, error) {
	return m.get(ctx, job, "config", value.DictOf("retrieve", cmp.Or(a.Source, "all"))), nil
}

type pingArgs struct {
	Destination string `arg:"destination,required" doc:"An address or a name."`
	Source      string `arg:"source" doc:"The address to send from."`
	TTL         *int   `arg:"ttl" doc:"The hop limit; on Junos only."`
	Timeout     int    `arg:"timeout" default:"2" doc:"Seconds to wait for an answer."`
	Size        int    `arg:"size" default:"100" doc:"Bytes in a probe."`
	Count       int    `arg:"count" default:"5" doc:"How many probes."`
	VRF         string `arg:"vrf" doc:"The routing table to use."`
}

func (m module) ping(ctx context.Context, job *fn.Job, a pingArgs) (*value.Dict, error) {
	out, err := m.device.Get(ctx, "ping", value.DictOf("destination", a.Destination, "source", a.Source, "ttl", value.From(a.TTL),
		"timeout", a.Timeout, "size", a.Size, "count", a.Count, "vrf", a.VRF))
	return m.device.Reply(job, "ping", out, err), nil
}

type saveArgs struct {
	Source string `arg:"source" default:"running" doc:"running or startup."`
	Path   string `arg:"path" doc:"The file; by default a new one among the temporary files."`
}

// saveConfig makes a new file private, as a configuration has keys in it.
func (m module) saveConfig(ctx context.Context, job *fn.Job, a saveArgs) (*value.Dict, error) {
	if err := device.OneOf("source", a.Source, "running", "startup"); err != nil {
		return nil, err
	}
	reply := m.get(ctx, job, "config", value.DictOf("retrieve", a.Source))
	if !value.Truthy(reply.Get("result")) {
		return reply, nil
	}
	path := cmp.Or(a.Path, filepath.Join(os.TempDir(), "brine-"+rand.Text()))
	if err := os.WriteFile(path, []byte(reply.Dict("out").Text(a.Source)), 0o600); err != nil {
		return nil, err
	}
	return value.DictOf("result", true, "out", path, "comment", a.Source+" config saved to "+path), nil
}
