package journal

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// fillIn gives brief events the returns that they stand for, unless those have been pruned.
func fillIn(ctx context.Context, db store.Store, events []store.Event) error {
	for i, e := range events {
		whole, err := InFull(ctx, db, e)
		if err == nil {
			events[i] = whole
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

// InFull gives a brief event the return that it stands for, or fails with store.ErrNotFound. Any other stays as it is.
func InFull(ctx context.Context, db store.Store, e store.Event) (store.Event, error) {
	if !e.Brief {
		return e, nil
	}
	whole, err := storedFields(ctx, db, e)
	if err != nil {
		return e, err
	}
	whole.Set("_stamp", e.Data.Get("_stamp"))
	e.Data, e.Brief = whole, false
	return e, nil
}

func storedFields(ctx context.Context, db store.Store, brief store.Event) (*value.Dict, error) {
	jid := brief.Data.Text("jid")
	if !strings.HasPrefix(brief.Tag, jobs.TagPrefix) { // another master on this store may have run it, under its own id
		return StoredResult(ctx, db, jid)
	}
	ret, err := db.Return(ctx, jid, brief.Data.Text("id"))
	return ret.Load, err
}

// StoredResult returns the fields of a runner's or a wheel function's last event as the history has them, or store.ErrNotFound.
func StoredResult(ctx context.Context, db store.Store, jid string) (*value.Dict, error) {
	returns, err := db.Returns(ctx, jid)
	if err != nil {
		return nil, err
	}
	for _, ret := range returns {
		if _, ok := KindOfReturn(ret); ok {
			return ret.Load.Dict("return").Clone(), nil
		}
	}
	return nil, store.ErrNotFound
}

// KindOf tells the master's own functions by their names in the history.
func KindOf(function string) (jobs.Kind, bool) {
	prefix, name, _ := strings.Cut(function, ".")
	kind := jobs.Kind(prefix)
	return kind, (kind == jobs.Runner || kind == jobs.Wheel) && strings.Contains(name, ".")
}

// KindOfReturn is KindOf for a stored return. A minion can give its own any name, but it always has its request's cmd.
func KindOfReturn(ret store.Return) (jobs.Kind, bool) {
	kind, ok := KindOf(ret.Function)
	return kind, ok && !ret.Load.Has("cmd")
}
