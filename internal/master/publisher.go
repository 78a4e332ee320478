package master

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The publisher takes jobs from local clients and sends them to minions.
type publisher struct {
	options
	own     *pki.PrivateKey
	shared  *sharedKey
	roster  *roster
	ledger  *ledger
	secrets *keeper
	bus     *event.Bus
	log     *slog.Logger
	out     *transport.Publisher
	user    string // the master's own
	secret  string // whoever can read it from cachedir may publish

	mu sync.Mutex // keeps jobs in the order of their serial numbers
}

// forClient runs a local client's command, if it has the secret. That travels
// unencrypted, so it is taken from this machine alone.
func (p *publisher) forClient(ctx context.Context, load *value.Dict, local bool, run func(context.Context, *value.Dict) (*value.Dict, error)) *value.Dict {
	if !local || subtle.ConstantTimeCompare([]byte(load.Text("key")), []byte(p.secret)) != 1 {
		p.log.Warn("Refused a client that is on another machine, or lacks the master's secret")
		return errorReply("AuthenticationError", "Authentication failed: run this on the master, as "+p.user)
	}
	reply, err := run(ctx, load)
	if err != nil {
		return errorReply("SaltInvocationError", err.Error())
	}
	return clearReply(reply)
}

func errorReply(name, message string) *value.Dict {
	return value.DictOf("error", value.DictOf("name", name, "message", message))
}

// preview tells a client which minions a target is expected to match.
func (p *publisher) preview(ctx context.Context, load *value.Dict) (*value.Dict, error) {
	minions, _, err := p.roster.match(ctx, p.publication(load))
	return value.DictOf("minions", value.Strings(minions)), err
}

func (p *publisher) publish(ctx context.Context, load *value.Dict) (*value.Dict, error) {
	job := p.publication(load)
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
	p.record(ctx, masked, minions, !load.Has("brine_client"))
	p.announce(masked, minions, missing)
	if err := p.send(job); err != nil {
		return nil, err
	}
	return value.DictOf("jid", job.Get("jid"), "minions", value.Strings(minions), "missing", value.Strings(missing)), nil
}

// publication makes the job that minions see out of a client's request.
func (p *publisher) publication(load *value.Dict) *value.Dict {
	job := value.DictOf(
		"fun", load.Get("fun"), "arg", value.NewList(value.Listed(load.Get("arg"))...),
		"tgt", load.Get("tgt"), "tgt_type", cmp.Or(load.Text("tgt_type"), "glob"),
		"jid", cmp.Or(load.Text("jid"), p.ledger.ids.Next()), "ret", load.Text("ret"), "user", p.user,
	)
	if user := load.Text("user"); user == "root" || strings.HasPrefix(user, "sudo_") { // they can read the secret too
		job.Set("user", user)
	}
	for _, name := range []string{"delimiter", "metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts"} {
		if v := load.Dict("kwargs").Get(name); value.Truthy(v) {
			job.Set(name, v)
		}
	}
	return job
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

// send seals and signs a job once, for all minions.
func (p *publisher) send(job *value.Dict) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	shared := p.shared.current()
	shared.serial++
	job = job.Clone()
	job.Set("serial", shared.serial)
	sealed, err := shared.key.Seal(job, "")
	if err != nil {
		return err
	}
	wrapper := value.DictOf("enc", "aes", "load", sealed)
	if p.SignJobs {
		signature, err := p.own.Sign(pki.Signing(p.JobSigning), []byte(sealed))
		if err != nil {
			return err
		}
		wrapper.Update(value.DictOf("sig", value.Bytes(signature), "sig_algo", p.JobSigning))
	}
	body, err := wire.Marshal(wrapper)
	if err != nil {
		return err
	}
	if len(body) > p.MaxMessageSize { // every minion would hang up on it
		return fmt.Errorf("the job has %d bytes, and max_message_size is %d", len(body), p.MaxMessageSize)
	}
	p.out.Publish(body)
	return nil
}
