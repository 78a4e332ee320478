package master

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/saltcache"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The publisher records jobs and sends them to minions. Who may ask for one is the desk's concern.
type publisher struct {
	options
	roster  *roster
	ledger  *ledger
	secrets *masking.Keeper
	salt    *broadcaster
	board   *switchboard
	cluster *cluster
	bus     *event.Bus
	log     *slog.Logger
}

// ownIDField marks a job whose id the master chose. It is taken out before the job travels.
const ownIDField = "brine_own_id"

// publish sends a job that has its jid and user, and returns the load of the reply to a client.
func (p *publisher) publish(ctx context.Context, job *value.Dict, forSaltClient bool) (*value.Dict, error) {
	_, mayRename := job.Delete(ownIDField)
	_, _, err := jobs.Calls(job)
	if err := cmp.Or(err, jobs.CheckID(job.Text("jid"))); err != nil {
		return nil, err
	}
	noMatch := value.DictOf("jid", nil, "minions", value.NewList(), "error", "No minions matched the target.")
	if _, fault := p.roster.targets.Of(job); fault != nil {
		noMatch.Set("brine_fault", fault.Error())
		return noMatch, nil
	}
	aim, err := p.roster.aim(ctx, job)
	if err != nil {
		return nil, err
	}
	if len(aim.expected) == 0 && !p.OrderMasters {
		return noMatch, nil
	}
	if _, err := link.Frame(job, p.MaxMessageSize); err != nil { // before it is on record
		return nil, fmt.Errorf("the job is refused: %w", err)
	}
	masked := p.secrets.MaskJob(ctx, job, aim.expected)
	// A master that shares the store may have made the same id in the same microsecond, and minions would run only one job.
	for p.record(ctx, masked, aim.expected, forSaltClient) {
		if !mayRename {
			p.ledger.widen(ctx, job.Text("jid"), aim.expected)
			break
		}
		job.Set("jid", p.ledger.ids.Next())
		masked.Set("jid", job.Get("jid"))
	}
	leave := awaitTurn(ctx)
	if leave == nil {
		p.admitClient()
	}
	p.announce(p.bus.Fire, masked, aim.expected, aim.missing)
	sent, err := p.send(ctx, job, aim, false)
	if err != nil {
		return nil, err
	}
	if leave != nil && p.cluster == nil { // the other masters must be told in order too
		leave()
	}
	p.cluster.tell(ctx, relayedJob, value.DictOf(
		"job", job, "masked", masked, "expected", value.Strings(aim.expected), "missing", value.Strings(aim.missing), "reached", value.Strings(sent.reached)))
	return value.DictOf(
		"jid", job.Get("jid"), "minions", value.Strings(aim.expected), "missing", value.Strings(aim.missing),
		jobs.StandingsField, p.ledger.opening(ctx, job.Text("jid"), sent.standings),
	), nil
}

// relay sends a job that another master has published to the minions that this one can reach, and that one could not.
func (p *publisher) relay(ctx context.Context, message *value.Dict) error {
	job, reached := message.Dict("job"), wire.Texts(message.Get("reached"))
	aim, err := p.roster.around(job, wire.Texts(message.Get("expected")))
	if err != nil {
		return err
	}
	p.announce(p.bus.Echo, message.Dict("masked"), aim.expected, wire.Texts(message.Get("missing")))
	aim.possible = slices.DeleteFunc(slices.Clone(aim.possible), func(id string) bool {
		_, found := slices.BinarySearch(reached, id)
		return found
	})
	_, err = p.send(ctx, job, aim, true)
	return err
}

// send gives a job to the links that it may be meant for, and to Salt's subscribers if any may need it.
func (p *publisher) send(ctx context.Context, job *value.Dict, aim aim, relayed bool) (delivery, error) {
	frame, err := link.Frame(value.DictOf("job", job), p.MaxMessageSize)
	var forSyndics []byte
	if p.OrderMasters {
		forSyndics = frame
	}
	if short := withoutLongList(job); err == nil && short != job {
		frame, err = link.Frame(value.DictOf("job", short), p.MaxMessageSize)
	}
	if err != nil {
		return delivery{}, err
	}
	sent := p.board.send(parcel{
		jid: job.Text("jid"), frame: frame, expected: aim.expected, possible: aim.possible,
		elsewhere: p.cluster.presence(ctx), relayed: relayed, forSyndics: forSyndics,
	})
	switch {
	case p.OrderMasters, sent.needsSalt && !aim.byID:
		err = p.salt.send(job, nil)
	case sent.needsSalt:
		err = p.salt.send(job, aim.expected)
	}
	return sent, err
}

// withoutLongList spares each of many minions the ids of all the others, which would cost their number squared.
// A job aimed at a list goes only to the links of those on it, so any target that matches will do.
func withoutLongList(job *value.Dict) *value.Dict {
	const longest = 100
	if job.Text("tgt_type") != "list" || len(target.IDs(job.Get("tgt"))) <= longest {
		return job
	}
	job = job.Clone()
	job.Update(value.DictOf("tgt", "*", "tgt_type", "glob"))
	return job
}

// record stores a job, or reports that its id is taken. It goes out even if that fails, as it may be the one that frees the disk.
func (p *publisher) record(ctx context.Context, job *value.Dict, minions []string, forSaltClient bool) (taken bool) {
	taken, err := p.ledger.addJob(ctx, job, minions)
	if forSaltClient { // which does not wait for the returns of a job that it cannot find
		err = cmp.Or(saltcache.Cache{Dir: p.CacheDir}.WriteJob(p.HashType, job, minions), err)
	}
	if err != nil {
		p.log.Error("Cannot store a job", "jid", job.Text("jid"), "error", err)
	}
	return taken
}

// admitClient makes sure that a client which listens before it asks gets the events of its job.
func (p *publisher) admitClient() {
	if err := p.bus.AdmitReaders(); err != nil {
		p.log.Warn("A client may miss the returns of its job", "error", err)
	}
}

func (p *publisher) announce(fire func(string, *value.Dict), job *value.Dict, minions, missing []string) {
	jid := job.Text("jid")
	p.log.Info("Publishing a job", "jid", jid, "function", jobs.FunctionNames(job), "user", job.Text("user"), "minions", len(minions))
	data := value.NewDict(0)
	for _, name := range []string{"jid", "tgt_type", "tgt", "user", "fun", "arg"} {
		data.Set(name, job.Get(name))
	}
	data.Update(value.DictOf("minions", value.Strings(minions), "missing", value.Strings(missing)))
	fire(jid, value.DictOf("minions", value.Strings(minions)))
	fire(jobs.NewTag(jid), data)
}
