// Package doctor finds out why a daemon does not work, and changes nothing. It has the
// checks of a minion, and those that a master shares; the rest of a master's are in doctor/master.
package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// A Verdict is how a check ended.
type Verdict string

// The verdicts. Only Failed makes an Exam fail.
const (
	Passed  Verdict = "ok"
	Skipped Verdict = "skip"
	Warned  Verdict = "warn"
	Failed  Verdict = "FAIL"
)

// A Finding is the result of one check.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Subject string  `json:"subject"`
	Detail  string  `json:"detail"`
	Cure    string  `json:"cure,omitempty"`
}

// An Exam gathers the findings about one daemon.
type Exam struct {
	Opts     *value.Dict
	Now      func() time.Time
	Findings []Finding
}

// Note adds a finding. cure is "" only for one that needs none.
func (e *Exam) Note(verdict Verdict, subject, cure, format string, args ...any) {
	e.Findings = append(e.Findings, Finding{verdict, subject, fmt.Sprintf(format, args...), cure})
}

// Pass notes that all is well.
func (e *Exam) Pass(subject, format string, args ...any) {
	e.Note(Passed, subject, "", format, args...)
}

// Skip notes why something cannot be checked.
func (e *Exam) Skip(subject, format string, args ...any) {
	e.Note(Skipped, subject, "", format, args...)
}

// PassUnlessNoted is Pass for a subject that has no finding yet.
func (e *Exam) PassUnlessNoted(subject, format string, args ...any) {
	if !slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Subject == subject }) {
		e.Pass(subject, format, args...)
	}
}

// Count returns how many findings have a verdict.
func (e *Exam) Count(verdict Verdict) (n int) {
	for _, f := range e.Findings {
		if f.Verdict == verdict {
			n++
		}
	}
	return n
}

// Print writes the findings for a person to read.
func (e *Exam) Print(w io.Writer) {
	const indent = "\n                     "
	for _, f := range e.Findings {
		text := f.Detail
		if f.Cure != "" {
			text += "\ncure: " + f.Cure
		}
		fmt.Fprintf(w, "%-5s %-14s %s\n", f.Verdict, f.Subject, strings.ReplaceAll(strings.TrimSpace(text), "\n", indent))
	}
	fmt.Fprintf(w, "\nFailures: %d. Warnings: %d.\n", e.Count(Failed), e.Count(Warned))
}
