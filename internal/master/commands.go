package master

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/fileserver"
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

// commandTable lists all that a minion may ask for.
func commandTable(c *content, l *ledger, events minionEvents) map[string]command {
	const failed = "the request failed"
	public := func(run handler) command { return command{run: run, inVersion2: anonymous, failure: failed} }
	return map[string]command{
		"_return":       {run: l.takeReturn, inVersion2: byClaim, failure: failed},
		"_minion_event": {run: events.take},
		"_pillar":       {run: c.pillar, inVersion2: byClaim, private: true, failure: failed},
		"_master_tops":  {run: c.tops, failure: failed},
		"_master_opts":  public(c.stateOptions),
		"_mine_get":     {run: refuseMine, failure: "a Brine master keeps no mine"},

		"_file_envs":           public(c.envs),
		"_file_list":           public(c.listing(fileserver.Client.Files)),
		"_dir_list":            public(c.listing(fileserver.Client.Dirs)),
		"_file_list_emptydirs": public(c.listing(fileserver.Client.EmptyDirs)),
		"_symlink_list":        public(c.symlinks),
		"_file_find":           public(c.find),
		"_file_hash":           public(c.hash),
		"_file_hash_and_stat":  public(c.hashAndStat),
		"_serve_file":          public(c.serveChunk),
	}
}

// refuseMine gives no empty answer, from which a template would build a load balancer without backends.
func refuseMine(context.Context, string, *value.Dict) (value.Value, error) {
	return nil, errors.New("a minion asked for the mine, which a Brine master does not keep")
}
