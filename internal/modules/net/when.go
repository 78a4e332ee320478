package net

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// A Delay is written as minutes, or as 1h30m, 1h30 or 45s.
type Delay time.Duration

// UnmarshalValue implements bind.Unmarshaler.
func (d *Delay) UnmarshalValue(v value.Value) error {
	if !value.Truthy(v) {
		return nil
	}
	text := strings.Replace(value.Str(v), ":", "h", 1)
	if text != strings.TrimRight(text, "0123456789") {
		text += "m"
	}
	delay, err := time.ParseDuration(text)
	if err != nil || delay <= 0 {
		return errors.New("must be a number of minutes, or a time such as 1h30m, not " + value.Repr(v))
	}
	*d = Delay(delay)
	return nil
}

// or returns the end of the delay, or without one the moment, which may be zero.
func (d Delay) or(m Moment) time.Time {
	if d == 0 {
		return m.Time
	}
	return time.Now().Add(time.Duration(d))
}

// A Moment is the next time that the proxy's clock shows a time of day, or is given in seconds since 1970.
type Moment struct{ time.Time }

// UnmarshalValue implements bind.Unmarshaler.
func (m *Moment) UnmarshalValue(v value.Value) (err error) {
	if value.Truthy(v) {
		m.Time, err = nextMoment(value.Str(v), time.Now())
	}
	return err
}

func nextMoment(text string, now time.Time) (time.Time, error) {
	// A bare number is no time of day: YAML makes 800 of 13:20.
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		if at := time.Unix(int64(seconds), 0); at.After(now) {
			return at, nil
		}
		return time.Time{}, errors.New("is the number " + text + ", which as seconds since 1970 is past; write a time of day as 13h20 or 1:20pm")
	}
	for _, layout := range []string{"15:04", "15h04", "3pm", "3:04pm", "3:04 pm"} {
		if clock, err := time.Parse(layout, strings.ToLower(text)); err == nil {
			at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
			if !at.After(now) {
				at = at.AddDate(0, 0, 1)
			}
			return at, nil
		}
	}
	return time.Time{}, errors.New("must be a time of day such as 13h20 or 1:20pm, not '" + text + "'")
}
