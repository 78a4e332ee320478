package master

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file takes what minions ask for under peer and peer_run. As in Salt, a refusal is an empty answer.

const (
	defaultPeerTimeout = 5 * time.Second
	longestPeerTimeout = time.Hour
	// partingTime lets a minion that has given up its key hear the answer before its link is closed.
	partingTime = 200 * time.Millisecond
)

// commands lists what minions may ask of the desk.
func (d *desk) commands() map[string]command {
	table := map[string]command{}
	for name, run := range map[string]handler{
		"minion_pub": d.peerPublish, "pub_ret": d.peerReturns, "minion_publish": d.peerPublishAndWait,
		"minion_runner": d.peerRunner, "revoke_auth": d.revokeKey,
	} {
		table[name] = command{failure: failed, run: func(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
			reply, err := run(ctx, id, load)
			if _, refused := errors.AsType[*auth.Refusal](err); refused {
				return value.NewDict(0), nil
			}
			return reply, err
		}}
	}
	return table
}

func (d *desk) addressOf(id string) string {
	peers := d.publisher.board.peers
	peers.mu.Lock()
	defer peers.mu.Unlock()
	if p := peers.byID[id]; p != nil && p.address.IsValid() {
		return p.address.String()
	}
	return ""
}

// peerArguments reads a peer's words as the command line does, unless no_parse is true.
func peerArguments(words []value.Value, noParse value.Value) bind.Args {
	given := bind.Args{Keywords: value.NewDict(0)}
	for _, word := range words {
		one := jobs.Unpack([]value.Value{word}, func(string) *value.Dict { return nil })
		if text, ok := word.(string); ok && noParse != true {
			one = args.Parse([]string{text}, wire.Texts(noParse))
		}
		given.Positional = append(given.Positional, one.Positional...)
		given.Keywords.Update(one.Keywords)
	}
	return given
}

// peerJob makes the job that a peer asks for. Its id tells the minions who asks.
func (d *desk) peerJob(id string, load *value.Dict) *value.Dict {
	words, noParse := value.Listed(load.Get("arg")), load.Get("no_parse")
	job := d.publication(value.DictOf(
		"fun", load.Text("fun"), "arg", jobs.Pack(peerArguments(words, noParse)), "tgt", load.Get("tgt"), "tgt_type", load.Get("tgt_type"), "ret", load.Get("ret")))
	job.Set("id", id)
	if functions := strings.Split(load.Text("fun"), ","); len(functions) > 1 {
		each := value.NewList()
		for _, line := range words {
			each.Append(jobs.Pack(args.Parse(strings.Fields(value.Str(line)), wire.Texts(noParse))))
		}
		job.Update(value.DictOf("fun", value.Strings(functions), "arg", each))
	}
	d.spellOutNodegroups(job)
	return job
}

// spellOutNodegroups leaves a group that does not exist, which then matches nothing.
func (d *desk) spellOutNodegroups(job *value.Dict) {
	words := []string{"N@" + job.Text("tgt")}
	if kind := job.Text("tgt_type"); kind == "compound" && job.Text("tgt") != "" {
		words = strings.Fields(job.Text("tgt"))
	} else if !strings.HasPrefix(kind, "node") {
		return
	}
	if words, err := target.ExpandNodegroups(words, d.policy.Nodegroups); err == nil {
		job.Update(value.DictOf("tgt", strings.Join(words, " "), "tgt_type", "compound"))
	}
}

// checkNoProbe keeps a peer from spelling out another's pillar with patterns, and jobs from publishing each other without end.
func (d *desk) checkNoProbe(ctx context.Context, job *value.Dict, minions []string) error {
	if slices.ContainsFunc(strings.Split(jobs.FunctionNames(job), ","), func(name string) bool { return strings.HasPrefix(name, "publish.") }) {
		return auth.Forbidden("a peer may not publish publish.*")
	}
	if matcher, fault := d.policy.Of(job); fault != nil || !matcher.ProbesPillar {
		return nil
	}
	refusal := auth.Forbidden("a peer may match the pillar only exactly")
	if job.Text("tgt_type") == "compound" || d.OrderMasters { // a job would go out if the pattern matched nothing, which tells as much
		return refusal
	}
	exact, _, err := d.publisher.roster.match(ctx, value.DictOf("tgt", job.Get("tgt"), "tgt_type", "pillar_exact"))
	if err == nil && !slices.Equal(exact, minions) {
		err = refusal
	}
	return err
}

