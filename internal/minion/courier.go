package minion

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/spool"
	"github.com/brine-project/brine/internal/value"
)

// roundInterval is how often the courier tries again while anything is open.
const roundInterval = 3 * time.Second

func spoolOf(opts *value.Dict) spool.Spool {
	limit, _ := opts.Get("spool_max_size").(int)
	return spool.Spool{Dir: filepath.Join(agent.DataDir(opts), "spool"), MaxBytes: int64(limit)}
}

// The courier sends the returns that jobs have left in the spool, and answers for jobs that died.
type courier struct {
	daemon   *daemon
	spool    spool.Spool
	woken    chan struct{}
	reported map[string]bool // jobs whose trouble has been logged
	tidied   time.Time
}

func newCourier(d *daemon) *courier {
	return &courier{daemon: d, spool: spoolOf(d.opts), woken: make(chan struct{}, 1), reported: map[string]bool{}}
}

func (c *courier) wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

// run makes rounds until ctx ends. With an empty spool it sleeps until it is woken.
func (c *courier) run(ctx context.Context) {
	for {
		var again <-chan time.Time
		if len(c.spool.Open()) > 0 {
			again = time.After(roundInterval/2 + rand.N(roundInterval/2))
		}
		select {
		case <-again:
		case <-c.woken:
		case <-ctx.Done():
			return
		}
		c.round(ctx)
		if time.Since(c.tidied) > time.Minute {
			c.spool.Tidy()
			c.tidied = time.Now()
		}
	}
}

func (c *courier) round(ctx context.Context) {
	jids := c.spool.Open()
	inHand := c.daemon.intake.held()                                                // after the listing, so that none is missed whose process is just starting
	rand.Shuffle(len(jids), func(i, j int) { jids[i], jids[j] = jids[j], jids[i] }) // one that a master refuses must not block the rest
	away := map[string]bool{}
	for _, jid := range jids {
		if slices.Contains(inHand, jid) {
			continue
		}
		err := c.carry(ctx, jid, away)
		switch {
		case err == nil, errors.Is(err, fs.ErrNotExist):
			delete(c.reported, jid)
		case errors.As(err, new(*lock.HeldError)), c.reported[jid], ctx.Err() != nil:
		default:
			c.daemon.log.Warn("A return waits in the spool", "jid", jid, "reason", err)
			c.reported[jid] = true
		}
	}
}

func (c *courier) carry(ctx context.Context, jid string, away map[string]bool) error {
	claim, err := c.spool.Claim(jid)
	if err != nil {
		return err
	}
	defer claim.Release()
	if away[claim.Master] {
		return errors.New("the master is away")
	}
	if claim.Return == nil { // kept, so that a process that is only late does not run the job; on a full disk it is sent all the same
		_ = claim.Keep(returnOf(claim.Job, failure("ERROR: the job's process ended before it had a result, while the daemon was not running").fields()))
	}
	if err := c.daemon.postOf(claim.Master).send(ctx, claim.Job, claim.Return, 0); err != nil {
		away[claim.Master] = true
		return err
	}
	return claim.Done()
}
