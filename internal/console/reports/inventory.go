package reports

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file lists what minions say of themselves in their grains.

func grain(m fleet.Known, name string) string {
	if v := m.Grains.Get(name); v != nil {
		return value.Str(v)
	}
	return ""
}

// Versions are a minion's. Brine is "" for one of Salt's.
type Versions struct {
	Brine   string `json:"brineversion"`
	Salt    string `json:"saltversion"`
	OS      string `json:"os"`
	Release string `json:"osrelease"`
}

type versionLine struct {
	Master string `json:"master_id"`
	Minion string `json:"minion_id"`
	Versions
	Kernel string `json:"kernelrelease"`
}

func (s Reports) versions(ctx context.Context, u *access.User) (lines []versionLine, err error) {
	err = s.Fleet.EachMinion(ctx, u, nil, true, func(m fleet.Known) {
		versions := Versions{grain(m, "brineversion"), grain(m, "saltversion"), grain(m, "os"), grain(m, "osrelease")}
		lines = append(lines, versionLine{m.Master, m.ID, versions, grain(m, "kernelrelease")})
	})
	return lines, err
}

// A VersionCount says how many minions have the same Versions.
type VersionCount struct {
	Versions
	Minions int `json:"minions"`
}

func (s Reports) versionCounts(ctx context.Context, u *access.User, p rpc.Page) (rpc.List[VersionCount], error) {
	lines, err := s.versions(ctx, u)
	if err != nil {
		return rpc.List[VersionCount]{}, err
	}
	var counts []VersionCount
	places := map[Versions]int{}
	for _, line := range lines {
		if _, met := places[line.Versions]; !met {
			places[line.Versions], counts = len(counts), append(counts, VersionCount{Versions: line.Versions})
		}
		counts[places[line.Versions]].Minions++
	}
	slices.SortStableFunc(counts, func(a, b VersionCount) int { return b.Minions - a.Minions })
	return rpc.Cut(counts, p)
}

// A DeviceKind says how a Device is reached.
type DeviceKind string

// Values returns all: a proxy minion of one device, a proxy minion of a Nornir inventory, and a host in such an inventory.
func (DeviceKind) Values() []string { return []string{"proxy", "nornir", "nornir_host"} }

// A Device is reached through the proxy Minion. Of a nornir_host, only the Name is known.
type Device struct {
	Name     string     `json:"name"`
	Kind     DeviceKind `json:"kind"`
	Master   string     `json:"master_id"`
	Minion   string     `json:"minion_id"`
	Presence string     `json:"presence"`
	OS       string     `json:"os"`
	Vendor   string     `json:"vendor"`
	Model    string     `json:"model"`
	Serial   string     `json:"serial"`
	Version  string     `json:"version"`
	Address  string     `json:"host"`
	Hostname string     `json:"hostname"`
}

func devicesOf(m fleet.Known, presence string) []Device {
	proxy := Device{
		Name: m.ID, Kind: "proxy", Master: m.Master, Minion: m.ID, Presence: presence, OS: grain(m, "os"), Vendor: grain(m, "vendor"),
		Model: grain(m, "model"), Serial: grain(m, "serial"), Version: grain(m, "version"), Address: grain(m, "host"), Hostname: grain(m, "hostname"),
	}
	if m.Grains.Has("hosts") {
		proxy.Kind = "nornir"
	}
	devices := []Device{proxy}
	for _, host := range wire.Texts(m.Grains.Get("hosts")) {
		devices = append(devices, Device{Name: host, Kind: "nornir_host", Master: m.Master, Minion: m.ID, Presence: "unknown"})
	}
	return devices
}

type deviceFilter struct {
	Search string `arg:"search" doc:"Part of the name, proxy, system, vendor, model, serial number or address."`
	rpc.Page
}

func (s Reports) devices(ctx context.Context, u *access.User, a deviceFilter) (list rpc.List[Device], err error) {
	roll, err := fleet.Roll(ctx, s.Fleet.DB.Handle)
	if err != nil {
		return list, err
	}
	presence := map[[2]string]string{}
	for _, m := range roll {
		presence[[2]string{m.Master, m.ID}] = m.Presence
	}
	var all []Device
	err = s.Fleet.EachMinion(ctx, u, nil, true, func(m fleet.Known) {
		if grain(m, "kernel") == "proxy" {
			all = append(all, devicesOf(m, cmp.Or(presence[[2]string{m.Master, m.ID}], "unknown"))...)
		}
	})
	if err != nil {
		return list, err
	}
	return rpc.Cut(slices.DeleteFunc(all, func(d Device) bool {
		text := strings.Join([]string{d.Name, d.Minion, d.OS, d.Vendor, d.Model, d.Serial, d.Address, d.Hostname}, "\n")
		return !strings.Contains(strings.ToLower(text), strings.ToLower(a.Search))
	}), a.Page)
}
