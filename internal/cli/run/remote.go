package run

import (
	"context"
	"errors"
	"io"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/jobs"
)

// runInMaster has the daemon run the function, as far as the user who logs in may.
func (c *command) runInMaster(ctx context.Context, stdin io.Reader) (int, error) {
	if c.has("jid") {
		return 0, errors.New("with --auth the master chooses the job's id: leave out --jid")
	}
	master, err := login.Client(ctx, c.Opts, stdin, c.stderr)
	if err != nil {
		return 0, err
	}
	given := c.arguments()
	call := client.Call{Function: c.set.Arg(0), Args: given.Positional, Kwargs: given.Keywords}
	if c.has("async") {
		order, err := master.StartRunner(ctx, call)
		if err == nil {
			c.sayDetached(order.ID)
		}
		return 0, err
	}
	ended, err := master.Runner(ctx, call)
	if err != nil {
		return 0, err
	}
	result := jobs.Result{Value: ended.Value}
	if !ended.Success {
		if text, ok := ended.Value.(string); ok {
			return 0, errors.New(text)
		}
		result.Retcode = 1
	}
	return statusOf(result), c.show(result)
}
