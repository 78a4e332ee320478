package key

import (
	"context"
	"errors"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/keyring"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A wheel calls the master's key.* functions for a user who has logged in, and so cannot read the files.
type wheel func(function string, arguments ...value.Value) (*value.Dict, error)

func wheelOf(ctx context.Context, master *client.Client) wheel {
	return func(function string, arguments ...value.Value) (*value.Dict, error) {
		result, err := master.Wheel(ctx, client.Call{Function: "key." + function, Args: arguments})
		byState, ok := result.Value.(*value.Dict)
		if err == nil && (!ok || !result.Success) {
			err = errors.New(value.Str(result.Value))
		}
		return byState, err
	}
}

func (w wheel) find(states []pki.State, globs string) (groups []keyring.Group, err error) {
	var byState *value.Dict
	if globs == everything {
		byState, err = w("list_all")
	} else {
		byState, err = w("name_match", globs)
	}
	for _, state := range states {
		groups = append(groups, keyring.Group{State: state, IDs: wire.Texts(byState.Get(string(state)))})
	}
	return groups, err
}

func (w wheel) move(a action, from pki.State, id string) error {
	arguments := []value.Value{value.DictOf(string(from), value.NewList(id))}
	if a != remove {
		arguments = append(arguments, true, true) // the key's state is named, so any may be included
	}
	_, err := w(string(a), arguments...)
	return err
}
