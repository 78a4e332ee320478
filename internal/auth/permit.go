package auth

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// A Job is what a caller wants minions to do.
type Job struct {
	Calls []jobs.Call
	// Minions are those that the job's target is expected to match.
	Minions []string
	// Data returns what the master has of a minion, or false if it has nothing.
	Data func(id string) (target.Minion, bool)
	// OverSSH says that the Minions are hosts of a roster, where even a look at a job means a login and an upload.
	OverSSH bool
}

// Reach is how far a permitted job may go.
type Reach int

// The reaches.
const (
	Anywhere Reach = iota
	// OnlyExpected means that permission rests on the job's Minions, so no other may get it.
	OnlyExpected
)

// MayPublish decides about a job. Each of its functions must be allowed.
func (p *Policy) MayPublish(c Caller, job Job) (Reach, error) {
	if err := p.blacklist.check(c, job.Calls); err != nil || c.Unlimited {
		return Anywhere, err
	}
	rules, _ := c.Rules.read() // Faults has reported those of the configuration
	reach := Anywhere
	for _, call := range job.Calls {
		if call.Function == jobs.FindJob && len(rules) > 0 && c.Via != ByMinionKey && !job.OverSSH { // how clients wait for their jobs
			continue
		}
		given := Arguments(call)
		var targets []string
		for _, r := range rules {
			if r.scope == "" && r.allows(call.Function, given) {
				targets = append(targets, r.target)
			}
		}
		switch {
		case len(targets) == 0:
			return reach, Forbidden("%s may not run %s, or not with these arguments", c.Name, call.Function)
		case slices.Contains(targets, ""), slices.Contains(targets, "*"):
		case p.covers(targets, job):
			reach = OnlyExpected
		default:
			return reach, Forbidden("%s may run %s only on %s", c.Name, call.Function, strings.Join(targets, " or on "))
		}
	}
	return reach, nil
}

// Arguments returns a call's arguments as a minion will read them.
func Arguments(call jobs.Call) bind.Args {
	return jobs.Unpack(call.Args, func(word string) *value.Dict {
		if _, _, isKeyword := args.Keyword(word); !isKeyword {
			return nil
		}
		return args.Parse([]string{word}, nil).Keywords
	})
}

// covers reports whether one of the targets has all of a job's minions or, with
// expanded matching, whether each minion is in one of them.
func (p *Policy) covers(targets []string, job Job) bool {
	if len(job.Minions) == 0 {
		return !p.OrderMasters // which would send it to syndics, for minions that are unknown here
	}
	outside := job.Minions
	for _, expression := range targets {
		matcher, err := p.compile(expression)
		if err != nil {
			continue
		}
		left := slices.DeleteFunc(slices.Clone(outside), func(id string) bool { return job.isIn(matcher, id) })
		if len(left) == 0 {
			return true
		}
		if p.Expanded {
			outside = left
		}
	}
	return false
}

// isIn takes a minion of which too little is known to be outside.
func (job Job) isIn(matcher *target.Matcher, id string) bool {
	minion, known := target.Minion{ID: id}, true
	if matcher.ReadsGrains || matcher.ReadsPillar {
		minion, known = job.Data(id)
	}
	return known && matcher.Matches(minion)
}

func (p *Policy) compile(expression string) (*target.Matcher, error) {
	return p.Of(value.DictOf("tgt", expression, "tgt_type", "compound"))
}

// MayCall decides about a function of the master. kind is "runner" or "wheel".
func (p *Policy) MayCall(c Caller, kind, function string, given bind.Args) error {
	if c.Unlimited {
		return nil
	}
	module, name, _ := strings.Cut(function, ".")
	rules, _ := c.Rules.read()
	for _, r := range rules {
		switch r.scope {
		case "":
		case kind, kind + "s":
			if r.allows(function, given) {
				return nil
			}
		case module:
			if r.allows(name, given) {
				return nil
			}
		}
	}
	return Forbidden("%s may not call the %s function %s, or not with these arguments", c.Name, kind, function)
}
