package client

import (
	"context"

	"github.com/brine-project/brine/internal/value"
)

// Relay publishes a job as another master sent it, under the same id. It is what a syndic does.
func (c *Client) Relay(ctx context.Context, job *Dict) error {
	load, extra := value.DictOf("tgt_type", "glob", "ret", ""), value.NewDict(0)
	for name, field := range job.All() {
		switch name {
		case "jid", "fun", "arg", "tgt", "tgt_type", "ret":
			load.Set(name, field)
		case "user", "master_id", "auth_list", "delimiter", "metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts":
			extra.Set(name, field)
		}
	}
	load.Set("kwargs", extra)
	_, err := c.request(ctx, "publish", load)
	return err
}
