package plan

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/brine-project/brine/internal/plan"
	"github.com/brine-project/brine/internal/value"
)

const staleNotice = "Nothing was done, because its plan has changed."

type colour string

const (
	plain  colour = ""
	bold   colour = "\x1b[1m"
	red    colour = "\x1b[31m"
	green  colour = "\x1b[32m"
	yellow colour = "\x1b[33m"
)

type printer struct {
	out      io.Writer
	coloured bool
	risks    plan.Risks
}

func newPrinter(out io.Writer, opts *value.Dict) *printer {
	file, isFile := out.(*os.File)
	wanted := isFile && term.IsTerminal(int(file.Fd())) && opts.Get("color") != false || value.Truthy(opts.Get("force_color"))
	return &printer{out: out, coloured: wanted && !value.Truthy(opts.Get("no_color"))}
}

// say prints each line of a text, indented. Control characters are shown as ?, so that no minion can redraw what is being approved.
func (p *printer) say(indent int, c colour, text string) {
	for line := range strings.Lines(text) {
		line = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\t' {
				return '?'
			}
			return r
		}, strings.TrimSuffix(line, "\n"))
		if p.coloured && c != plain {
			line = string(c) + line + "\x1b[0m"
		}
		fmt.Fprintf(p.out, "%*s%s\n", indent, "", line)
	}
}

func (p *printer) proposal(proposal *plan.Proposal) {
	changing, unpredicted := 0, false
	for _, g := range proposal.Groups {
		if len(g.Changes) == 0 {
			p.say(0, bold, fmt.Sprintf("Nothing to do on %s: %s\n\n", count(len(g.Minions), "minion"), strings.Join(g.Minions, ", ")))
			continue
		}
		changing += len(g.Minions)
		unpredicted = unpredicted || slices.ContainsFunc(g.Changes, func(c plan.Change) bool { return c.Unpredicted })
		p.group(g)
	}
	for _, id := range proposal.Plan.Unplanned {
		p.say(0, red, "Unplanned: "+id)
		p.say(4, plain, proposal.Unplanned[id])
		fmt.Fprintln(p.out)
	}
	if unpredicted {
		p.say(0, yellow, "What an unpredicted step does is not known, and the states after it may then do more or less than is shown.")
	}
	if p.risks.Summary != "" {
		p.say(0, plain, "Risk: "+p.risks.Summary)
	}
	p.say(0, bold, fmt.Sprintf("Plan: %d to change, %d with nothing to do, %d unplanned.", changing, len(proposal.Plan.Minions)-changing, len(proposal.Unplanned)))
}

func (p *printer) group(g plan.Group) {
	p.say(0, bold, fmt.Sprintf("%s on %s: %s", count(len(g.Changes), "change"), count(len(g.Minions), "minion"), strings.Join(g.Minions, ", ")))
	for _, c := range g.Changes {
		mark, tint, note := "~", yellow, ""
		if c.Fails() {
			mark, tint, note = "!", red, "  [would fail]"
		} else if c.Unpredicted {
			mark, note = "?", "  [unpredicted]"
		}
		if risk, known := p.risks.Of(g, c); known && percent(risk.Highest) != percent(risk.Mean) {
			note += fmt.Sprintf("  [risk %s; %s on %s]", percent(risk.Mean), percent(risk.Highest), risk.Minion)
		} else if known {
			note += "  [risk " + percent(risk.Mean) + "]"
		}
		p.say(2, tint, fmt.Sprintf("%s %s %s at %s%s", mark, c.Function, c.ID, c.At, note))
		p.details(6, c)
	}
	fmt.Fprintln(p.out)
}

func (p *printer) details(indent int, c plan.Change) {
	p.say(indent, plain, c.Comment)
	changes := c.Changes.Clone()
	for _, key := range []string{"cmd", "newfile"} {
		if text := changes.Text(key); text != "" && strings.Contains(c.Comment, text) {
			changes.Delete(key)
		}
	}
	p.changes(indent, changes)
}

func (p *printer) changes(indent int, changes *value.Dict) {
	for key, item := range changes.All() {
		inner, nested := item.(*value.Dict)
		diff, isDiff := strings.CutPrefix(value.Str(item), "--- \n+++ \n")
		switch {
		case nested && inner.Len() > 0:
			p.say(indent, plain, value.Str(key)+":")
			p.changes(indent+2, inner)
		case isDiff && key == "diff":
			p.diff(indent, diff)
		case isDiff:
			p.say(indent, plain, value.Str(key)+":")
			p.diff(indent+2, diff)
		default:
			p.say(indent, plain, value.Str(key)+": "+value.Str(item))
		}
	}
}

func (p *printer) diff(indent int, text string) {
	for line := range strings.Lines(text) {
		switch line[0] {
		case '+':
			p.say(indent, green, line)
		case '-':
			p.say(indent, red, line)
		default:
			p.say(indent, plain, line)
		}
	}
}

// notApplied prints a minion that ran no state. Those that were skipped are left to the tally.
func (p *printer) notApplied(o plan.Outcome) {
	if o.Status == plan.Skipped {
		return
	}
	p.say(0, red, o.Minion+":")
	if o.Status == plan.Silent {
		p.say(4, red, o.Reason())
		return
	}
	p.say(4, red, staleNotice)
	for _, d := range o.Differences {
		p.say(4, yellow, d.Subject)
		p.say(6, plain, d.Reason)
		if d.Now != nil {
			p.details(8, *d.Now)
		}
	}
}

func (p *printer) tally(planned *plan.Plan, byStatus map[plan.Status][]string) {
	p.say(0, bold, fmt.Sprintf("\nApplied on %d of %s.", len(byStatus[plan.Applied]), count(len(planned.Minions), "minion")))
	for _, row := range []struct {
		label string
		ids   []string
	}{
		{"Failed", byStatus[plan.Failed]}, {"Left alone, as their plans have changed", byStatus[plan.Stale]}, {"Did not return", byStatus[plan.Silent]},
		{"Skipped, as the batches stopped", byStatus[plan.Skipped]}, {"Unplanned, and so not asked", planned.Unplanned},
	} {
		if len(row.ids) > 0 {
			p.say(0, red, row.label+": "+strings.Join(slices.Sorted(slices.Values(row.ids)), ", "))
		}
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func percent(chance float64) string {
	if chance < 0.005 {
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*chance)
}
