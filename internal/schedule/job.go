package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// A Job is an entry of a schedule.
type Job struct {
	Name     string
	Function string        `arg:"function"`
	Args     []value.Value `arg:"args"`
	Kwargs   *value.Dict   `arg:"kwargs"`
	Metadata *value.Dict   `arg:"metadata"`
	// ReturnJob is False to keep the result from the master, or "nocache" to keep it from its history.
	ReturnJob    value.Value `arg:"return_job" default:"true"`
	Returners    []string    `arg:"returner"`
	ReturnConfig string      `arg:"return_config"`
	ReturnKwargs *value.Dict `arg:"return_kwargs"`
}

// Load returns the job as a master would have published it, without an id.
func (j Job) Load() *value.Dict {
	load := value.DictOf(
		"fun", j.Function, "arg", jobs.Pack(bind.Args{Positional: j.Args, Keywords: j.Kwargs}), "schedule", j.Name, "ret", strings.Join(j.Returners, ","))
	for name, v := range value.DictOf("metadata", stamped(j.Metadata, time.Now()), "ret_config", j.ReturnConfig, "ret_kwargs", j.ReturnKwargs).All() {
		if value.Truthy(v) {
			load.Set(name, v)
		}
	}
	return load
}

// stamped adds the time of a run to a job's metadata, if it has any, in the forms that Salt's returners store.
func stamped(metadata *value.Dict, now time.Time) *value.Dict {
	if metadata.Len() == 0 {
		return nil
	}
	metadata = metadata.Clone()
	metadata.Update(value.DictOf("_TOS", now.Format("-0700"), "_TS", now.Format(time.ANSIC), "_TT", now.UTC().Format("2006 January 02 Mon 15 01")))
	return metadata
}

// A plan is a Job with its times.
type plan struct {
	Job
	Func    string `arg:"func"`
	Fun     string `arg:"fun"`
	Enabled bool   `arg:"enabled" default:"true"`

	Seconds float64 `arg:"seconds"`
	Minutes float64 `arg:"minutes"`
	Hours   float64 `arg:"hours"`
	Days    float64 `arg:"days"`

	When       []moment    `arg:"when"`
	Cron       *cronLine   `arg:"cron"`
	Once       value.Value `arg:"once"`
	OnceFormat string      `arg:"once_fmt"`
	RunOnStart bool        `arg:"run_on_start"`
	Splay      splay       `arg:"splay"`
	MaxRunning int         `arg:"maxrunning" default:"1"`
	Counted    bool        `arg:"jid_include" default:"true"`

	Range        *span         `arg:"range"`
	SkipDuring   *span         `arg:"skip_during_range"`
	RunAfterSkip bool          `arg:"run_after_skip_range"`
	SkipFunction string        `arg:"skip_function"`
	After        *moment       `arg:"after"`
	Until        *moment       `arg:"until"`
	AlsoAt       []*value.Dict `arg:"run_explicit"`
	NotAt        []*value.Dict `arg:"skip_explicit"`

	extra, omitted []time.Time
}

// IsSetting reports whether a key of a schedule is a setting for all its jobs, and not a job.
func IsSetting(name string) bool {
	return slices.Contains([]string{"enabled", "skip_function", "skip_during_range", "splay"}, name)
}

// Check says what is wrong with an entry. whens gives times for names that `when` may use.
func Check(name string, entry value.Value, whens *value.Dict) error {
	_, err := parse(name, entry, whens, time.Local)
	return err
}

