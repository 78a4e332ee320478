package master

import (
	"context"
	"maps"

	"github.com/brine-project/brine/internal/master/fileservice"
	"github.com/brine-project/brine/internal/value"
)

// A handler carries out one command for the minion id, which has been proven.
type handler func(ctx context.Context, id string, load *value.Dict) (value.Value, error)

// A command is something that an accepted minion may ask for.
type command struct {
	run handler
	// inVersion2 is as much proof as Salt's minions give in that version. In version 3 it is always byToken.
	inVersion2 proof
	// private results are encrypted to the minion's own RSA key.
	private bool
	// failure is the reply when run fails, which must not pass for a result.
	failure value.Value
}

// proof is how a sender shows who it is, beyond having an AES key.
type proof int

const (
	byToken   proof = iota
	byClaim         // its id is taken at its word
	anonymous       // its handler may get the id ""
)

const failed = "the request failed"

// commandTable joins the commands of the master's parts into all that a minion may ask for.
func commandTable(l *ledger, events *minionEvents, pushed *fileservice.Uploads, parts ...map[string]command) map[string]command {
	table := map[string]command{
		"_return":       {run: l.takeReturn, inVersion2: byClaim, failure: failed},
		"_minion_event": {run: events.take},
		"_file_recv": {failure: false, run: func(_ context.Context, id string, load *value.Dict) (value.Value, error) {
			return true, pushed.Take(id, load)
		}},
	}
	for _, part := range parts {
		maps.Copy(table, part)
	}
	return table
}
