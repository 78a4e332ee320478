package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// A moment is a time as people write one: a time of day, on any day, a weekday or a date.
type moment struct {
	wall    time.Time // in UTC, with the fields as they were written
	dated   bool
	weekday *time.Weekday
	zoned   bool // wall is an instant
}

// UnmarshalValue implements bind.Unmarshaler.
func (m *moment) UnmarshalValue(v value.Value) error {
	text := value.Str(v)
	if instant, err := time.Parse(time.RFC3339, text); err == nil {
		*m = moment{wall: instant, dated: true, zoned: true}
		return nil
	}
	words := strings.Fields(strings.NewReplacer(",", " ", " AM", "AM", " PM", "PM", " AT ", " ").Replace(strings.ToUpper(text)))
	for day := time.Sunday; day <= time.Saturday && len(words) > 0; day++ {
		if len(words[0]) >= 3 && strings.HasPrefix(strings.ToUpper(day.String()), words[0]) {
			m.weekday, words = &day, words[1:]
			break
		}
	}
	for _, date := range []string{"", "2006-1-2T", "2006-1-2 ", "1/2/2006 ", "2006/1/2 ", "Jan 2 2006 ", "January 2 2006 ", "2 Jan 2006 ", "2 January 2006 ", "2006 Jan 2 "} {
		for _, clock := range []string{"15:04", "15:04:05", "3PM", "3:04PM", "3:04:05PM", ""} {
			wall, err := time.Parse(strings.TrimSpace(date+clock), strings.Join(words, " "))
			if err == nil && (len(words) > 0 || m.weekday != nil) {
				m.wall, m.dated = wall, date != ""
				return nil
			}
		}
	}
	return fmt.Errorf("must be a time in quotes, such as '17:30', 'Monday 5:00pm' or '2030-01-31 09:00', not %s", value.Repr(v))
}

// from returns the moment on the day of now, or on the first of its weekdays from then.
func (m moment) from(now time.Time) time.Time {
	if m.zoned {
		return m.wall
	}
	wall := m.wall
	if !m.dated {
		wall = time.Date(now.Year(), now.Month(), now.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, time.UTC)
		if m.weekday != nil {
			wall = wall.AddDate(0, 0, int(*m.weekday-now.Weekday()+7)%7)
		}
	}
	return instantOf(wall, now.Location())
}

// after returns the moment's first time past now, or zero.
func (m moment) after(now time.Time) time.Time {
	for _, day := range []time.Time{now, now.AddDate(0, 0, 1)} {
		if at := m.from(day); at.After(now) {
			return at
		}
	}
	return time.Time{}
}

// wallOf returns what a clock in t's zone shows, as a time in UTC.
func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instantOf returns when a clock in zone first shows wall, or jumps over it.
func instantOf(wall time.Time, zone *time.Location) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, zone)
	start, end := t.ZoneBounds()
	switch wallOf(t).Compare(wall) {
	case 1:
		return start
	case -1:
		return end
	}
	before := start.Add(-time.Second) // under the offset that came before
	if earlier := before.Add(wall.Sub(wallOf(before))); !start.IsZero() && earlier.Before(start) {
		return earlier
	}
	return t
}

// A span is a stretch of time, by default each day's.
type span struct {
	Start  moment `arg:"start"`
	End    moment `arg:"end"`
	Invert bool   `arg:"invert"`
}

// UnmarshalValue implements bind.Unmarshaler.
func (s *span) UnmarshalValue(v value.Value) error {
	fields, ok := v.(*value.Dict)
	if !ok || fields.Get("start") == nil || fields.Get("end") == nil {
		return errors.New("must be a mapping with start and end")
	}
	type plain span
	return bind.Decode(fields, (*plain)(s))
}

// holds reports whether now is inside. An end before the start reaches over midnight, or over the weekend.
func (s span) holds(now time.Time) bool {
	start, end := s.Start.from(now), s.End.from(now)
	inside := !now.Before(start) && !now.After(end)
	if end.Before(start) && !s.End.dated {
		inside = !now.Before(start) || !now.After(end)
	}
	return inside != s.Invert
}

// ParseStamp reads a time in a strptime format of numbers and month names, in zone.
func ParseStamp(text, format string, zone *time.Location) (time.Time, error) {
	layout := strings.NewReplacer(
		"%Y", "2006", "%y", "06", "%m", "1", "%b", "Jan", "%B", "January", "%d", "2", "%H", "15", "%I", "3", "%M", "04", "%S", "05", "%p", "PM",
	).Replace(cmp.Or(format, StampFormat))
	wall, err := time.Parse(layout, text)
	if err != nil {
		return wall, fmt.Errorf("'%s' is not a time in the format %s", text, cmp.Or(format, StampFormat))
	}
	return instantOf(wall, zone), nil
}

// StampFormat is how `once` and single runs are written, unless their format is given.
const StampFormat = "%Y-%m-%dT%H:%M:%S"

// A Past is a time to look back to: one written as for `when`, but in UTC, or an age such as "90m".
type Past struct{ time.Time }

// UnmarshalValue implements bind.Unmarshaler.
func (p *Past) UnmarshalValue(v value.Value) error {
	now := time.Now().UTC()
	if age, err := time.ParseDuration(value.Str(v)); err == nil {
		p.Time = now.Add(-age)
		return nil
	}
	var m moment
	err := m.UnmarshalValue(v)
	if p.Time = m.wall; !m.dated {
		p.Time = m.from(now)
	}
	return err
}
