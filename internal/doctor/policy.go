package doctor

import (
	"context"

	"github.com/brine-project/brine/internal/policy"
)

// Policy has the rules compiled, if there are any.
func (e *Exam) Policy(ctx context.Context) {
	rules, err := policy.Open(e.Opts)
	if !e.Accept(err) || rules == nil {
		return
	}
	defer rules.Close()
	for _, subject := range []string{policy.Jobs, policy.States} {
		covered, err := rules.Covers(ctx, subject)
		if err != nil {
			e.Note(Failed, "policy", "correct that, which needs no restart; until then every job and state run is refused", "%v", err)
			return
		}
		if covered {
			e.Pass("policy", "the rules for each %s compile", subject)
		}
	}
}
