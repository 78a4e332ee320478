package file

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type retentionArgs struct {
	Name     string      `arg:"name,required" doc:"Absolute path of the directory."`
	Retain   *value.Dict `arg:"retain,required" doc:"A number or 'all' for any of most_recent, first_of_hour, first_of_day, first_of_week, first_of_month and first_of_year."`
	Format   string      `arg:"strptime_format" doc:"The form of the names, with %Y, %y, %m, %b, %B, %d, %H, %M and %S; other names are left alone. By default, an entry's time is its mtime."`
	Timezone string      `arg:"timezone" default:"Local" doc:"The zone whose hours and days count for an mtime."`
}

// A clock tells an entry's time, if it has one.
type clock func(files.Info) (time.Time, bool)

func (a retentionArgs) clock() (clock, error) {
	if a.Format != "" {
		return nameClock(a.Format)
	}
	zone, err := time.LoadLocation(a.Timezone)
	return func(entry files.Info) (time.Time, bool) {
		details, err := files.DetailsOf(entry)
		return details.Modified.In(zone), err == nil
	}, err
}

// nameClock hands time.Parse only the fields of a name, as it would find more of them in text such as ".bz2".
func nameClock(format string) (clock, error) {
	fields := map[string][2]string{
		"%Y": {`\d{4}`, "2006"}, "%y": {`\d\d`, "06"}, "%m": {`\d\d?`, "1"}, "%b": {`[A-Za-z]{3}`, "Jan"}, "%B": {`[A-Za-z]+`, "January"},
		"%d": {`\d\d?`, "2"}, "%H": {`\d\d?`, "15"}, "%M": {`\d\d?`, "4"}, "%S": {`\d\d?`, "5"},
	}
	var pattern strings.Builder
	var layout []string
	for _, piece := range regexp.MustCompile(`%.?|[^%]+`).FindAllString(format, -1) {
		switch field, known := fields[piece]; {
		case known:
			pattern.WriteString("(" + field[0] + ")")
			layout = append(layout, field[1])
		case piece[0] != '%' || piece == "%%":
			pattern.WriteString(regexp.QuoteMeta(strings.TrimPrefix(piece, "%")))
		default:
			return nil, fmt.Errorf("strptime_format may have %s, and not %s", strings.Join(slices.Sorted(maps.Keys(fields)), " "), piece)
		}
	}
	names, err := regexp.Compile(`\A` + pattern.String() + `\z`)
	return func(entry files.Info) (time.Time, bool) {
		match := names.FindStringSubmatch(filepath.Base(entry.Path))
		if match == nil {
			return time.Time{}, false
		}
		at, err := time.Parse(strings.Join(layout, " "), strings.Join(match[1:], " "))
		return at, err == nil
	}, err
}

// periodOf returns what names a time's period under a rule, or nil if there is no such rule.
func periodOf(rule string) func(time.Time) string {
	if rule == "first_of_week" {
		return func(t time.Time) string { return fmt.Sprint(t.ISOWeek()) }
	}
	layout, known := map[string]string{
		"first_of_year": "2006", "first_of_month": "2006-01", "first_of_day": time.DateOnly, "first_of_hour": "2006-01-02 15", "most_recent": time.RFC3339Nano,
	}[rule]
	if !known {
		return nil
	}
	return func(t time.Time) string { return t.Format(layout) }
}

// retained returns the times that some rule keeps, out of all in ascending order.
func retained(rules *value.Dict, all []time.Time) (map[time.Time]bool, error) {
	kept := map[time.Time]bool{}
	for _, rule := range rules.Names() {
		period := periodOf(rule)
		if period == nil {
			return nil, fmt.Errorf("retain has no rule '%s': use most_recent, or first_of_hour, _day, _week, _month or _year", rule)
		}
		count, err := strconv.Atoi(value.Str(rules.Get(rule)))
		switch {
		case rules.Get(rule) == "all":
			count = len(all)
		case err != nil || count < 0:
			return nil, fmt.Errorf("%s must be a number or 'all', not %s", rule, value.Repr(rules.Get(rule)))
		case rule == "first_of_week":
			count++ // as in Salt, whose users may count on it
		}
		for i := len(all) - 1; i >= 0 && count > 0; i-- {
			if i == 0 || period(all[i-1]) != period(all[i]) {
				kept[all[i]] = true
				count--
			}
		}
	}
	return kept, nil
}

func descending(names []string) *value.List {
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(b, a) })
	return value.Strings(names)
}

func (m module) planRetention(ctx context.Context, _ *state.Run, a retentionArgs) (state.Plan, error) {
	timeOf, err := a.clock()
	if err != nil {
		return state.Plan{}, err
	}
	name, dir, err := m.find(ctx, a.Name, true)
	if err == nil && dir.Kind != files.Dir {
		err = state.Missing("%s is not a directory", name)
	}
	if err != nil {
		return state.Plan{}, err
	}
	entries, err := m.fs.List(dir)
	if err != nil {
		return state.Plan{}, err
	}
	byTime, ignored := map[time.Time][]string{}, []string{".", ".."}
	for _, entry := range entries {
		if at, dated := timeOf(entry); dated {
			byTime[at] = append(byTime[at], filepath.Base(entry.Path))
		} else {
			ignored = append(ignored, filepath.Base(entry.Path))
		}
	}
	times := slices.SortedFunc(maps.Keys(byTime), time.Time.Compare)
	kept, err := retained(a.Retain, times)
	var spared, doomed []string
	for _, at := range times {
		if kept[at] {
			spared = append(spared, byTime[at]...)
		} else {
			doomed = append(doomed, byTime[at]...)
		}
	}
	if err != nil || len(doomed) == 0 {
		return state.Settled("There is nothing to remove from %s", name), err
	}
	var steps []state.Step
	for _, entry := range doomed {
		steps = append(steps, state.Step{Effect: files.Remove{FS: m.fs, Path: filepath.Join(name, entry)}})
	}
	changes := value.DictOf("retained", descending(spared), "deleted", descending(doomed), "ignored", descending(ignored))
	return state.Steps(append(steps, step("remove", "Removed", fmt.Sprintf("%d entries from %s", len(doomed), name), nil, changes))...), nil
}
