// Package status reports on the running system, from what Linux shows in /proc.
package status

import (
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ proc fs.FS }

// New returns the module's functions.
func New(proc fs.FS) []*fn.Function {
	m := module{proc}
	doc := fn.Docs("status")
	return []*fn.Function{
		fn.ReadOnly("time", now, doc("Return the local time.", "time %Y-%m-%d")),
		fn.ReadOnly("uptime", m.uptime, doc("Say since when the host has been up.", "uptime")),
		fn.ReadOnly("loadavg", m.loadavg, doc("Return the load averages.", "loadavg")),
		fn.ReadOnly("meminfo", m.meminfo, doc("Return the kernel's memory figures.", "meminfo")),
		fn.ReadOnly("cpuinfo", m.cpuinfo, doc("Describe the last processor.", "cpuinfo")),
		fn.ReadOnly("vmstats", m.vmstats, doc("Return the kernel's counters for virtual memory.", "vmstats")),
		fn.ReadOnly("netdev", m.netdev, doc("Return each interface's counters.", "netdev")),
		fn.ReadOnly("diskstats", m.diskstats, doc("Return each block device's counters.", "diskstats")),
		fn.ReadOnly("version", m.version, doc("Return the kernel's description of itself.", "version")),
		fn.ReadOnly("nproc", func(context.Context, *fn.Job, fn.NoArgs) (int, error) { return runtime.NumCPU(), nil },
			doc("Count the processors that the minion may use.", "nproc")),
	}
}

type timeArgs struct {
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p" doc:"As for strftime."`
}

func now(_ context.Context, _ *fn.Job, a timeArgs) (string, error) {
	return py.Strftime(time.Now(), a.Format), nil
}

func (m module) read(name string) (string, error) {
	data, err := fs.ReadFile(m.proc, name)
	if err != nil {
		return "", fmt.Errorf("cannot read /proc: %w", err)
	}
	return strings.TrimSpace(string(data)), nil
}

func (m module) scan(name string, figures ...any) error {
	text, err := m.read(name)
	if err == nil {
		_, err = fmt.Sscan(text, figures...)
	}
	return err
}

func (m module) uptime(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	var exact float64
	err := m.scan("uptime", &exact)
	seconds := int(exact)
	boot := time.Now().Add(-time.Duration(seconds) * time.Second).UTC()
	return value.DictOf("seconds", seconds, "since_iso", boot.Format("2006-01-02T15:04:05.000000"), "since_t", int(boot.Unix()),
		"days", seconds/day, "time", fmt.Sprintf("%d:%d", seconds%day/hour, seconds%hour/minute)), err
}

func (m module) loadavg(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	var one, five, fifteen float64
	err := m.scan("loadavg", &one, &five, &fifteen)
	return value.DictOf("1-min", one, "5-min", five, "15-min", fifteen), err
}

func (m module) meminfo(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	text, err := m.read("meminfo")
	figures := &value.Dict{}
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(line, ":")
		amount, unit, hasUnit := strings.Cut(strings.TrimSpace(rest), " ")
		figure := value.DictOf("value", amount)
		if hasUnit {
			figure.Set("unit", unit)
		}
		figures.Set(name, figure)
	}
	return figures, err
}

func (m module) version(context.Context, *fn.Job, fn.NoArgs) (string, error) {
	return m.read("version")
}
