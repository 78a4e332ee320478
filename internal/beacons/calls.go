package beacons

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// These beacons ask the minion's own functions.

type serviceRule struct {
	ChangeOnly bool          `arg:"onchangeonly"`
	AtStartup  bool          `arg:"emitatstartup" default:"true"`
	Delay      time.Duration `arg:"delay"`
	PIDFile    string        `arg:"uncleanshutdown"`

	seen    value.Value // nil before the first look
	pending time.Time   // of a change that is yet to be told
}

// tells notes how a service is, and reports whether that is to be told now.
func (r *serviceRule) tells(running bool) bool {
	if r.seen != running && (r.seen != nil || r.AtStartup) {
		r.pending = time.Now()
	}
	r.seen = running
	due := !r.pending.IsZero() && time.Since(r.pending) >= r.Delay
	if due {
		r.pending = time.Time{}
	}
	return due || !r.ChangeOnly
}

func services(c beacon.Config) (beacon.Beacon, error) {
	s, err := decode[struct {
		Services *value.Dict `arg:"services"`
	}](c, "services")
	names, rules, rulesErr := eachDecoded[serviceRule](s.Services)
	return beacon.Func(func(ctx context.Context) (events []*value.Dict, failures error) {
		for i, name := range names {
			answer, err := c.Call(ctx, "service.status", bind.Positional(name))
			running := value.Truthy(answer)
			if failures = errors.Join(failures, err); err != nil || !rules[i].tells(running) {
				continue
			}
			condition := value.DictOf("running", running)
			if rules[i].PIDFile != "" && !running {
				_, err := os.Stat(rules[i].PIDFile)
				condition.Set("uncleanshutdown", err == nil)
			}
			events = append(events, value.DictOf(name, condition, "service_name", name, "tag", name))
		}
		return events, failures
	}), cmp.Or(err, rulesErr)
}

func packages(c beacon.Config) (beacon.Beacon, error) {
	s, err := decode[struct {
		Names   []string `arg:"pkgs"`
		Refresh bool     `arg:"refresh"`
	}](c, "pkgs")
	was := map[string]string{}
	return beacon.Func(func(ctx context.Context) (events []*value.Dict, err error) {
		for i, name := range s.Names {
			installed, installedErr := c.Call(ctx, "pkg.version", bind.Positional(name))
			newer, newerErr := c.Call(ctx, "pkg.latest_version", bind.Args{Positional: []value.Value{name}, Keywords: value.DictOf("refresh", s.Refresh && i == 0)})
			if err := errors.Join(installedErr, newerErr); err != nil {
				return events, err
			}
			status, version := "installed", installed
			if !value.Truthy(installed) {
				status, version = "not-installed", nil
			} else if value.Truthy(newer) {
				status, version = "upgrade", newer
			}
			events = append(events, eventIf(was[name] != "" && was[name] != status, "pkg", name, "version", version, "status", status)...)
			was[name] = status
		}
		return events, nil
	}), err
}

// status takes, by the name of a function of the module status, the parts of its result to send.
func status(c beacon.Config) (beacon.Beacon, error) {
	wanted := c.Settings
	if wanted.Len() == 0 {
		wanted = value.DictOf("loadavg", "all", "cpustats", "all", "meminfo", "all", "vmstats", "all", "time", "all")
	}
	return beacon.Func(func(ctx context.Context) (_ []*value.Dict, failures error) {
		data := value.NewDict(wanted.Len())
		for _, name := range wanted.Names() {
			result, err := c.Call(ctx, "status."+name, bind.Args{})
			failures = errors.Join(failures, err)
			if parts := value.Listed(wanted.Get(name)); !value.Contains(parts, "all") {
				chosen := value.NewDict(len(parts))
				for _, part := range parts {
					item, _ := value.Child(result, value.Str(part))
					chosen.Set(part, item)
				}
				result = chosen
			}
			data.Set(name, result)
		}
		return eventIf(true, "tag", time.Now().UTC().Format("2006-01-02T15:04:05.000000"), "data", data), failures
	}), nil
}
