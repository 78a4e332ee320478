package saltutil

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

type revokeArgs struct {
	KeepData bool `arg:"preserve_minion_cache,unsupported"`
}

// RevokeAuth returns saltutil.revoke_auth. request is nil without a master.
func RevokeAuth(request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)) *fn.Function {
	return fn.Acting("revoke_auth", func(ctx context.Context, _ *fn.Job, _ revokeArgs) (bool, error) {
		if request == nil {
			return false, errors.New("there is no master that holds this minion's key")
		}
		reply, err := request(ctx, "revoke_auth", value.DictOf("preserve_minion_cache", false))
		return reply == true, err
	}, fn.Docs("saltutil")("Have the master delete this minion's key.", "revoke_auth"))
}
