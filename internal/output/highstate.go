package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// detailMargin is where the values of a state's block begin.
const detailMargin = "              "

func (p *printer) highstate(data value.Value) {
	hosts, ok := unwrapRuns(data).(*value.Dict)
	if !ok {
		p.nested(data, 0, "")
	}
	orchestrated := slices.ContainsFunc(hosts.Names(), func(name string) bool { return strings.HasSuffix(name, "_master") })
	for host, run := range hosts.All() {
		if host != "retcode" || !orchestrated {
			p.host(value.Str(host), run)
		}
	}
}

// unwrapRuns finds the hosts' results inside what a runner or the job cache returns.
func unwrapRuns(data value.Value) value.Value {
	for _, key := range []string{"return", "data"} {
		// A minion may have one of these names too; then what it holds are states.
		if d, ok := data.(*value.Dict); ok && d.Has(key) && len(stateResults(d.Dict(key))) == 0 {
			data = d.Get(key)
		}
	}
	if sole, ok := value.Sole(data); ok {
		if job, _ := sole.Value.(*value.Dict); job.Has("jid") && job.Has("fun") && job.Dict("return").Has("data") {
			return job.Dict("return").Get("data")
		}
	}
	return data
}

// host shows one host's run, and reports whether anything changed.
func (p *printer) host(name string, run value.Value) (changed bool) {
	switch run := run.(type) {
	case *value.Dict:
		return p.run(name, run)
	case *value.List:
		p.line(0, lightRed, name, ":")
		p.line(4, lightRed, "Data failed to compile:")
		for _, fault := range run.Items {
			p.line(0, lightRed, rule, "\n    ", strings.ReplaceAll(value.Str(fault), "\n", "\n    "))
		}
		return false
	case nil:
		p.line(0, green, name, ":")
		return false
	}
	p.line(0, cyan, name, ":")
	for _, line := range splitLines(value.Str(run)) {
		p.line(0, green, "    ", line)
	}
	return true
}

func (p *printer) run(host string, run *value.Dict) (changed bool) {
	states := stateResults(run)
	if len(states) == 0 && run.Len() > 0 { // not a state run after all
		p.nested(value.DictOf(host, run), 0, "")
		return false
	}
	if option(p.opts, "state_compress_ids", false) {
		states = compressIDs(states)
	}
	const usualBlock = 320
	p.Grow(len(states) * usualBlock)
	p.line(0, runColour(states), host, ":")
	mode := strings.ToLower(p.opts.Text("state_output"))
	showClean := option(p.opts, "state_verbose", true) && !option(p.opts, "state_output_diff", false)
	var counts tally
	for _, s := range states {
		details, changed := p.changes(s)
		counts.add(s, changed)
		if strings.HasSuffix(mode, "_id") {
			s.name = s.id
		}
		switch clean := s.succeeded() && !changed; {
		case clean && !showClean:
		case p.isTerse(mode, s, clean):
			p.terse(s, stateColour(s, changed))
		case !p.isFiltered(mode, "exclude", s):
			p.block(s, stateColour(s, changed), details)
			if s.Has("warnings") {
				counts.warned++
			}
		}
	}
	p.summary(host, counts)
	return counts.changed > 0
}

func runColour(states []stateResult) colour {
	for _, s := range slices.Backward(states) {
		if !s.succeeded() {
			return stateColour(s, false)
		}
	}
	return green
}

func stateColour(s stateResult, changed bool) colour {
	switch {
	case s.failed():
		return red
	case s.pending():
		return lightYellow
	case changed:
		return cyan
	}
	return green
}

func (p *printer) isTerse(mode string, s stateResult, clean bool) bool {
	return strings.HasPrefix(mode, "terse") || strings.HasPrefix(mode, "mixed") && !s.failed() ||
		strings.HasPrefix(mode, "changes") && clean || p.isFiltered(mode, "terse", s)
}