func peerTimeout(load *value.Dict) time.Duration {
	timeout, err := time.ParseDuration(value.Str(cmp.Or(load.Get("timeout"), load.Get("tmo"))) + "s")
	if err != nil {
		return defaultPeerTimeout
	}
	return min(timeout, longestPeerTimeout)
}

func (d *desk) startPeerJob(ctx context.Context, id string, load *value.Dict) (jid string, minions []string, err error) {
	job := d.peerJob(id, load)
	forget := d.peerJobs.follow(job.Text("jid"), id, peerTimeout(load)) // first, as a return can be quicker than the reply
	reply, err := d.send(ctx, d.policy.Peer(id), d.addressOf(id), job, false)
	if reply.Text("jid") == "" {
		forget()
	}
	return reply.Text("jid"), wire.Texts(reply.Get("minions")), err
}

// peerPublish answers a job that matches nothing as it does a refused one, or the difference would tell of others' data.
func (d *desk) peerPublish(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	jid, minions, err := d.startPeerJob(ctx, id, load)
	if jid == "" {
		return value.NewDict(0), err
	}
	return value.DictOf("jid", jid, "minions", value.Strings(minions)), nil
}

func (d *desk) peerReturns(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	returns, err := d.peerJobs.returns(ctx, load.Text("jid"), id, d.publisher.ledger.db)
	if _, refused := errors.AsType[*auth.Refusal](err); refused {
		d.note(audit.Record{Kind: audit.Job, Action: "pub_ret", JID: load.Text("jid"), Address: d.addressOf(id)}, d.policy.Peer(id), err)
	}
	return returns, err
}

func (d *desk) peerPublishAndWait(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	const pollInterval = 50 * time.Millisecond
	jid, minions, err := d.startPeerJob(ctx, id, load)
	returns := value.NewDict(0)
	for end := time.Now().Add(peerTimeout(load)); err == nil && returns.Len() < len(minions) && time.Now().Before(end); {
		time.Sleep(pollInterval)
		returns, err = d.peerJobs.returns(ctx, jid, id, d.publisher.ledger.db)
	}
	if load.Text("form") == "full" {
		returns.Set("__jid__", jid)
		return returns, err
	}
	for _, minion := range returns.Names() {
		returns.Set(minion, returns.Dict(minion).Get("ret"))
	}
	return returns, err
}

func (d *desk) peerRunner(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	given := peerArguments(value.Listed(load.Get("arg")), load.Get("no_parse"))
	_, done, err := d.order(ctx, d.policy.Peer(id), d.addressOf(id), jobs.Order{Kind: jobs.Runner, Function: load.Text("fun"), Args: given, User: d.invitations.user})
	if err != nil {
		return nil, err
	}
	result, err := await(ctx, done)
	return result.Value, err
}

// revokeKey deletes the key of the minion that asks, as salt-key would.
func (d *desk) revokeKey(_ context.Context, id string, _ *value.Dict) (value.Value, error) {
	err := auth.Forbidden("allow_minion_key_revoke is off")
	if d.own.MayRevoke {
		err = errors.Join(d.publisher.roster.keys.Delete(pki.Accepted, id), pki.RequestRotation(d.CacheDir))
	}
	if err != nil {
		d.note(audit.Record{Kind: audit.Key, Action: "delete", Target: id, Address: d.addressOf(id)}, d.policy.Peer(id), err)
		return nil, err
	}
	time.AfterFunc(partingTime, func() {
		if err := event.Send(event.MasterSockets(d.SockDir), pki.KeyEventTag, value.DictOf("result", true, "act", "delete", "id", id, audit.UserField, id)); err != nil {
			d.log.Warn("A minion has deleted its key, and that cannot be announced", "id", id, "error", err)
		}
	})
	return true, nil
}
