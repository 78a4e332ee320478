package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// runsOf serves a schedule on a fake clock in Berlin, from one time there for a while, and returns when each run began.
func runsOf(t *testing.T, text, from string, span, takes time.Duration) (runs []string) {
	zone, _ := time.LoadLocation("Europe/Berlin")
	start, startErr := time.ParseInLocation("2006-01-02 15:04", from, zone)
	entries, err := yaml.Load(text, nil, yaml.Limits{})
	if err := errors.Join(startErr, err); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(start))
		var mu sync.Mutex
		s := New(Needs{
			Zone: zone, Log: slog.New(slog.DiscardHandler), Whens: func() *value.Dict { return value.DictOf("tea time", "4pm") },
			Run: func(_ context.Context, job Job) {
				mu.Lock()
				runs = append(runs, strings.TrimSuffix(time.Now().In(zone).Format("02 15:04 MST ")+job.Function, " f"))
				mu.Unlock()
				time.Sleep(takes)
			},
		})
		s.Set(entries.(*value.Dict))
		ctx, stop := context.WithTimeout(t.Context(), span+time.Second/2)
		defer stop()
		s.Serve(ctx)
	})
	return runs
}

func TestTimes(t *testing.T) {
	const (
		day    = 24 * time.Hour
		plain  = "2027-01-04 12:00" // a Monday
		spring = "2027-03-27 12:00" // that night, 02:00 becomes 03:00
		autumn = "2027-10-30 12:00" // and that night, 03:00 becomes 02:00
	)
	for _, c := range []struct {
		times, from string
		span        time.Duration
		want        string
	}{
		{"hours: 1, minutes: 30", plain, 3 * time.Hour, "04 13:30 CET, 04 15:00 CET"},
		{"hours: 2, run_on_start: true", plain, 3 * time.Hour, "04 12:00 CET, 04 14:00 CET"},
		{"hours: 1, enabled: false, run_on_start: true", plain, day, ""},
		{"when: ['5:00pm', Tuesday 9am]", plain, 2 * day, "04 17:00 CET, 05 09:00 CET, 05 17:00 CET"},
		{"when: Monday 11:00", plain, 8 * day, "11 11:00 CET"},
		{"when: tea time", plain, day, "04 16:00 CET"},
		{"when: ['1/5/2027 4:00 pm', '2027-01-06T08:00:00', 'Jan 1, 2020']", plain, 9 * day, "05 16:00 CET, 06 08:00 CET"},
		{"once: '05.01.27 07:15', once_fmt: '%d.%m.%y %H:%M'", plain, 9 * day, "05 07:15 CET"},
		{"cron: '0 6 * * 6-7'", plain, 7 * day, "09 06:00 CET, 10 06:00 CET"},
		{"cron: '0 6 * * 1-7/3'", plain, 7 * day, "07 06:00 CET, 10 06:00 CET, 11 06:00 CET"},
		{"cron: '0 6 * * 4-7/2'", plain, 7 * day, "07 06:00 CET, 09 06:00 CET"},
		{"hours: 1, range: {start: '11pm', end: '1:30am'}", plain, day, "04 23:00 CET, 05 00:00 CET, 05 01:00 CET"},
		{"hours: 6, range: {start: '5am', end: '7pm', invert: true}", plain, day, "05 00:00 CET"},
		{"hours: 1, after: '2027-01-04 13:30', until: '2027-01-04 15:30'", plain, day, "04 14:00 CET, 04 15:00 CET"},
		{"when: 1pm, skip_during_range: {start: '12:30', end: '13:45'}, run_after_skip_range: true", plain, day, "04 13:45 CET"},
		{"hours: 1, skip_during_range: {start: '12:30', end: '13:45'}, skip_function: g", plain, 2 * time.Hour, "04 13:00 CET g, 04 14:00 CET"},
		{"when: 1pm, skip_explicit: [time: '2027-01-04T13:00:00'], run_explicit: [time: '2027-01-04T14:10:00']", plain, day, "04 14:10 CET"},

		{"when: '2:30am'", spring, 2 * day, "28 03:00 CEST, 29 02:30 CEST"},
		{"cron: '30 2 * * *'", spring, 2 * day, "28 03:00 CEST, 29 02:30 CEST"},
		{"days: 1", spring, day, "28 13:00 CEST"},
		{"when: '2:30am'", autumn, 2 * day, "31 02:30 CEST, 01 02:30 CET"},
		{"cron: '30 2 * * *'", autumn, 2 * day, "31 02:30 CEST, 01 02:30 CET"},
		{"cron: '30 * * * *'", "2027-10-31 01:00", 3 * time.Hour, "31 01:30 CEST, 31 02:30 CEST, 31 02:30 CET"},
	} {
		if got := strings.Join(runsOf(t, "job: {function: f, "+c.times+"}", c.from, c.span, 0), ", "); got != c.want {
			t.Errorf("%s: ran at %q, want %q", c.times, got, c.want)
		}
	}
}

func TestMaxRunning(t *testing.T) {
	for limit, want := range map[int]int{1: 2, 2: 4} {
		if got := runsOf(t, fmt.Sprint("job: {function: f, hours: 1, maxrunning: ", limit, "}"), "2027-01-04 00:00", 6*time.Hour, 150*time.Minute); len(got) != want {
			t.Errorf("with maxrunning %d it ran at %v", limit, got)
		}
	}
}

func TestTheSettingsOfTheScheduleReachEachJob(t *testing.T) {
	runs := runsOf(t, "{splay: {start: 600, end: 1200}, job: {function: f, cron: '0 * * * *'}}", "2027-01-04 00:30", 23*time.Hour, 0)
	minutes := map[string]bool{}
	for _, run := range runs {
		if minutes[run[6:8]] = true; run[6:8] < "10" || run[6:8] > "20" {
			t.Errorf("a run at %s", run)
		}
	}
	if len(runs) != 23 || len(minutes) < 2 {
		t.Errorf("ran at %v", runs)
	}
	if runs := runsOf(t, "{enabled: false, job: {function: f, hours: 1, enabled: true}}", "2027-01-04 00:30", 3*time.Hour, 0); len(runs) > 0 {
		t.Errorf("a disabled schedule ran at %v", runs)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{function: f, seconds: 5, cron: '* * * * *'}": "only one of: cron; seconds",
		"{function: f, when: 17:30}":                   "in quotes",
		"{function: f, cron: '61 * * * *'}":            "above maximum",
		"{function: f, once: tomorrow}":                "not a time in the format",
		"{function: f, hours: 1, splay: -1}":           "number of seconds",
		"{function: f, hours: 1, range: {start: 1pm}}": "end",
		"{hours: 1}": "no function",
	} {
		entry, _ := yaml.Load(text, nil, yaml.Limits{})
		if err := Check("job", entry, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