// isFiltered reports whether the mode `filter` lists the state's result under
// state_output_terse or state_output_exclude.
func (p *printer) isFiltered(mode, list string, s stateResult) bool {
	if !strings.HasPrefix(mode, "filter") {
		return false
	}
	results := strings.Join(cells(p.opts.Get("state_output_"+list)), ",")
	return slices.Contains(strings.Split(results, ","), value.Str(s.Get("result")))
}

// changes returns the text that follows "Changes:", already coloured.
func (p *printer) changes(s stateResult) (text string, changed bool) {
	changes := s.Get("changes")
	if !value.Truthy(changes) {
		return "", false
	}
	d, _ := changes.(*value.Dict)
	switch name := s.Text("name"); {
	case name == "state.orch" || name == "state.orchestrate" || name == "state.sls":
		text, changed = p.aside(func(inner *printer) { inner.highstate(changes) }), true
	case d.Text("out") == "highstate" && d.Dict("ret") != nil:
		text = p.aside(func(inner *printer) {
			for host, run := range d.Dict("ret").All() {
				changed = inner.host(value.Str(host), run) || changed
			}
		})
	default:
		return "\n" + p.aside(func(inner *printer) { inner.nested(changes, len(detailMargin), "") }), true
	}
	return strings.ReplaceAll("\n"+text, "\n", "\n"+detailMargin), changed
}

func (p *printer) block(s stateResult, c colour, changes string) {
	p.line(0, c, rule)
	p.line(4, c, "      ID: ", s.id)
	p.line(4, c, "Function: ", s.module, ".", s.function)
	if s.name != s.id {
		p.line(4, c, "    Name: ", s.name)
	}
	p.line(4, c, "  Result: ", value.Str(s.Get("result")))
	p.line(4, c, " Comment: ", comment(s))
	if p.showsTimes(s) {
		p.line(4, c, " Started: ", value.Str(s.Get("start_time")))
		p.line(4, c, "Duration: ", value.Str(s.Get("duration")), " ms")
	}
	p.WriteString(p.colours[c] + "     Changes:   " + changes + p.colours[reset] + "\n")
	if s.Has("warnings") {
		lines := wrap(s.warnings(), lineWidth-len(detailMargin))
		p.line(3, lightRed, " Warnings: ", strings.Join(lines, "\n"+detailMargin))
	}
}

func (p *printer) showsTimes(s stateResult) bool {
	return s.Has("start_time") && option(p.opts, "state_output_profile", true)
}

func comment(s stateResult) string {
	text := strings.ReplaceAll(strings.TrimSpace(value.Str(s.Get("comment"))), "\n", "\n"+detailMargin)
	if data := s.Dict("data"); data != nil {
		for key, v := range data.All() {
			text += "\n\t\t" + value.Str(key) + ": " + value.Str(v)
		}
	} else if s.Has("data") {
		text += " " + strings.Join(cells(s.Get("data")), " ")
	}
	return text
}

func (p *printer) terse(s stateResult, c colour) {
	verdict := "Clean"
	switch {
	case s.failed():
		verdict = "Failed"
	case s.pending():
		verdict = "Differs"
	case value.Truthy(s.Get("changes")):
		verdict = "Changed"
	}
	if s.Has("warnings") {
		p.line(0, lightRed, "Warnings:\n", s.warnings())
	}
	started, duration, times := value.Str(s.Get("start_time")), value.Str(s.Get("duration")), ""
	if option(p.opts, "state_tabular", false) {
		if p.showsTimes(s) {
			times = fmt.Sprintf("%s [%7s ms] ", started, duration)
		}
		p.line(0, c, times, fmt.Sprintf("%10s.%-10s %-7s   Name: %s", s.module, s.function, verdict, s.name))
		return
	}
	if p.showsTimes(s) {
		times = " - Started: " + started + " - Duration: " + duration + " ms"
	}
	p.line(1, c, " Name: ", s.name, " - Function: ", s.module, ".", s.function, " - Result: ", verdict, times)
}
