package schedules

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // all instances must know the same zones

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/value"
)

const maxSeconds = 10 * 366 * 24 * 3600

// A Timing says when a schedule fires. It has one of Seconds, At, Once and Cron.
type Timing struct {
	Seconds int `arg:"seconds" json:"seconds,omitempty"`
	// At is a time of day, on the Days or else on all.
	At   string   `arg:"at" json:"at,omitempty"`
	Days []string `arg:"days" json:"days,omitempty"`
	Once string   `arg:"once" json:"once,omitempty"`
	Cron string   `arg:"cron" json:"cron,omitempty"`

	Zone       string `arg:"timezone" json:"timezone,omitempty"`
	After      string `arg:"after" json:"after,omitempty"`
	Until      string `arg:"until" json:"until,omitempty"`
	Splay      int    `arg:"splay" json:"splay,omitempty"`
	MaxRunning int    `arg:"maxrunning" default:"1" json:"maxrunning,omitempty"`
}

// UnmarshalValue implements bind.Unmarshaler.
func (t *Timing) UnmarshalValue(v value.Value) error {
	fields, ok := v.(*value.Dict)
	if !ok {
		return errors.New(`must be a mapping such as {"at": "02:30", "days": ["mon"], "timezone": "Europe/Paris"}`)
	}
	type plain Timing
	if err := bind.Decode(fields, (*plain)(t)); err != nil {
		return err
	}
	kinds := slices.DeleteFunc([]bool{t.Seconds != 0, t.At != "", t.Once != "", t.Cron != ""}, func(given bool) bool { return !given })
	switch {
	case len(kinds) != 1 || len(t.Days) > 0 && t.At == "":
		return errors.New("must have just one of seconds, at (with days, if you like), once and cron")
	case min(t.Seconds, t.Splay) < 0 || max(t.Seconds, t.Splay) > maxSeconds || t.MaxRunning < 1:
		return errors.New("must have seconds and splay of up to ten years, and a maxrunning of 1 or more")
	}
	c, err := t.clock(time.Now())
	if err != nil {
		return err
	}
	if times := c.times(time.Now(), 2); len(times) == 2 && times[1].Sub(times[0]) <= time.Duration(t.Splay)*time.Second {
		return errors.New("must have a splay that is shorter than the time between two runs")
	}
	return nil
}

// A clock is a Timing that has been read.
type clock struct {
	rule         func(time.Time) time.Time
	zone         *time.Location
	after, until time.Time
}

// clock reads t. Without After, an interval counts from saved.
func (t Timing) clock(saved time.Time) (c clock, err error) {
	if c.zone, err = time.LoadLocation(t.Zone); err != nil || t.Zone == "Local" {
		return c, fmt.Errorf("must have a timezone such as Europe/Paris, not %.80q", t.Zone)
	}
	after, badAfter := c.moment("after", t.After)
	until, badUntil := c.moment("until", t.Until)
	once, badOnce := c.moment("once", t.Once)
	if c.after, c.until, err = after, until, cmp.Or(badAfter, badUntil, badOnce); err != nil {
		return c, err
	}
	switch {
	case t.Seconds > 0:
		first := cmp.Or(after, saved.Add(time.Duration(t.Seconds)*time.Second)).Unix()
		c.rule = func(now time.Time) time.Time {
			if gap := int64(t.Seconds); now.Unix() >= first {
				return time.Unix(first+((now.Unix()-first)/gap+1)*gap, 0)
			}
			return time.Unix(first, 0)
		}
	case t.Once != "":
		c.rule = func(time.Time) time.Time { return once }
	case t.At != "":
		c.rule, err = t.weekly()
	default:
		c.rule, err = schedule.ParseCron(t.Cron)
	}
	return c, err
}

func (t Timing) weekly() (func(time.Time) time.Time, error) {
	at, err := time.Parse("15:04", t.At)
	unknown := func(day string) bool { return !slices.Contains(strings.Fields("mon tue wed thu fri sat sun"), day) }
	if err != nil || slices.ContainsFunc(t.Days, unknown) {
		return nil, errors.New(`must have at such as "17:30", and days among mon, tue, wed, thu, fri, sat and sun`)
	}
	return schedule.ParseCron(fmt.Sprint(at.Minute(), " ", at.Hour(), " * * ", cmp.Or(strings.Join(t.Days, ","), "*")))
}

func (c clock) moment(name, text string) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil || text == "" {
		return at.Truncate(time.Second), nil
	}
	for _, format := range []string{"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M"} {
		if at, err := schedule.ParseStamp(text, format, c.zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("must have %s such as 2030-01-31T09:00, not %.80q", name, text)
}

// next returns the first time past now, or zero.
func (c clock) next(now time.Time) time.Time {
	if now.Before(c.after) {
		now = c.after.Add(-time.Microsecond)
	}
	if at := c.rule(now.In(c.zone)); at.After(now) && (c.until.IsZero() || !at.After(c.until)) {
		return at
	}
	return time.Time{}
}

func (c clock) times(now time.Time, count int) (times []time.Time) {
	for at := c.next(now); !at.IsZero() && len(times) < count; at = c.next(at) {
		times = append(times, at)
	}
	return times
}

// firing returns the first time past now with its splay, or zero.
func (t Timing) firing(saved, now time.Time) (time.Time, error) {
	c, err := t.clock(saved)
	if err != nil {
		return time.Time{}, err
	}
	at := c.next(now)
	if !at.IsZero() {
		at = at.Add(time.Duration(rand.N(t.Splay+1)) * time.Second)
	}
	return at, nil
}
