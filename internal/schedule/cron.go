package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/brine-project/brine/internal/value"
)

// cronLine is the five fields of a crontab, and perhaps a sixth for seconds.
type cronLine struct {
	times cron.Schedule
	// hourly lines follow real time through a change of the clocks. Any other runs once for each time that it names.
	hourly bool
}

// UnmarshalValue implements bind.Unmarshaler.
func (c *cronLine) UnmarshalValue(v value.Value) (err error) {
	fields := strings.Fields(value.Str(v))
	if len(fields) >= 5 {
		c.hourly = fields[1] == "*"
		fields[4] = withoutSeven(fields[4])
		fields = append([]string{cmp.Or(strings.Join(fields[5:], " "), "0")}, fields[:5]...)
	}
	parser := cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	if strings.Contains(value.Str(v), "=") { // the parser would take it for a zone
		return errors.New("must be a line such as '*/15 8-17 * * mon-fri'")
	}
	if c.times, err = parser.Parse(strings.Join(fields, " ")); err != nil {
		return fmt.Errorf("must be a line such as '*/15 8-17 * * mon-fri' (%w)", err)
	}
	return nil
}

// withoutSeven rewrites the days of the week for the parser, which lacks Sunday's other number.
func withoutSeven(field string) string {
	items := strings.Split(field, ",")
	for i, item := range items {
		days, stepText, _ := strings.Cut(item, "/")
		firstText, toSeven := strings.CutSuffix(days, "-7")
		first, _ := strconv.Atoi(firstText)
		step, _ := strconv.Atoi(cmp.Or(stepText, "1")) // the parser refuses what is no number
		switch {
		case days == "7" || days == "7-7":
			items[i] = "0"
		case toSeven && step > 0 && (7-first)%step == 0:
			items[i] = strings.Replace(item, "-7", "-6", 1) + ",0"
		case toSeven:
			items[i] = strings.Replace(item, "-7", "-6", 1)
		}
	}
	return strings.Join(items, ",")
}

// ParseCron reads a crontab's line. next returns its first time past another, in that one's zone, or zero.
func ParseCron(line string) (next func(time.Time) time.Time, err error) {
	var c cronLine
	err = c.UnmarshalValue(line)
	return c.after, err
}

func (c cronLine) after(now time.Time) time.Time {
	if c.hourly {
		return c.times.Next(now)
	}
	for wall := c.times.Next(wallOf(now)); !wall.IsZero(); wall = c.times.Next(wall) {
		if at := instantOf(wall, now.Location()); at.After(now) {
			return at
		}
	}
	return time.Time{}
}
