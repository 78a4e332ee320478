package net

import (
	"testing"
	"time"

	"github.com/brine-project/brine/internal/value"
)

func TestDelays(t *testing.T) {
	for given, want := range map[value.Value]time.Duration{
		5: 5 * time.Minute, "5m": 5 * time.Minute, "2h": 2 * time.Hour, "1h30": 90 * time.Minute, "1h30m": 90 * time.Minute,
		"1:30": 90 * time.Minute, "45s": 45 * time.Second, -1: 0, "soon": 0, true: 0,
	} {
		var got Delay
		if err := got.UnmarshalValue(given); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%v gave %v, %v", given, time.Duration(got), err)
		}
	}
}

func TestMoments(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for given, want := range map[string]time.Duration{
		"13:20": 80 * time.Minute, "13h20": 80 * time.Minute, "1:20pm": 80 * time.Minute, "1:20 PM": 80 * time.Minute,
		"1am": 13 * time.Hour, "12:00": 24 * time.Hour, "1893499260": time.Minute, "800": 0, "25h00": 0,
	} {
		if got, err := nextMoment(given, now); (err != nil) != (want == 0) || err == nil && got.Sub(now) != want {
			t.Errorf("%s gave %v, %v", given, got, err)
		}
	}
}
