package compliance

import (
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// A Status is how a check stands on a minion.
type Status string

// The statuses. Only Failed counts against a minion.
const (
	Passed        Status = "passed"
	Failed        Status = "failed"
	Fixed         Status = "fixed"  // it failed, and passes after its remedy
	Exempt        Status = "exempt" // it fails under an exemption
	NotApplicable Status = "not applicable"
)

// A Report is how minions stand against a profile.
type Report struct {
	Profile *Profile
	At      time.Time
	Minions map[string]*Standing
}

// A Standing is one minion's part of a Report.
type Standing struct {
	JID string // of its latest assessment
	// Results has one for each of the profile's checks, unless Error says why the minion was not assessed.
	Results []Result
	Error   string
}

// A Result is one check on one minion.
type Result struct {
	Status Status
	Detail string
	// Exemption is nil unless one covers a failure. It has expired if the Status is still Failed.
	Exemption *Exemption
}

// Compliant reports whether the minion was assessed, and fails no check.
func (s *Standing) Compliant() bool {
	return s.Error == "" && !slices.ContainsFunc(s.Results, func(r Result) bool { return r.Status == Failed })
}

// Compliant reports whether every minion is.
func (r *Report) Compliant() bool {
	for _, s := range r.Minions {
		if !s.Compliant() {
			return false
		}
	}
	return true
}

// Value returns the report as data. Checks that passed or do not apply are only counted, unless all is set.
func (r *Report) Value(all bool) *value.Dict {
	minions, compliant, unassessed := value.NewDict(len(r.Minions)), 0, 0
	for _, id := range slices.Sorted(maps.Keys(r.Minions)) {
		s := r.Minions[id]
		if minions.Set(id, r.standingValue(s, all)); s.Compliant() {
			compliant++
		} else if s.Error != "" {
			unassessed++
		}
	}
	return value.DictOf(
		"profile", r.Profile.Name, "title", r.Profile.Title, "time", r.At.UTC().Format(time.RFC3339), "compliant", r.Compliant(), "minions", minions,
		"summary", value.DictOf("compliant", compliant, "failing", len(r.Minions)-compliant-unassessed, "not assessed", unassessed))
}

func (r *Report) standingValue(s *Standing, all bool) *value.Dict {
	fields := value.DictOf("compliant", s.Compliant(), "jid", s.JID)
	if s.Error != "" {
		fields.Set("error", s.Error)
		return fields
	}
	checks, counts := value.NewDict(0), map[Status]int{}
	for i, result := range s.Results {
		if counts[result.Status]++; all || result.Status != Passed && result.Status != NotApplicable {
			checks.Set(r.Profile.Checks[i].Name, result.value(r.Profile.Checks[i]))
		}
	}
	sums := value.NewDict(0)
	for _, status := range []Status{Passed, Failed, Fixed, Exempt, NotApplicable} {
		sums.Set(string(status), counts[status])
	}
	fields.Update(value.DictOf("checks", checks, "counts", sums))
	return fields
}

func (r Result) value(c Check) *value.Dict {
	fields := value.DictOf("status", string(r.Status), "title", c.Title)
	if c.CIS != "" {
		fields.Update(value.DictOf("cis", c.CIS, "benchmark", c.Benchmark))
	}
	if r.Detail != "" {
		fields.Set("detail", r.Detail)
	}
	if r.Status == Failed && c.Manual != "" {
		fields.Set("manual", c.Manual)
	}
	if x := r.Exemption; x != nil {
		fields.Set("exemption", value.DictOf("reason", x.Reason, "expires", x.Expires, "expired", r.Status == Failed))
	}
	return fields
}
