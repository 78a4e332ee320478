package connector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/jobs"
)

// commands takes the console's commands and answers them.
type commands struct {
	*Connector
	working sync.WaitGroup

	mu   sync.Mutex
	held map[string]bool // by jid, until the console has the answer
}

// An ending gives a command's answer once there is one.
type ending func() uplink.Answer

func newCommands(c *Connector) *commands { return &commands{Connector: c, held: map[string]bool{}} }

func (c *commands) run(ctx context.Context) error {
	if _, err := c.greet(ctx, c.Name); err != nil {
		return err
	}
	c.Log.Info("The console has let this master in")
	for content := ""; ; {
		if c.Brine { // from the disk, where it may have been deleted
			content = c.mirroredVersion()
		}
		c.mu.Lock()
		held := slices.Collect(maps.Keys(c.held))
		c.mu.Unlock()
		news, err := c.Console.Await(ctx, held, content)
		if err != nil {
			return err
		}
		var unfit error
		if content, err = c.keepMirrored(ctx, content, news.ContentVersion); errors.Is(err, errUnwritable) {
			unfit = err
		} else if err != nil {
			return err
		}
		for _, command := range news.Commands {
			if err := c.take(ctx, command, unfit); err != nil {
				return err
			}
		}
		if unfit != nil {
			return unfit
		}
	}
}

// take begins a command, unless that has been done or the master is unfit. Jobs for minions go out in the order in which they are taken.
func (c *commands) take(ctx context.Context, command uplink.Command, unfit error) error {
	c.mu.Lock()
	held := c.held[command.JID]
	c.mu.Unlock()
	if held {
		return nil
	}
	claimant, isNew, err := c.claim(ctx, command.JID)
	if err != nil {
		return err
	}
	var end ending
	if isNew {
		end = c.begin(ctx, command, unfit)
	}
	c.hold(command.JID, func() {
		var answer *uplink.Answer
		if isNew {
			answer = c.record(ctx, command.JID, end())
		} else {
			answer = c.recall(ctx, command, claimant)
		}
		if answer != nil {
			c.persist(ctx, "answer the console", func(ctx context.Context) error { return c.Console.Answer(ctx, *answer) })
		}
	})
	return nil
}

func (c *commands) hold(jid string, work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[jid] = true
	c.working.Go(func() {
		work()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.held, jid)
	})
}

func (c *commands) begin(ctx context.Context, command uplink.Command, unfit error) ending {
	switch fault := jobs.CheckID(command.JID); {
	case fault != nil:
		return refusal(fault)
	case unfit != nil:
		return refusal(unfit)
	case !command.Expires.IsZero() && time.Now().After(command.Expires):
		return refusal(errors.New("it reached the master too late, and was not begun"))
	case command.Kind == uplink.Local:
		return c.publish(ctx, command)
	case command.Kind == uplink.Runner, command.Kind == uplink.Wheel:
		return func() uplink.Answer { return c.call(ctx, command) }
	case command.Kind != uplink.Plan && command.Kind != uplink.Apply:
		return refusal(fmt.Errorf("this master knows no command of the kind %.40q: upgrade it", command.Kind))
	case !c.Brine:
		return refusal(errors.New("only Brine's master has plans"))
	case command.Kind == uplink.Plan:
		return func() uplink.Answer { return answerOf(c.makePlan(ctx, command)) }
	}
	return func() uplink.Answer { return answerOf(c.applyPlan(ctx, command)) }
}

func refusal(err error) ending {
	return func() uplink.Answer { return uplink.Answer{Error: err.Error()} }
}
