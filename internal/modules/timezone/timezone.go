// Package timezone is the execution module for the machine's time zone.
package timezone

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

const zoneFolder = "/usr/share/zoneinfo/"

// Clock reads and sets the zone, and how the hardware clock is read.
type Clock struct{ Host *machine.View }

// Is reports whether the machine keeps the time of zone, under whatever name.
func (c Clock) Is(zone string) (bool, error) {
	want, err := c.Host.FS.Read(c.Host.Path(zoneFolder + zone))
	if err != nil || machine.FileName("a zone", zone) != nil || !bytes.HasPrefix(want, []byte("TZif")) {
		return false, fmt.Errorf("'%s' is not a time zone in %s, which the package tzdata fills", zone, zoneFolder)
	}
	have, _ := c.Host.FS.Read(c.Host.Path("/etc/localtime")) // a missing or broken one is simply replaced
	return bytes.Equal(have, want), nil
}

// SetZone returns what it takes to set the zone. systemd notices the new link by itself.
func (c Clock) SetZone(job *fn.Job, zone string) (machine.Effects, error) {
	_, err := c.Is(zone)
	named, namedErr := c.Host.Read(c.Host.Path("/etc/timezone"))
	config, configErr := c.Host.Read(c.Host.Path("/etc/sysconfig/clock"))
	if err := cmp.Or(err, namedErr, configErr); err != nil {
		return nil, err
	}
	if family := job.Grains().Text("os_family"); named.Exists() || family == "Debian" || family == "Gentoo" {
		named.Lines = []string{zone}
	}
	for _, name := range []string{"ZONE", "TIMEZONE"} {
		if _, ok := config.Variable(name); ok {
			config.SetVariable(name, `"`+zone+`"`)
		}
	}
	link := files.Symlink{FS: c.Host.FS, Path: c.Host.Path("/etc/localtime"), Target: c.Host.Path(zoneFolder + zone)}
	return append(append(machine.Effects{link}, named.Save()...), config.Save()...), nil
}

// adjtime's third line says how the hardware clock is read, for hwclock and systemd alike.
func (c Clock) adjtime() (file *machine.File, utc bool, err error) {
	file, err = c.Host.Read(c.Host.Path("/etc/adjtime"))
	return file, len(file.Lines) < 3 || strings.TrimSpace(file.Lines[2]) != "LOCAL", err
}

// SetUTC returns what it takes to have the hardware clock in UTC, or else in local time.
func (c Clock) SetUTC(ctx context.Context, utc bool) (effects machine.Effects, _ error) {
	file, isUTC, err := c.adjtime()
	if err != nil || isUTC == utc {
		return nil, err
	}
	if len(file.Lines) < 3 {
		file.Lines = []string{"0.0 0 0", "0", ""}
	}
	if file.Lines[2] = "LOCAL"; utc {
		file.Lines[2] = "UTC"
	}
	if c.Host.Systemd() && proc.Which(ctx, "timedatectl") != "" { // it also sets the clock to match
		effects = machine.Effects{machine.Run(proc.Tool("timedatectl", "set-local-rtc", fmt.Sprint(!utc)))}
	}
	return append(effects, file.Save()...), nil
}

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	c := Clock{host}
	doc := fn.Docs("timezone")
	return []*fn.Function{
		fn.ReadOnly("get_zone", c.getZone, doc("Return the zone's name.", "get_zone")),
		fn.ReadOnly("get_zonecode", c.now("MST"), doc("Return the zone's present abbreviation, such as CET.", "get_zonecode")),
		fn.ReadOnly("get_offset", c.now("-0700"), doc("Return the present offset from UTC, such as +0100.", "get_offset")),
		fn.ReadOnly("zone_compare", func(_ context.Context, _ *fn.Job, a zoneArg) (bool, error) { return c.Is(a.Zone) },
			doc("Report whether the machine keeps a zone's time.", "zone_compare Europe/Oslo")),
		fn.ReadOnly("get_hwclock", c.getHWClock, doc("Say how the hardware clock is read: UTC or localtime.", "get_hwclock")),
		fn.Acting("set_zone", c.setZone, doc("Set the zone.", "set_zone Europe/Oslo")),
		fn.Acting("set_hwclock", c.setHWClock, doc("Set how the hardware clock is read.", "set_hwclock UTC")),
	}
}

func (c Clock) getZone(context.Context, *fn.Job, fn.NoArgs) (string, error) {
	link, err := c.Host.FS.Lstat(c.Host.Path("/etc/localtime"))
	if _, zone, ok := strings.Cut(link.Target, "zoneinfo/"); ok || err != nil {
		return zone, err
	}
	named, err := c.Host.Read(c.Host.Path("/etc/timezone"))
	switch {
	case len(named.Lines) > 0:
		return strings.TrimSpace(named.Lines[0]), err
	case !link.Exists():
		return "UTC", err
	}
	return "", errors.New("the zone has no known name: /etc/localtime is not a link, and there is no /etc/timezone")
}

// now reads the zone afresh, since a daemon's own idea of it dates from its start.
func (c Clock) now(layout string) fn.Body[fn.NoArgs, string] {
	return func(context.Context, *fn.Job, fn.NoArgs) (string, error) {
		if !c.Host.Has("/etc/localtime") {
			return time.Now().UTC().Format(layout), nil
		}
		data, err := c.Host.FS.Read(c.Host.Path("/etc/localtime"))
		zone, zoneErr := time.LoadLocationFromTZData("", data)
		if err := cmp.Or(err, zoneErr); err != nil {
			return "", err
		}
		return time.Now().In(zone).Format(layout), nil
	}
}

func (c Clock) getHWClock(context.Context, *fn.Job, fn.NoArgs) (string, error) {
	_, utc, err := c.adjtime()
	if utc {
		return "UTC", err
	}
	return "localtime", err
}

type zoneArg struct {
	Zone string `arg:"timezone,required" doc:"The zone, such as Europe/Oslo."`
}

func (c Clock) setZone(ctx context.Context, job *fn.Job, a zoneArg) (bool, error) {
	effects, err := c.SetZone(job, a.Zone)
	return true, cmp.Or(err, effects.Apply(ctx))
}

type clockArg struct {
	Clock string `arg:"clock,required" doc:"UTC or localtime."`
}

func (c Clock) setHWClock(ctx context.Context, _ *fn.Job, a clockArg) (bool, error) {
	if a.Clock != "UTC" && a.Clock != "localtime" {
		return false, fmt.Errorf("the clock must be UTC or localtime, not '%s'", a.Clock)
	}
	effects, err := c.SetUTC(ctx, a.Clock == "UTC")
	return true, cmp.Or(err, effects.Apply(ctx))
}
