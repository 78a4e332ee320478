package runner

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

type retryArgs struct {
	Attempts int           `arg:"attempts" default:"2"`
	Until    bool          `arg:"until" default:"true"`
	Interval time.Duration `arg:"interval" default:"30"`
	Splay    time.Duration `arg:"splay"`
	Extra    *value.Dict   `arg:",extra"`
}

// retry makes as many attempts as the state's `retry` allows, and counts them.
func (c *call) retry(ctx context.Context, react bool) (*Result, int) {
	setting, given := c.args.Lookup("retry")
	if !given || setting == false || c.mode != applying {
		return c.attempt(ctx, react), 1
	}
	var policy retryArgs
	keywords, _ := setting.(*value.Dict)
	if err := bind.SignatureOf[retryArgs]().Bind("retry", bind.Args{Keywords: keywords}, &policy); err != nil {
		return newResult(Failed, diag.At(diag.Argument, c.args.Pos("retry"), err).Error()), 1
	}
	started, history := time.Now(), ""
	for attempts := 1; ; attempts++ {
		result := c.attempt(ctx, react)
		if result.Status.Value() == policy.Until || attempts >= policy.Attempts || !pause(ctx, policy) {
			result.Comment, result.Started, result.Duration = history+result.Comment, started, time.Since(started)
			return result, attempts
		}
		history += fmt.Sprintf("Attempt %d gave %s: %s\n", attempts, value.Str(result.Status.Value()), result.Comment)
		c.run.Host.Forget()
	}
}

func pause(ctx context.Context, policy retryArgs) (completed bool) {
	select {
	case <-time.After(policy.Interval + rand.N(max(policy.Splay, 1))):
		return true
	case <-ctx.Done():
		return false
	}
}
