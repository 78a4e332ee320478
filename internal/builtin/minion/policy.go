package minion

import (
	"context"

	"github.com/brine-project/brine/internal/policy"
)

// judge returns why a state run may not begin: by this host's own rules, or by the master's if a pillar has said that it has some.
func (w *wiring) judge(ctx context.Context, h policy.Hearing) error {
	rules, err := policy.Open(w.Opts)
	if rules != nil {
		defer rules.Close()
		err = h.Before(ctx, rules)
	}
	if err == nil && w.masterJudges.Load() && w.Request != nil {
		err = h.BeforeMaster(ctx, w.Request)
	}
	return err
}
