package client

import (
	"context"
	"iter"
)

// A Run is a published job whose returns are awaited.
type Run struct {
	Job

	watch *watch
}

// Run publishes a job, ready for its returns. It may return ErrNoMatch. The caller must Close the Run.
func (c *Client) Run(ctx context.Context, command Command) (*Run, error) {
	w, err := c.newWatch()
	if err != nil {
		return nil, err
	}
	job, err := w.start(ctx, command, nil)
	if err != nil {
		w.close()
		return nil, err
	}
	return &Run{Job: job, watch: w}, nil
}

// Close stops listening for returns. The job goes on.
func (r *Run) Close() { r.watch.close() }

// Returns yields one outcome for each minion as soon as it is known, for as
// long as any minion is still at work. An error ends it. It can be used once.
//
// It outlasts a restart of the master. If that stays away for longer than Timeout and
// GatherTimeout together, the remaining minions end as NoResponse, and an error follows.
func (r *Run) Returns(ctx context.Context) iter.Seq2[Return, error] { return r.watch.all(ctx) }
