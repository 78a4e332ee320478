package schedules

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/saved"
)

// This file keeps others from borrowing the rights of a schedule's owner.

func (s Schedules) order(ctx context.Context, u *access.User, one Schedule) (fleet.Order, error) {
	order, err := s.Jobs.Order(ctx, u, one.Use)
	order.Schedule = one.UUID
	return order, err
}

func (s Schedules) asOwner(ctx context.Context, one Schedule) (*access.User, fleet.Order, error) {
	owner, err := s.Accounts.User(ctx, one.Owner, "schedule")
	if fault.IsRefusal(err) {
		err = fault.Forbidden.Errorf("the schedule's owner %s has been deleted or disabled", one.OwnerName).WithHint("save it, to make it your own")
	}
	if err != nil {
		return nil, fleet.Order{}, err
	}
	order, err := s.order(ctx, owner, one)
	return owner, order, err
}

// confirm returns the edits that a user agrees to by scheduling a job, if they may run it.
func (s Schedules) confirm(ctx context.Context, u *access.User, use saved.Use) ([]saved.Edit, error) {
	order, err := s.Jobs.Order(ctx, u, use)
	if err == nil {
		err = s.Fleet.Permit(ctx, u, order)
	}
	if err != nil {
		return nil, err
	}
	return s.Jobs.Edits(ctx, order)
}

func (s Schedules) mayEnable(ctx context.Context, u *access.User, one Schedule) error {
	if _, err := s.order(ctx, u, one); err != nil {
		return err
	}
	owner, order, err := s.asOwner(ctx, one)
	if err != nil {
		return err
	}
	return s.Fleet.PermitAlike(ctx, u, owner, order)
}

// checkEdits refuses a job or a target that has since been saved by someone who could not do this run themselves.
func (s Schedules) checkEdits(ctx context.Context, one Schedule, owner *access.User, order fleet.Order) error {
	edits, err := s.Jobs.Edits(ctx, order)
	if err != nil {
		return err
	}
	for _, edit := range edits {
		if edit.Editor == "" || edit.Editor == owner.UUID || slices.Contains(one.Confirmed, edit) {
			continue
		}
		editor, err := s.Accounts.User(ctx, edit.Editor, "schedule")
		if err == nil {
			err = s.Fleet.PermitAlike(ctx, editor, owner, order)
		}
		if fault.IsRefusal(err) {
			return fault.Forbidden.Errorf("its saved %s was changed by someone who may not do this run: review that, and save the schedule again", edit.Noun)
		} else if err != nil {
			return err
		}
	}
	return nil
}
