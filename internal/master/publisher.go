package master

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// The publisher records jobs and sends them to minions. Who may ask for one is the desk's concern.
type publisher struct {
	options
	roster  *roster
	ledger  *ledger
	secrets *keeper
	salt    *broadcaster
	bus     *event.Bus
	log     *slog.Logger
}

// publish sends a job that has its jid and user, and returns the load of the reply to a client.
func (p *publisher) publish(ctx context.Context, job *value.Dict, forSaltClient bool) (*value.Dict, error) {
	_, _, err := jobs.Calls(job)
	if err := cmp.Or(err, jobs.CheckID(job.Text("jid"))); err != nil {
		return nil, err
	}
	noMatch := value.DictOf("jid", nil, "minions", value.NewList(), "error", "No minions matched the target.")
	if _, fault := p.roster.targets.Of(job); fault != nil {
		noMatch.Set("brine_fault", fault.Error())
		return noMatch, nil
	}
	minions, missing, err := p.roster.match(ctx, job)
	if err != nil {
		return nil, err
	}
	if len(minions) == 0 {
		return noMatch, nil
	}
	masked := p.secrets.maskJob(ctx, job, minions)
	p.record(ctx, masked, minions, forSaltClient)
	p.announce(masked, minions, missing)
	if err := p.salt.send(job, minions); err != nil {
		return nil, err
	}
	return value.DictOf("jid", job.Get("jid"), "minions", value.Strings(minions), "missing", value.Strings(missing)), nil
}

// record stores a job. It goes out even if that fails, as it may be the one that frees the disk.
func (p *publisher) record(ctx context.Context, job *value.Dict, minions []string, forSaltClient bool) {
	err := p.ledger.addJob(ctx, job, minions)
	if forSaltClient {
		err = cmp.Or(writeSaltJob(p.CacheDir, job, minions), err)
	}
	if err != nil {
		p.log.Error("Cannot store a job", "jid", job.Text("jid"), "error", err)
	}
}

func (p *publisher) announce(job *value.Dict, minions, missing []string) {
	jid := job.Text("jid")
	p.log.Info("Publishing a job", "jid", jid, "function", jobs.FunctionNames(job), "user", job.Text("user"), "minions", len(minions))
	if err := p.bus.AdmitReaders(); err != nil {
		p.log.Warn("A client may miss the returns of its job", "jid", jid, "error", err)
	}
	data := value.NewDict(0)
	for _, name := range []string{"jid", "tgt_type", "tgt", "user", "fun", "arg"} {
		data.Set(name, job.Get(name))
	}
	data.Update(value.DictOf("minions", value.Strings(minions), "missing", value.Strings(missing)))
	p.bus.Fire(jid, value.DictOf("minions", value.Strings(minions)))
	p.bus.Fire(jobs.NewTag(jid), data)
}
