package plans

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/console/work"
)

// application returns the order, still without its file, that applies a plan on a master or, for "", on all.
func (s Plans) application(ctx context.Context, p Plan, master string) (fleet.Order, error) {
	q := &db.Query{From: "console_plan_minions"}
	q.Where("plan = ?", p.UUID)
	q.Given("master = ?", master)
	minions, err := db.All[fleet.Known](ctx, s.Fleet.DB.Handle, q.Select("master, minion")+" ORDER BY minion", q.Args...)
	if err != nil {
		return fleet.Order{}, err
	}
	aim, err := fleet.ListAim(minions)
	return p.order(uplink.Apply, aim), err
}

func (s Plans) mayApply(ctx context.Context, u *access.User, p Plan) error {
	order, err := s.application(ctx, p, "")
	if err != nil {
		return err
	}
	return s.Fleet.Permit(ctx, u, order)
}

type reviewArgs struct {
	planID
	Comment string `arg:"comment" doc:"For the proposer."`
}

type approveArgs struct {
	reviewArgs
	Batch     string `arg:"batch" doc:"How many of a master's minions work at a time: 3, or 10%. It then stops at a failure."`
	BatchWait int    `arg:"batch_wait" doc:"Seconds between batches."`
}

func (s Plans) approve(ctx context.Context, u *access.User, a approveArgs) (rpc.None, error) {
	err := client.Rollout{Batch: a.Batch, BatchWait: time.Duration(a.BatchWait)}.Check()
	if err == nil && a.BatchWait > 0 && a.Batch == "" {
		err = errors.New("batch_wait needs batch")
	}
	if err != nil {
		return rpc.None{}, fault.Invalid.Errorf("%v", err)
	}
	defer s.Fleet.Hub.Announce(work.Topic)
	return rpc.None{}, s.review(ctx, u, a, "applying")
}

func (s Plans) reject(ctx context.Context, u *access.User, a reviewArgs) (rpc.None, error) {
	return rpc.None{}, s.review(ctx, u, approveArgs{reviewArgs: a}, "rejected")
}

func (s Plans) review(ctx context.Context, u *access.User, a approveArgs, verdict State) error {
	p, err := s.seen(ctx, u, a.planID)
	switch {
	case err != nil:
		return err
	case p.ProposerID == u.UUID:
		return fault.Forbidden.Errorf("nobody reviews their own plan").WithHint("ask someone else, or withdraw it")
	case p.State != "proposed":
		return notOpen()
	}
	if err := s.mayApply(ctx, u, p); err != nil {
		return err
	}
	return s.decide(ctx, u, a, verdict)
}

func (s Plans) withdraw(ctx context.Context, u *access.User, a reviewArgs) (rpc.None, error) {
	p, err := s.seen(ctx, u, a.planID)
	if err != nil || p.ProposerID != u.UUID {
		return rpc.None{}, cmp.Or[error](err, fault.Forbidden.Errorf("only %s can withdraw this plan", p.Proposer))
	}
	return rpc.None{}, s.decide(ctx, u, approveArgs{reviewArgs: a}, "withdrawn")
}

func notOpen() error {
	return fault.Conflict.Errorf("the plan is not waiting for a review").WithHint("read it again")
}

func (s Plans) decide(ctx context.Context, u *access.User, a approveArgs, verdict State) error {
	if len(a.Comment) > maxCommentSize {
		return fault.Invalid.Errorf("a comment is limited to %d bytes", maxCommentSize)
	}
	open := []string{"proposed"}
	if verdict == "withdrawn" {
		open = append(open, "planning")
	}
	return s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		changed, err := tx.Change(ctx, `UPDATE console_plans SET state = ?, reviewer_id = ?, reviewer = ?, reviewed = ?, comment = ?, batch = ?, batch_wait = ?
			WHERE uuid = ? AND state IN LIST(?)`, verdict, u.UUID, u.Name, time.Now(), a.Comment, a.Batch, a.BatchWait, a.UUID, open)
		if err == nil && changed == 0 {
			return notOpen()
		}
		return err
	})
}
