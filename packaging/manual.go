package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A manual has each program's pages, in roff, by name.
type manual map[string]map[string]string

// readManual makes the pages from what the commands print for --help.
func (r *release) readManual() (manual, error) {
	m := manual{}
	for program, commands := range map[string]map[string]string{
		"brine-minion": {"minion": "be a minion", "call": "run a function on this host", "pip": "install libraries for a tree's own Python"},
		"brine-cloud":  {"": "make and destroy machines that come up as minions"},
		"brine":        {"": "the master, and the operator's commands"},
	} {
		if !slices.Contains(r.programs, program) {
			continue
		}
		m[program] = map[string]string{}
		if program == "brine" {
			listed, err := r.commandsOfBrine()
			if err != nil {
				return nil, err
			}
			maps.Copy(commands, listed)
		}
		for command, summary := range commands {
			name, words := program, []string{r.program(host(), program), "--help"}
			if command != "" {
				name, words = "brine-"+command, slices.Insert(words, 1, command)
			}
			help, err := output("", words...)
			if err != nil {
				return nil, err
			}
			m[program][name] = r.page(name, summary, help)
		}
	}
	return m, nil
}

// commandsOfBrine returns the summaries of those that have help, and whose pages do not come with brine-minion.
func (r *release) commandsOfBrine() (map[string]string, error) {
	help, err := output("", r.program(host(), "brine"), "help")
	commands := map[string]string{}
	for _, m := range regexp.MustCompile(`(?m)^  ([a-z]+) +(.+)$`).FindAllStringSubmatch(help, -1) {
		if !slices.Contains([]string{"minion", "call", "pip", "version"}, m[1]) {
			commands[m[1]] = m[2]
		}
	}
	return commands, err
}

func (r *release) page(name, summary, help string) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 %s \"Brine %s\"\n.SH NAME\n%s \\- %s\n", strings.ToUpper(name), r.time.Format("2006-01-02"), r.version, name, roff(summary))
	synopsis, rest, _ := strings.Cut(strings.TrimPrefix(help, "Usage: "), "\n\n")
	fmt.Fprintf(&page, ".SH SYNOPSIS\n.nf\n%s\n.fi\n", roff(synopsis))
	heading, item := regexp.MustCompile(`^[A-Z][a-z]+:$`), regexp.MustCompile(`^ {2}(?: {4})?(\S.*?) {2,}(\S.*)$`)
	if first, _, _ := strings.Cut(rest, "\n"); !heading.MatchString(first) {
		page.WriteString(".SH DESCRIPTION\n")
	}
	for line := range strings.SplitSeq(strings.TrimSpace(rest), "\n") {
		switch m := item.FindStringSubmatch(line); {
		case heading.MatchString(line):
			fmt.Fprintf(&page, ".SH %s\n", strings.ToUpper(strings.TrimSuffix(line, ":")))
		case m != nil:
			fmt.Fprintf(&page, ".TP\n\\fB%s\\fR\n%s\n", roff(m[1]), roff(m[2]))
		case line == "":
			page.WriteString(".PP\n")
		default:
			page.WriteString(roff(strings.TrimSpace(line)) + "\n")
		}
	}
	return page.String()
}

// roff keeps text from being read as requests or escapes, and its dashes and quotes as a shell needs them.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n", "\n\\&").Replace(text)
}
