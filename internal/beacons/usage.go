package beacons

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// A percent is written as 80 or as 80%.
type percent float64

// UnmarshalValue implements bind.Unmarshaler.
func (p *percent) UnmarshalValue(v value.Value) error {
	number, err := strconv.ParseFloat(strings.TrimSuffix(value.Str(v), "%"), 64)
	if *p = percent(number); err != nil {
		return fmt.Errorf("must be a percentage such as 80%%, not %s", value.Repr(v))
	}
	return nil
}

// share returns used as a percentage to one decimal, and 0 of nothing.
func share(used, total float64) float64 { return math.Round(1000*used/max(total, 1)) / 10 }

func (h host) memUsage(c beacon.Config) (beacon.Beacon, error) {
	return h.usageOf(c, "memusage", "MemTotal:", "MemAvailable:")
}

func (h host) swapUsage(c beacon.Config) (beacon.Beacon, error) {
	return h.usageOf(c, "swapusage", "SwapTotal:", "SwapFree:")
}

func (h host) usageOf(c beacon.Config, key, total, free string) (beacon.Beacon, error) {
	s, err := decode[struct {
		Limit percent `arg:"percent"`
	}](c, "percent")
	return beacon.Func(func(context.Context) ([]*value.Dict, error) {
		text, err := h.text("proc/meminfo")
		sizes := map[string]float64{}
		for line := range strings.Lines(text) {
			if fields := strings.Fields(line); len(fields) > 1 {
				sizes[fields[0]], _ = strconv.ParseFloat(fields[1], 64)
			}
		}
		used := share(sizes[total]-sizes[free], sizes[total])
		return eventIf(err == nil && used >= float64(s.Limit), key, used), err
	}), err
}

// diskUsage takes limits by a pattern of mount points.
func (h host) diskUsage(c beacon.Config) (beacon.Beacon, error) {
	type rule struct {
		mounts *pyre.Regexp
		limit  percent
	}
	var rules []rule
	for pattern, limit := range c.Settings.All() {
		var r rule
		var err error
		if r.mounts, err = pyre.Compile(value.Str(pattern), 0, 0); err != nil {
			return nil, err
		}
		if err := r.limit.UnmarshalValue(limit); err != nil {
			return nil, fmt.Errorf("the limit of %s %w", value.Str(pattern), err)
		}
		rules = append(rules, r)
	}
	return beacon.Func(func(context.Context) (events []*value.Dict, err error) {
		mounts, err := h.mountPoints()
		for _, r := range rules {
			for _, mount := range mounts {
				if match, _ := r.mounts.FullMatch(mount); match == nil {
					continue
				}
				if used, ok := usedShare(mount); ok {
					events = append(events, eventIf(used >= float64(r.limit), "diskusage", used, "mount", mount)...)
				}
			}
		}
		return events, err
	}), nil
}

func (h host) mountPoints() (points []string, err error) {
	text, err := h.text("proc/self/mounts")
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 1 {
			points = append(points, strings.ReplaceAll(fields[1], `\040`, " "))
		}
	}
	slices.Sort(points)
	return slices.Compact(points), err
}

func (h host) load(c beacon.Config) (beacon.Beacon, error) {
	s, err := decode[struct {
		Bounds     *value.Dict `arg:"averages"`
		ChangeOnly bool        `arg:"onchangeonly"`
		AtStartup  bool        `arg:"emitatstartup" default:"true"`
	}](c, "averages")
	var bounds struct {
		One     []float64 `arg:"1m"`
		Five    []float64 `arg:"5m"`
		Fifteen []float64 `arg:"15m"`
	}
	err = cmp.Or(err, bind.Decode(s.Bounds, &bounds))
	ranges := [3][]float64{bounds.One, bounds.Five, bounds.Fifteen}
	if slices.ContainsFunc(ranges[:], func(r []float64) bool { return r != nil && len(r) != 2 }) {
		err = errors.New("each of the averages must be a list of the lowest and the highest load")
	}
	var was [3]int // below, within or above
	first := true
	return beacon.Func(func(context.Context) ([]*value.Dict, error) {
		var loads [3]float64
		text, err := h.text("proc/loadavg")
		if err == nil {
			_, err = fmt.Sscan(text, &loads[0], &loads[1], &loads[2])
		}
		tell := false
		for i, r := range ranges {
			if r != nil && err == nil {
				side := cmp.Compare(loads[i], min(max(loads[i], r[0]), r[1]))
				tell = tell || side != 0 && (!s.ChangeOnly || side != was[i] && (s.AtStartup || !first))
				was[i] = side
			}
		}
		first = false
		return eventIf(tell, "1m", loads[0], "5m", loads[1], "15m", loads[2]), err
	}), err
}

func (h host) processes(c beacon.Config) (beacon.Beacon, error) {
	s, err := decode[struct {
		Wanted *value.Dict `arg:"processes"`
	}](c, "processes")
	for name, condition := range s.Wanted.All() {
		if condition != "running" && condition != "stopped" {
			err = fmt.Errorf("the process %s must be 'running' or 'stopped'", value.Str(name))
		}
	}
	return beacon.Func(func(context.Context) (events []*value.Dict, err error) {
		const kept = 15 // bytes of a program's name, by the kernel
		files, err := fs.Glob(h.root, "proc/[0-9]*/comm")
		if len(files) == 0 {
			return nil, cmp.Or(err, errors.New("/proc lists no process"))
		}
		running := map[string]bool{}
		for _, file := range files {
			name, _ := h.text(file) // it may have ended
			running[name] = true
		}
		for _, name := range s.Wanted.Names() {
			runs := running[name[:min(len(name), kept)]]
			events = slices.Concat(events,
				eventIf(runs && s.Wanted.Get(name) == "running", name, "Running"), eventIf(!runs && s.Wanted.Get(name) == "stopped", name, "Stopped"))
		}
		return events, nil
	}), err
}
