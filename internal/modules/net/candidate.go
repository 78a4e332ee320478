package net

import (
	"context"

	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

const unchanged = "Configuration was not changed on the device."

func (m module) compare(ctx context.Context) (diff string, err error) {
	err = m.device.Use(ctx, func(ctx context.Context, s *terminal.Session) (err error) {
		diff, err = s.Compare(ctx)
		return err
	})
	return diff, err
}

func (m module) compareConfig(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	diff, err := m.compare(ctx)
	return m.device.Reply(job, "compare_config", diff, err), nil
}

// verdict is the pair that config_changed and config_control return.
func verdict(job *fn.Job, diff string, err error) value.Tuple {
	if err != nil {
		job.SetRetcode(1)
		return value.Tuple{false, err.Error()}
	} else if diff == "" {
		return value.Tuple{false, unchanged}
	}
	return value.Tuple{true, ""}
}

func (m module) configChanged(ctx context.Context, job *fn.Job, _ fn.NoArgs) (value.Tuple, error) {
	diff, err := m.compare(ctx)
	return verdict(job, diff, err), nil
}

func (m module) configControl(ctx context.Context, job *fn.Job, _ fn.NoArgs) (value.Tuple, error) {
	diff, err := m.device.Commit(ctx, "")
	return verdict(job, diff, err), nil
}

type commitArgs struct {
	Message string `arg:"message,keyword" doc:"A comment for the device's log of commits, where it has one."`
}

func (m module) commit(ctx context.Context, job *fn.Job, a commitArgs) (*value.Dict, error) {
	_, err := m.device.Commit(ctx, a.Message)
	return m.device.Reply(job, "commit_config", nil, err), nil
}

func (m module) discardConfig(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	err := m.device.Use(ctx, func(_ context.Context, s *terminal.Session) error {
		s.Discard()
		return nil
	})
	return m.device.Reply(job, "discard_config", nil, err), nil
}

func (m module) rollback(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	_, err := m.device.Rollback(ctx)
	return m.device.Reply(job, "rollback", nil, err), nil
}

type commitIDArgs struct {
	ID string `arg:"jid,required" doc:"The commit_id that the load returned."`
}

func callOff(act func(context.Context, string) error, done string) fn.Body[commitIDArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a commitIDArgs) (*value.Dict, error) {
		if err := act(ctx, a.ID); err != nil {
			job.SetRetcode(1)
			return value.DictOf("result", false, "comment", err.Error()), nil
		}
		return value.DictOf("result", true, "comment", "Commit #"+a.ID+" "+done+"."), nil
	}
}
