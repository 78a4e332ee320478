package nr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (p *pass) report() *value.Dict {
	if table, _ := p.summaryTable(); table.Wanted() { // readWorkflow has checked it
		return value.DictOf("details", p.details, "summary", p.tabulated(table))
	}
	summary := value.NewDict(len(p.hosts))
	for _, host := range p.hosts {
		marks := value.NewList()
		for _, m := range p.marks[host] {
			marks.Append(value.DictOf(m.name, m.verdict))
		}
		summary.Set(host, marks)
	}
	return value.DictOf("details", p.details, "summary", summary)
}

// unchanged keeps what the steps have read in the comment, as it is no change.
func (p *pass) unchanged() string { return "No host has changed\n" + shown(p.report()) }

func (o options) summaryTable() (table nornir.Table, err error) {
	style := o.SumTable
	if format, named := style.(string); named {
		style = value.DictOf("tablefmt", format)
	}
	err = device.ReadOptions("sumtable", value.DictOf("table", style), &table)
	return table, err
}

// tabulated heads the columns with numbers, as the steps' names are too wide.
func (p *pass) tabulated(table nornir.Table) string {
	legend, numbers := "Headers:\n", map[string]string{}
	var rows []*value.Dict
	for _, host := range p.hosts {
		row := value.DictOf("host", host)
		for _, m := range p.marks[host] {
			if numbers[m.name] == "" {
				numbers[m.name] = strconv.Itoa(len(numbers) + 1)
				legend += "(" + numbers[m.name] + ") " + m.name + "\n"
			}
			row.Set(numbers[m.name], m.verdict)
		}
		rows = append(rows, row)
	}
	return legend + "\n" + table.Of(rows)
}

func (p *pass) failures(verb string) (lines []string) {
	for _, host := range p.hosts {
		for _, m := range p.marks[host] {
			if m.err != nil && !m.condition {
				lines = append(lines, fmt.Sprintf("%s '%s' on %s: %v", verb, m.name, host, m.err))
			}
		}
	}
	return lines
}

// failure goes by the workflow's own conditions, if it has any.
func (p *pass) failure() error {
	lines := p.failures("Failed")
	if named := slices.Concat(p.AnyHostAnyStep, p.AnyHostAllStep, p.AllHostAnyStep, p.AllHostAllStep); len(named) > 0 {
		if err := p.unknown(named); err != nil {
			return err
		}
		met := p.conditionMet()
		if met == "" {
			return nil
		}
		lines = append([]string{"The condition " + met + " is met"}, lines...)
	}
	if len(lines) == 0 {
		return nil
	}
	return state.Verdict(strings.Join(lines, "\n"))
}

func (p *pass) conditionMet() string {
	reached := slices.DeleteFunc(slices.Clone(p.hosts), func(host string) bool {
		return !slices.ContainsFunc(p.marks[host], func(m mark) bool { return m.verdict != skipped })
	})
	failedAny := func(host string) bool { return slices.ContainsFunc(p.AnyHostAnyStep, p.outcomeIs(host, false)) }
	failedAll := func(host string) bool { return all(p.AnyHostAllStep, p.outcomeIs(host, false)) }
	failedByAll := func(name string) bool {
		return len(reached) > 0 && all(reached, func(host string) bool { return p.outcomeIs(host, false)(name) })
	}
	switch {
	case slices.ContainsFunc(reached, failedAny):
		return "fail_if_any_host_fail_any_step"
	case len(p.AnyHostAllStep) > 0 && slices.ContainsFunc(reached, failedAll):
		return "fail_if_any_host_fail_all_step"
	case slices.ContainsFunc(p.AllHostAnyStep, failedByAll):
		return "fail_if_all_host_fail_any_step"
	case len(p.AllHostAllStep) > 0 && all(p.AllHostAllStep, failedByAll):
		return "fail_if_all_host_fail_all_step"
	}
	return ""
}
