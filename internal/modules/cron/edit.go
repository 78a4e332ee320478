package cron

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
)

// Outcome says what an edit did, in the word that the module's functions return.
type Outcome string

// The outcomes.
const (
	Added   Outcome = "new"
	Updated Outcome = "updated"
	Removed Outcome = "removed"
	Present Outcome = "present"
	Absent  Outcome = "absent"
)

// Changed reports whether the crontab has to be installed.
func (o Outcome) Changed() bool { return o != Present && o != Absent }

// Job is a job as it is wanted.
type Job struct {
	// When is minute, hour, day of the month, month and day of the week, or one
	// word such as @reboot. A field may be "random", or "LOW:HIGH" for a random number between those.
	When                []string
	Command, Identifier string
	Comment             *string // nil keeps the one that is there
	Disabled            bool
}

// SetJob adds or changes a job. A changed one moves to the end.
func (t *Tab) SetJob(want Job) (Outcome, error) {
	want.Command, want.Identifier = strings.TrimSpace(want.Command), strings.TrimSpace(want.Identifier)
	if err := machine.OneLine(want.Command, want.Identifier); err != nil {
		return "", err
	}
	var old job
	at := slices.IndexFunc(t.jobs, func(j job) bool { return j.is(want.Command, want.Identifier) })
	if at >= 0 {
		old = t.jobs[at]
	}
	when := schedule(want.When, old.when)
	lines := job{when, want.Command, want.Identifier, cmp.Or(want.Comment, old.comment), want.Disabled}.lines()
	last := len(lines) - 1
	next, ok := parseJob(lines[last], lines[:last]) // as the next run will read it
	switch {
	case !ok || !slices.Equal(next.when, when):
		return "", fmt.Errorf("'%s' is not a cron job: it needs five times without spaces in them, or a word such as @daily, and a command", lines[last])
	case at < 0:
		t.jobs = append(t.jobs, next)
		return Added, nil
	case slices.Equal(old.lines(), next.lines()):
		return Present, nil
	}
	t.jobs = append(slices.Delete(t.jobs, at, at+1), next)
	return Updated, nil
}

// schedule draws the random fields, unless they were drawn before.
func schedule(want, old []string) []string {
	if len(want) == 1 {
		return want
	}
	bounds := [5][2]int{{0, 59}, {0, 23}, {1, 28}, {1, 12}, {0, 6}}
	when := make([]string, len(want))
	for i, field := range want {
		when[i] = strings.ToLower(strings.TrimSpace(field))
		before := "*"
		if len(old) == len(want) {
			before = old[i]
		}
		var low, high int
		if when[i] == "random" {
			if low, high = bounds[i][0], bounds[i][1]; before != "*" {
				when[i] = before
				continue
			}
		} else if _, err := fmt.Sscanf(when[i], "%d:%d", &low, &high); err != nil || min(low, high) < 0 || max(low, high) > 59 {
			continue
		}
		low, high = min(low, high), max(low, high)
		n, err := strconv.Atoi(before)
		if err != nil || n < low || n > high {
			n = low + rand.IntN(high-low+1)
		}
		when[i] = strconv.Itoa(n)
	}
	return when
}

// RemoveJob removes the job meant, if it has as many times as when, and those of them that are not "".
func (t *Tab) RemoveJob(command, identifier string, when []string) Outcome {
	at := slices.IndexFunc(t.jobs, func(j job) bool {
		return j.is(strings.TrimSpace(command), strings.TrimSpace(identifier)) && slices.EqualFunc(j.when, when, func(have, want string) bool {
			return want == "" || strings.EqualFold(have, want) || want == "random" && have != "*"
		})
	})
	if at < 0 {
		return Absent
	}
	t.jobs = slices.Delete(t.jobs, at, at+1)
	return Removed
}

// SetVariable adds or changes a variable.
func (t *Tab) SetVariable(name, text string) (Outcome, error) {
	want := variable{name, cmp.Or(strings.TrimLeft(text, " \t"), `""`)}
	if err := cmp.Or(machine.Word("a variable's name", name), machine.OneLine(text)); err != nil {
		return "", err
	}
	if strings.Contains(name, "=") {
		return "", fmt.Errorf("a variable's name holds no '=': give what follows it in '%s' as value", name)
	}
	if slices.Contains(t.variables, want) {
		return Present, nil
	}
	outcome := Added
	if t.RemoveVariable(name) == Removed {
		outcome = Updated
	}
	t.variables = append(t.variables, want)
	return outcome, nil
}

// RemoveVariable removes a variable.
func (t *Tab) RemoveVariable(name string) Outcome {
	count := len(t.variables)
	if t.variables = slices.DeleteFunc(t.variables, func(v variable) bool { return v.name == name }); len(t.variables) == count {
		return Absent
	}
	return Removed
}