func parse(name string, entry value.Value, whens *value.Dict, zone *time.Location) (*plan, error) {
	fields, ok := entry.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("the scheduled job %s must be a mapping, not %s", name, value.Describe(entry))
	}
	p := &plan{}
	if err := bind.Decode(withTimesNamed(fields, whens), p); err != nil {
		return nil, err
	}
	p.Name, p.Function = name, cmp.Or(p.Function, p.Func, p.Fun)
	var ways []string
	for way, used := range map[string]bool{"seconds, minutes, hours or days": p.every() != 0, "when": p.When != nil, "cron": p.Cron != nil, "once": p.Once != nil} {
		if used {
			ways = append(ways, way)
		}
	}
	switch {
	case len(ways) > 1:
		return nil, fmt.Errorf("the scheduled job %s can have only one of: %s", name, strings.Join(slices.Sorted(slices.Values(ways)), "; "))
	case p.Function == "":
		return nil, fmt.Errorf("the scheduled job %s has no function", name)
	case p.every() != 0 && p.every() < time.Second:
		return nil, fmt.Errorf("the scheduled job %s needs an interval of a second or more", name)
	}
	if written, isTime := p.Once.(value.DateTime); isTime {
		p.Once, p.OnceFormat = value.Str(written), "%Y-%m-%d %H:%M:%S"
	}
	if p.Once != nil {
		p.AlsoAt = append(p.AlsoAt, value.DictOf("time", p.Once, "time_fmt", p.OnceFormat))
	}
	var extraErr, omittedErr error
	p.extra, extraErr = stamps(p.AlsoAt, zone)
	p.omitted, omittedErr = stamps(p.NotAt, zone)
	return p, errors.Join(extraErr, omittedErr)
}

func withTimesNamed(fields, whens *value.Dict) *value.Dict {
	if whens.Len() == 0 || !fields.Has("when") {
		return fields
	}
	times := value.NewList()
	for _, when := range value.Listed(fields.Get("when")) {
		if named, ok := whens.Lookup(value.Str(when)); ok {
			when = named
		}
		times.Append(when)
	}
	fields = fields.Clone()
	fields.Set("when", times)
	return fields
}

func stamps(items []*value.Dict, zone *time.Location) (times []time.Time, err error) {
	for _, item := range items {
		at, err := ParseStamp(value.Str(item.Get("time")), item.Text("time_fmt"), zone)
		if err != nil {
			return nil, err
		}
		times = append(times, at)
	}
	return times, nil
}

func (p *plan) every() time.Duration {
	return time.Duration((p.Seconds + 60*(p.Minutes+60*(p.Hours+24*p.Days))) * float64(time.Second))
}

// after returns the first of the plan's times past now, or zero.
func (p *plan) after(now time.Time) (first time.Time) {
	candidates := slices.Clone(p.extra)
	for _, when := range p.When {
		candidates = append(candidates, when.after(now))
	}
	if p.Cron != nil {
		candidates = append(candidates, p.Cron.after(now))
	}
	if p.every() > 0 {
		candidates = append(candidates, now.Add(p.every()))
	}
	for _, at := range candidates {
		if at.After(now) && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// reasonToSkip returns Salt's word for why a run that was due at a time must not happen now, or "".
func (p *plan) reasonToSkip(due, now time.Time) string {
	switch {
	case !p.Enabled:
		return "disabled"
	case p.Until != nil && !now.Before(p.Until.from(now)):
		return "until_passed"
	case p.After != nil && !now.After(p.After.from(now)):
		return "after_not_passed"
	case p.Range != nil && !p.Range.holds(now):
		return "not_in_range"
	case p.SkipDuring != nil && p.SkipDuring.holds(now):
		return inSkipRange
	case slices.ContainsFunc(p.omitted, due.Truncate(time.Second).Equal):
		return "skip_explicit"
	}
	return ""
}

const inSkipRange = "in_skip_range"

// A splay is a random delay: up to so many seconds, or from start to end.
type splay struct {
	Start int `arg:"start"`
	End   int `arg:"end"`
}

// UnmarshalValue implements bind.Unmarshaler.
func (s *splay) UnmarshalValue(v value.Value) error {
	bounds, ok := v.(*value.Dict)
	if !ok {
		bounds = value.DictOf("end", v)
	}
	type plain splay
	if err := bind.Decode(bounds, (*plain)(s)); err != nil || s.Start < 0 || s.End < s.Start {
		return errors.New("must be a number of seconds, or a mapping with start and a later end")
	}
	return nil
}

func (s splay) draw() time.Duration {
	return time.Duration(s.Start+rand.IntN(s.End-s.Start+1)) * time.Second
}

// Whens returns the times that a minion's data gives names to.
func Whens(grains, pillar *value.Dict) *value.Dict {
	whens := grains.Dict("whens").Clone()
	whens.Update(pillar.Dict("whens"))
	return whens
}
