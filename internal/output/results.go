package output

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

type fields = value.Dict

// stateResult is one state's entry in the result of a run.
type stateResult struct {
	*fields
	module, id, name, function string
	order                      int
	merged, mergedChanges      int // other names of its ID that it stands for, and how many of all changed
}

// stateResults returns the states in the order that they ran.
func stateResults(run *value.Dict) []stateResult {
	states := make([]stateResult, 0, run.Len())
	for key, entry := range run.All() {
		if d, ok := entry.(*value.Dict); ok && d.Has("result") {
			const separator = "_|-"
			s := stateResult{fields: d}
			s.order, _ = d.Get("__run_num__").(int)
			s.module, s.id, _ = strings.Cut(value.Str(key), separator)
			s.id, s.name, _ = strings.Cut(s.id, separator)
			if end := strings.LastIndex(s.name, separator); end >= 0 {
				s.name, s.function = s.name[:end], s.name[end+len(separator):]
			}
			states = append(states, s)
		}
	}
	slices.SortStableFunc(states, func(a, b stateResult) int { return cmp.Compare(a.order, b.order) })
	return states
}

func (s stateResult) succeeded() bool { return value.Truthy(s.Get("result")) }
func (s stateResult) pending() bool   { return s.Get("result") == nil }
func (s stateResult) failed() bool    { return !s.succeeded() && !s.pending() }

// duration is in milliseconds.
func (s stateResult) duration() float64 {
	if ms, ok := s.Get("duration").(float64); ok {
		return ms
	}
	ms, _ := strconv.ParseFloat(strings.TrimSuffix(value.Str(s.Get("duration")), " ms"), 64) // unknown counts as none
	return ms
}

func (s stateResult) warnings() string {
	return strings.Join(cells(s.Get("warnings")), "\n")
}

// compressIDs shows as one state the names of an ID that had the same result.
func compressIDs(states []stateResult) []stateResult {
	var groups [][]stateResult
	index := map[[4]string]int{}
	for _, s := range states {
		key := [4]string{s.module, s.id, s.Text("__sls__"), value.Str(s.Get("result"))}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], s)
	}
	compressed := make([]stateResult, len(groups))
	for i, group := range groups {
		compressed[i] = mergeResults(group)
	}
	return compressed
}

func mergeResults(group []stateResult) stateResult {
	all := group[0]
	if len(group) == 1 {
		return all
	}
	changes, total := &value.Dict{}, 0.0
	for _, s := range group {
		if total += s.duration(); value.Truthy(s.Get("changes")) {
			changes.Set(s.name, s.Get("changes"))
		}
	}
	all.fields, all.merged, all.mergedChanges = all.Clone(), len(group)-1, changes.Len()
	all.Set("duration", math.Round(total*1000)/1000)
	if changes.Len() > 0 {
		all.Set("changes", value.DictOf("compressed changes", changes))
	}
	all.name = fmt.Sprintf("state_compressed_%s_%s_%s", all.Text("__sls__"), all.id, value.Str(all.Get("result")))
	all.id = fmt.Sprintf("%s (%d)", all.id, len(group))
	return all
}

// tally counts a run for its summary.
type tally struct {
	succeeded, failed, pending, changed, warned int
	inTurn, longestParallel                     float64
}

func (t *tally) add(s stateResult, changed bool) {
	switch {
	case s.pending():
		t.pending += 1 + s.merged
	case s.failed():
		t.failed += 1 + s.merged
	default:
		t.succeeded += 1 + s.merged
	}
	if changed {
		t.changed += max(1, s.mergedChanges)
	}
	if s.Has("__parallel__") {
		t.longestParallel = max(t.longestParallel, s.duration())
	} else {
		t.inTurn += s.duration()
	}
}

func (p *printer) summary(host string, t tally) {
	total := t.succeeded + t.failed + t.pending
	room := len("Succeeded: ")
	if total > 0 {
		room += len(strconv.Itoa(max(t.succeeded, t.failed, t.pending)))
	}
	count := func(label string, n value.Value) string {
		return fmt.Sprintf("%s: %*s", label, room-len(label)-2, value.Str(n))
	}
	failure := cyan
	if t.failed > 0 {
		failure = red
	}
	p.line(0, cyan, "\nSummary for ", host, "\n", strings.Repeat("-", room))
	p.paint(green, count("Succeeded", t.succeeded+t.pending))
	p.changeCounts(t)
	p.line(0, failure, count("Failed", t.failed))
	if option(p.opts, "state_output_pct", false) && total > 0 {
		percent := func(n int) float64 { return math.Round(float64(n)/float64(total)*10000) / 100 }
		p.line(0, green, count("Success %", percent(total-t.failed)))
		p.line(0, failure, count("Failure %", percent(t.failed)))
	}
	if t.warned > 0 {
		p.line(0, lightRed, count("Warnings", t.warned))
	}
	p.line(0, cyan, strings.Repeat("-", room), fmt.Sprintf("\nTotal states run: %*d", room-7, total))
	if option(p.opts, "state_output_profile", true) {
		elapsed, unit := t.inTurn+t.longestParallel, "ms"
		if elapsed > 999 {
			elapsed, unit = elapsed/1000, "s"
		}
		p.line(0, cyan, fmt.Sprintf("Total run time: %*.3f %s", room-5, elapsed, unit))
	}
}

func (p *printer) changeCounts(t tally) {
	lead := " ("
	if t.pending > 0 {
		p.WriteString(lead)
		p.paint(lightYellow, "unchanged=", strconv.Itoa(t.pending))
		lead = ", "
	}
	if t.changed > 0 {
		p.WriteString(lead)
		p.paint(green, "changed=", strconv.Itoa(t.changed))
	}
	if t.pending+t.changed > 0 {
		p.WriteByte(')')
	}
	p.WriteByte('\n')
}
