package compliance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/value"
)

// An Audit holds minions to a profile. It sends them state.high, so Salt's minions serve too.
type Audit struct {
	Profile *Profile
	// Gather is dispatch.Master.Gather.
	Gather func(context.Context, dispatch.Request) ([]client.Return, error)
	Manner dispatch.Manner
	// Saltenv is where the states' sources are.
	Saltenv string
	// Now decides which exemptions have expired.
	Now time.Time
}

// Assess makes every check on the minions, and changes nothing.
func (a Audit) Assess(ctx context.Context, aim dispatch.Aim) (*Report, error) {
	returns, err := a.send(ctx, aim, a.Profile.Checks, true)
	if err != nil {
		return nil, err
	}
	if len(returns) == 0 {
		return nil, errors.New("No minions matched the target") //nolint:staticcheck // scripts search for these words
	}
	report := &Report{Profile: a.Profile, At: a.Now, Minions: map[string]*Standing{}}
	for _, ret := range returns {
		report.Minions[ret.Minion] = a.standingOf(ret)
	}
	return report, nil
}

func (a Audit) send(ctx context.Context, aim dispatch.Aim, checks []Check, dry bool) ([]client.Return, error) {
	keywords := value.DictOf("queue", true, "saltenv", a.Saltenv)
	if dry { // and never False, which would overrule a minion that is configured for dry runs
		keywords.Set("test", true)
	}
	return a.Gather(ctx, dispatch.Request{
		Aim: aim, Function: "state.high", Args: bind.Args{Positional: []value.Value{highData(checks)}, Keywords: keywords}, Manner: a.Manner,
	})
}

func (a Audit) standingOf(ret client.Return) *Standing {
	results, reason := resultsOf(ret.Value)
	if reason = cmp.Or(ret.Reason(), reason); reason != "" {
		return &Standing{JID: ret.JID, Error: reason}
	}
	s := &Standing{JID: ret.JID, Results: make([]Result, len(a.Profile.Checks))}
	for i, c := range a.Profile.Checks {
		r := &s.Results[i]
		if r.Status, r.Detail = results.judge(c); r.Status == Failed {
			if r.Exemption = a.Profile.exemptionOf(ret.Minion, c); r.Exemption != nil && r.Exemption.holds(a.Now) {
				r.Status = Exempt
			}
		}
	}
	return s
}

// Remediate assesses the minions, applies the states of the checks that they fail, and assesses those again.
// It leaves out the checks that are manual, and those that a minion is exempt from.
func (a Audit) Remediate(ctx context.Context, aim dispatch.Aim) (*Report, error) {
	report, err := a.Assess(ctx, aim)
	if err != nil {
		return nil, err
	}
	applied := map[string]client.Return{}
	for _, group := range a.remedies(report) {
		returns, err := a.send(ctx, listed(group.minions), group.checks, false)
		if err != nil {
			return nil, fmt.Errorf("remedies may have been applied in part, so assess again: %w", err)
		}
		for _, ret := range returns {
			applied[ret.Minion] = ret
		}
	}
	if len(applied) == 0 {
		return report, nil
	}
	after, err := a.Assess(ctx, listed(slices.Sorted(maps.Keys(applied))))
	if err != nil {
		return nil, fmt.Errorf("the remedies were applied, and cannot be assessed: %w", err)
	}
	for id, s := range after.Minions {
		a.compare(report.Minions[id], s, applied[id])
		report.Minions[id] = s
	}
	return report, nil
}

func listed(ids []string) dispatch.Aim { return dispatch.Aim{Target: value.Strings(ids), Kind: "list"} }

// A remedy is one job.
type remedy struct {
	minions []string
	checks  []Check
}

// remedies groups the minions that have something to remedy by their exemptions, so that a fleet takes few jobs.
// A group is sent each check that any of them fails; where it passes, its states have nothing to do.
func (a Audit) remedies(report *Report) (all []remedy) {
	groups := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(report.Minions)) {
		var exempt []int
		due := false
		for i, r := range report.Minions[id].Results {
			if x := a.Profile.exemptionOf(id, a.Profile.Checks[i]); x != nil && x.holds(a.Now) {
				exempt = append(exempt, i)
			}
			due = due || r.Status == Failed && a.Profile.Checks[i].Manual == ""
		}
		if due {
			groups[fmt.Sprint(exempt)] = append(groups[fmt.Sprint(exempt)], id)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		group := remedy{minions: groups[key]}
		for i, c := range a.Profile.Checks {
			if c.Manual == "" && slices.ContainsFunc(group.minions, func(id string) bool { return report.Minions[id].Results[i].Status == Failed }) {
				group.checks = append(group.checks, c)
			}
		}
		all = append(all, group)
	}
	return all
}

// compare marks what the remedies have fixed, and gives what they have not the reason.
func (a Audit) compare(before, after *Standing, applied client.Return) {
	results, reason := resultsOf(applied.Value)
	reason = cmp.Or(applied.Reason(), reason)
	for i := range after.Results {
		c, was, is := a.Profile.Checks[i], before.Results[i], &after.Results[i]
		switch why := cmp.Or(reason, results.failure(c)); {
		case was.Status == Failed && is.Status == Passed:
			is.Status, is.Detail = Fixed, was.Detail
		case is.Status == Failed && c.Manual == "" && why != "":
			is.Detail = "the remedy failed: " + why
		}
	}
}
