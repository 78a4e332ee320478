package py

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

func dateMethods() map[string]*Builtin {
	self := func(c *Call) time.Time { return c.Self.(value.DateTime).Time }
	return Table(map[string]*Builtin{
		"ctime":      Def("", func(c *Call) Value { return self(c).Format(time.ANSIC) }),
		"date":       Def("", func(c *Call) Value { return value.DateTime{Time: midnight(self(c)), DateOnly: true} }),
		"isoformat":  Def("sep", func(c *Call) Value { return strings.Replace(value.Str(c.Self), " ", c.TextOr(0, "T"), 1) }),
		"isoweekday": Def("", func(c *Call) Value { return weekday(self(c)) + 1 }),
		"strftime":   Def("format", func(c *Call) Value { return c.Strftime(self(c), c.Text(0)) }),
		"timestamp":  Def("", func(c *Call) Value { return float64(inLocalZone(self(c)).UnixMicro()) / 1e6 }),
		"weekday":    Def("", func(c *Call) Value { return weekday(self(c)) }),
	})
}

func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}

// inLocalZone reads a clock time that has no zone as the host's, as Python does.
func inLocalZone(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.Local)
}

// weekday counts from Monday as 0.
func weekday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

func dateAttr(date value.DateTime, name string) (Value, bool) {
	t := date.Time
	parts := NamedTuple{
		Tuple:  value.Tuple{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000},
		Fields: []string{"year", "month", "day", "hour", "minute", "second", "microsecond"},
	}
	if date.DateOnly {
		parts.Fields = parts.Fields[:3]
	}
	return parts.Attr(nil, name)
}

// duration is Python's timedelta, in microseconds: the difference of two dates.
type duration int64

const microsecondsPerDay = 24 * 60 * 60 * 1_000_000

func (d duration) parts() (days, seconds, microseconds int) {
	rest := (d%microsecondsPerDay + microsecondsPerDay) % microsecondsPerDay
	return int((d - rest) / microsecondsPerDay), int(rest / 1e6), int(rest % 1e6)
}

func (d duration) TypeName() string { return "timedelta" }
func (d duration) Truthy() bool     { return d != 0 }

func (d duration) Repr() string {
	days, seconds, microseconds := d.parts()
	return fmt.Sprintf("datetime.timedelta(days=%d, seconds=%d, microseconds=%d)", days, seconds, microseconds)
}

func (d duration) String() string {
	days, seconds, microseconds := d.parts()
	text := fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if microseconds != 0 {
		text += fmt.Sprintf(".%06d", microseconds)
	}
	switch days {
	case 0:
		return text
	case 1, -1:
		return fmt.Sprintf("%d day, %s", days, text)
	}
	return fmt.Sprintf("%d days, %s", days, text)
}

func (d duration) Attr(_ *Thread, name string) (Value, bool) {
	days, seconds, microseconds := d.parts()
	total := Named("total_seconds", "", func(*Call) Value { return float64(d) / 1e6 })
	parts := NamedTuple{value.Tuple{days, seconds, microseconds, total}, []string{"days", "seconds", "microseconds", "total_seconds"}}
	return parts.Attr(nil, name)
}

// subtractDates takes a date or a duration from a date, or returns nil.
func subtractDates(a, b Value) Value {
	if d, ok := b.(duration); ok {
		return addDuration(a, -d)
	}
	x, isDate := a.(value.DateTime)
	if y, ok := b.(value.DateTime); isDate && ok {
		return duration(x.Time.UnixMicro() - y.Time.UnixMicro())
	}
	return nil
}

// addDuration adds a duration to a date, or returns nil.
func addDuration(a, b Value) Value {
	date, isDate := a.(value.DateTime)
	d, ok := b.(duration)
	if !isDate || !ok {
		return nil
	}
	date.Time = time.UnixMicro(date.Time.UnixMicro() + int64(d)).In(date.Time.Location())
	return date
}

// Strftime is the function Strftime, charged to the render.
func (t *Thread) Strftime(when time.Time, format string) string {
	t.AllocEach(len(format), len(time.ANSIC))
	return Strftime(when, format)
}

// Strftime is Python's strftime over the GNU C library, for a time without a zone. It needs no render.
func Strftime(when time.Time, format string) string {
	var b strings.Builder
	for {
		literal, rest, found := strings.Cut(format, "%")
		if b.WriteString(literal); !found {
			return b.String()
		}
		in := scanner(rest)
		flag := in.take("-_0^")
		text, known := "", false
		if in != "" {
			text, known = dateField(when, in[0], flag)
		}
		if format = rest; known {
			b.WriteString(text)
			format = string(in[1:])
		} else {
			b.WriteByte('%')
		}
	}
}

func dateField(when time.Time, verb, flag byte) (string, bool) {
	if n, width, ok := dateNumber(when, verb); ok {
		fill := "0"
		if flag == '_' || flag != '0' && strings.IndexByte("ekl", verb) >= 0 {
			fill = " "
		}
		if flag == '-' {
			width = 0
		}
		digits := strconv.Itoa(n)
		return strings.Repeat(fill, max(0, width-len(digits))) + digits, true
	}
	text, ok := dateText(when, verb)
	if flag == '^' {
		text = strings.ToUpper(text)
	}
	return text, ok
}

func dateNumber(t time.Time, verb byte) (n, width int, ok bool) {
	isoYear, isoWeek := t.ISOWeek()
	hour12 := (t.Hour()+11)%12 + 1
	const verbs = "CdefGgHIjklMmSsUuVWwYy"
	fields := [len(verbs)][2]int{
		{t.Year() / 100, 2}, {t.Day(), 2}, {t.Day(), 2}, {t.Nanosecond() / 1000, 6}, {isoYear, 1}, {isoYear % 100, 2},
		{t.Hour(), 2}, {hour12, 2}, {t.YearDay(), 3}, {t.Hour(), 2}, {hour12, 2}, {t.Minute(), 2}, {int(t.Month()), 2},
		{t.Second(), 2}, {int(inLocalZone(t).Unix()), 1}, {(t.YearDay() + 6 - int(t.Weekday())) / 7, 2}, {weekday(t) + 1, 1},
		{isoWeek, 2}, {(t.YearDay() + 6 - weekday(t)) / 7, 2}, {int(t.Weekday()), 1}, {t.Year(), 1}, {t.Year() % 100, 2},
	}
	if i := strings.IndexByte(verbs, verb); i >= 0 {
		return fields[i][0], fields[i][1], true
	}
	return 0, 0, false
}

func dateText(t time.Time, verb byte) (string, bool) {
	const verbs = "aAbhBcDxFpPrRTXntzZ%"
	layouts := [len(verbs)]string{
		"Mon", "Monday", "Jan", "Jan", "January", time.ANSIC, "01/02/06", "01/02/06", time.DateOnly, "PM", "pm",
		"03:04:05 PM", "15:04", time.TimeOnly, time.TimeOnly, "\n", "\t", "", "", "%",
	}
	if i := strings.IndexByte(verbs, verb); i >= 0 {
		return t.Format(layouts[i]), true
	}
	return "", false
}
