package connector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/journal"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file keeps a command from being begun twice: after a restart, or by two masters that share a store. Its
// records are returns, since the first of those stands and old ones are pruned, under an id that no job can have.

const (
	recordPrefix = "console/"
	claimRecord  = "claim"
	answerRecord = "answer"
)

func recordID(jid string) string { return recordPrefix + digest([]byte(jid)) }

func (c *commands) addRecord(ctx context.Context, jid, kind string, fields *value.Dict) (isNew bool, err error) {
	return c.Store.AddReturn(ctx, store.Return{JID: recordID(jid), Minion: kind, Function: Via, Received: time.Now(), Load: fields})
}

// claim returns the master that has the command, and whether it has only now taken it.
func (c *commands) claim(ctx context.Context, jid string) (claimant string, isNew bool, err error) {
	if isNew, err = c.addRecord(ctx, jid, claimRecord, value.DictOf("master", c.Name)); isNew || err != nil {
		return c.Name, isNew, err
	}
	claim, err := c.Store.Return(ctx, recordID(jid), claimRecord)
	return claim.Load.Text("master"), false, err
}

// record keeps an answer, in case the master restarts before the console has it.
func (c *commands) record(ctx context.Context, jid string, a uplink.Answer) *uplink.Answer {
	if packed, err := wire.Marshal(a.Result); err != nil {
		a = uplink.Answer{Error: "its result cannot be sent: " + err.Error()}
	} else if len(packed) > mostBytes {
		a = uplink.Answer{Error: fmt.Sprintf("its result has more than %d MB", mostBytes>>20)}
	}
	a.JID = jid
	fields := value.DictOf("minions", value.Strings(a.Minions), "result", a.Result, "success", a.Success, "error", a.Error)
	if _, err := c.addRecord(context.WithoutCancel(ctx), jid, answerRecord, fields); err != nil {
		c.Log.Warn("Cannot store the answer to a command of the console's", "jid", jid, "error", err)
	}
	return &a
}

// recall returns the answer to a command that was claimed before, or nil if there is none yet.
func (c *commands) recall(ctx context.Context, command uplink.Command, claimant string) *uplink.Answer {
	if claimant != c.Name {
		pause(ctx, longestRetry, nil) // that master will most likely answer for itself
	}
	kept, err := c.Store.Return(ctx, recordID(command.JID), answerRecord)
	if err == nil {
		return &uplink.Answer{
			JID: command.JID, Minions: wire.Texts(kept.Load.Get("minions")), Result: kept.Load.Get("result"),
			Success: kept.Load.Get("success") == true, Error: kept.Load.Text("error"),
		}
	}
	if errors.Is(err, store.ErrNotFound) && (claimant == c.Name || c.mender.hasGone(ctx, claimant)) {
		return c.record(ctx, command.JID, c.interrupted(ctx, command))
	}
	pause(ctx, shortestRetry, nil) // the console offers it again at once
	return nil
}

// interrupted answers for a master that stopped in the middle of a command.
func (c *commands) interrupted(ctx context.Context, command uplink.Command) uplink.Answer {
	if job, err := c.Store.Job(ctx, command.JID); err == nil && command.Kind == uplink.Local {
		return uplink.Answer{Minions: job.Minions, Success: true}
	}
	if fields, err := journal.StoredResult(ctx, c.Store, command.JID); err == nil {
		return uplink.Answer{Result: fields.Get("return"), Success: fields.Get("success") == true}
	}
	return uplink.Answer{Error: errInterrupted.Error()}
}

var errInterrupted = errors.New("the master stopped after it had taken this, and may have done some of it")
