package call

import (
	"context"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/minion"
)

// runWithMaster takes files and pillar from the master, and then tells it the
// result. The function has run by then, so a failure to tell it is only logged.
func (c *command) runWithMaster(ctx context.Context, local builtin.Environment) (int, error) {
	remote, err := minion.Connect(ctx, local.Opts, local.Grains, local.Log)
	if err != nil {
		return 0, err
	}
	defer remote.Close()
	status, ret, err := c.runJob(ctx, remote.Environment)
	if ret != nil && !c.has("no_return_event") {
		retcode, _ := ret.Get("retcode").(int)
		if err := remote.Return(ctx, c.words[0], c.words[1:], ret.Get("return"), retcode, ret.Text("out")); err != nil {
			c.Log.Warn("The master has no record of this call", "error", err)
		}
	}
	return status, err
}
