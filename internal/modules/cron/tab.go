package cron

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
)

// These are the marks in the crontabs that Salt has written, which must still be understood.
const (
	marker         = "# Lines below here are managed by Salt, do not edit"
	identifierMark = "SALT_CRON_IDENTIFIER:"
	disabledMark   = "#DISABLED#"
)

// Tab is a user's crontab. Only what lies below the marker is managed.
type Tab struct {
	above     []string
	variables []variable
	jobs      []job
	others    []string // below the marker, and neither variable nor job
}

type variable struct{ name, text string }

type job struct {
	when                []string // five fields, or one such as @reboot
	command, identifier string
	comment             *string
	disabled            bool
}

func (j job) special() bool { return len(j.when) == 1 }

// is reports whether j is the job meant. One without an identifier is known by its command.
func (j job) is(command, identifier string) bool {
	if j.identifier == "" {
		return j.command == command
	}
	return j.identifier == identifier
}

func parse(text string) *Tab {
	lines := machine.Lines(text)
	at := slices.Index(lines, marker)
	if at < 0 {
		return &Tab{above: lines}
	}
	t := &Tab{above: lines[:at]}
	var comments []string
	for _, line := range lines[at+1:] {
		name, text, isVariable := strings.Cut(line, "=")
		if j, ok := parseJob(line, comments); ok {
			t.jobs, comments = append(t.jobs, j), nil
			continue
		}
		switch {
		case line == marker || strings.TrimSpace(line) == "":
		case line[0] == '#':
			comments = append(comments, line)
		case isVariable:
			t.variables = append(t.variables, variable{strings.TrimSpace(name), strings.TrimLeft(text, " \t")})
		default:
			t.others = append(t.others, line)
		}
	}
	t.others = append(t.others, comments...)
	return t
}

// parseJob reads a job's line, and the comments above it.
func parseJob(line string, comments []string) (j job, ok bool) {
	j.command, j.disabled = strings.CutPrefix(line, disabledMark)
	j.command = strings.TrimSpace(j.command)
	fields, count := strings.Fields(j.command), 5
	if strings.HasPrefix(j.command, "@") {
		count = 1
	}
	if len(fields) <= count || !strings.ContainsAny(j.command[:1], "0123456789*@~-") {
		return j, false
	}
	j.when = fields[:count]
	for _, field := range j.when {
		j.command = strings.TrimSpace(j.command[len(field):])
	}
	var texts []string
	for _, comment := range comments {
		text, identifier, _ := strings.Cut(strings.TrimLeft(comment, "# "), identifierMark)
		texts, j.identifier = append(texts, strings.TrimRight(text, " ")), cmp.Or(identifier, j.identifier)
	}
	if texts != nil {
		j.comment = new(strings.Join(texts, "\n"))
	}
	return j, true
}

func (j job) lines() (lines []string) {
	if j.comment != nil || j.identifier != "" {
		heading := "#"
		if j.comment != nil && *j.comment != "" {
			heading += " " + strings.ReplaceAll(*j.comment, "\n", "\n# ")
		}
		if j.identifier != "" {
			heading += " " + identifierMark + j.identifier
		}
		lines = strings.Split(heading, "\n")
	}
	line := strings.Join(j.when, " ") + " " + j.command
	if j.disabled {
		line = disabledMark + line
	}
	return append(lines, line)
}

// String gives the crontab's text: variables, then timed jobs, then special ones.
func (t *Tab) String() string {
	lines := append(slices.Clone(t.above), marker)
	for _, v := range t.variables {
		lines = append(lines, v.name+"="+v.text)
	}
	for _, special := range []bool{false, true} {
		for _, j := range t.jobs {
			if j.special() == special {
				lines = append(lines, j.lines()...)
			}
		}
	}
	return machine.Text(append(lines, t.others...))
}
