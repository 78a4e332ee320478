package agent

import (
	"context"
	"log/slog"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// A Tunnel takes a command to a master of Brine's that already knows who is asking.
type Tunnel func(ctx context.Context, command string, load *value.Dict) (value.Value, error)

// Through returns an Agent that only makes requests, for files and pillar too. It has no connection to sign in on or close.
func Through(tunnel Tunnel, opts *value.Dict, log *slog.Logger) (*Agent, error) {
	a := &Agent{tunnel: tunnel, log: log}
	return a, bind.Decode(opts, &a.options)
}
