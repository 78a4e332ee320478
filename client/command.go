package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// TargetType says how a Target's expression is read.
type TargetType string

// The types of target, under Salt's names.
const (
	Glob        TargetType = "glob"        // web*
	IDs         TargetType = "list"        // web1,db1
	Regex       TargetType = "pcre"        // web\d+
	Grain       TargetType = "grain"       // os:Deb*
	GrainRegex  TargetType = "grain_pcre"  // os:(Debian|Ubuntu)
	Pillar      TargetType = "pillar"      // app:tier:front
	PillarRegex TargetType = "pillar_pcre" // app:tier:fr.*
	Subnet      TargetType = "ipcidr"      // 10.0.0.0/8
	Compound    TargetType = "compound"    // web* and not G@os:Debian
	Nodegroup   TargetType = "nodegroup"   // a name from the master's option nodegroups
)

// A Target chooses minions.
type Target struct {
	Expression string
	Type       TargetType // "" is Glob
	Delimiter  string     // between the keys of a grain or a pillar; "" is ":"
}

// A Call is a function with its arguments. Besides Values, an argument may be
// any Go number, a slice, or a map with text keys.
type Call struct {
	Function string
	Args     []Value
	Kwargs   *Dict
}

// A Command is a job to publish.
type Command struct {
	Target Target
	// Calls run in order. With more than one, a minion's result is a Dict by function name.
	Calls []Call
	// Metadata is kept with the job, and comes back with each return.
	Metadata *Dict
	// Returners are also given each result, on its minion. ReturnerConfig and
	// ReturnerKwargs go with it, as ret_config and ret_kwargs.
	Returners      []string
	ReturnerConfig string
	ReturnerKwargs *Dict
	// Executors and ExecutorOpts go with the job, as module_executors and executor_opts.
	Executors    []string
	ExecutorOpts *Dict
	// Timeout is how long to wait before asking silent minions without the link whether they are still
	// at work, and GatherTimeout how long for their answer. 0 means the option timeout, or gather_job_timeout.
	Timeout, GatherTimeout time.Duration
	// Limit, if not 0, ends the wait for a job even though minions are StillRunning it.
	Limit time.Duration
	// OnProgress, if set, is told which state each linked minion is on, while returns are awaited.
	OnProgress func(Progress)
	// JID, if not "", is the job's id, in place of one that the master makes. Minions run each id once, so Roll refuses it.
	JID string
}

// A Job is a Command that has been published.
type Job struct {
	ID      string
	Minions []string // those that are expected to answer
	Missing []string // those that a target of type IDs names, and that have no accepted key
}

// Publish sends a job and does not wait for its returns. It may return ErrNoMatch.
func (c *Client) Publish(ctx context.Context, command Command) (Job, error) {
	job, _, err := c.publish(ctx, command)
	return job, err
}

// publish also returns how the job stands for the minions that the master can vouch for.
func (c *Client) publish(ctx context.Context, command Command) (job Job, standings *value.Dict, err error) {
	load, err := c.targetLoad(command.Target)
	if err != nil {
		return Job{}, nil, err
	}
	if err := addCalls(load, command); err != nil {
		return Job{}, nil, err
	}
	load.Set("jid", command.JID)
	if user := jobs.Instigator(ctx); user != "" {
		load.Set(jobs.InstigatorField, user)
	}
	if secrets := secret.CarriedIn(ctx, load.Get("arg")); len(secrets) > 0 {
		load.Set(jobs.SecretsField, value.Strings(secrets))
	}
	reply, err := c.request(ctx, "publish", load)
	if err != nil {
		return Job{}, nil, err
	}
	job = Job{ID: reply.Text("jid"), Minions: wire.Texts(reply.Get("minions")), Missing: wire.Texts(reply.Get("missing"))}
	if job.ID == "" || len(job.Minions) == 0 && !c.options.OrderMasters {
		return Job{}, nil, noMatch(reply.Text("brine_fault"))
	}
	return job, reply.Dict(jobs.StandingsField), nil
}

// noMatch is ErrNoMatch, with the reason when the target is faulty: as in Salt, such a one matches nothing.
func noMatch(fault string) error {
	if fault == "" {
		return ErrNoMatch
	}
	return fmt.Errorf("%w: %s", ErrNoMatch, fault)
}

// Match returns the minions that the master expects a target to match. It asks
// none of them. With Salt's master it fails with errors.ErrUnsupported.
func (c *Client) Match(ctx context.Context, t Target) ([]string, error) {
	load, err := c.targetLoad(t)
	if err != nil {
		return nil, err
	}
	reply, err := c.request(ctx, "brine_match", load)
	if err == nil && !reply.Has("minions") {
		err = fmt.Errorf("only Brine's master can preview a target: %w", errors.ErrUnsupported)
	}
	return wire.Texts(reply.Get("minions")), err
}

// targetLoad starts a request.
func (c *Client) targetLoad(t Target) (*value.Dict, error) {
	kind, expression, err := target.ForMinions(string(cmp.Or(t.Type, Glob)), t.Expression, c.options.Nodegroups)
	if err != nil {
		return nil, noMatch(err.Error())
	}
	return value.DictOf(
		"tgt", expression, "tgt_type", kind, "jid", "", "ret", "",
		"kwargs", value.DictOf("delimiter", cmp.Or(t.Delimiter, ":")),
	), nil
}

func addCalls(load *value.Dict, command Command) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // how value.From refuses a type
			err = fmt.Errorf("an argument cannot be sent: %v", fault)
		}
	}()
	names, args := value.NewList(), value.NewList()
	for _, call := range command.Calls {
		names.Append(call.Function)
		args.Append(converted(jobs.Pack(bind.Args{Positional: call.Args, Keywords: call.Kwargs})))
	}
	if len(command.Calls) == 1 {
		load.Update(value.DictOf("fun", names.Items[0], "arg", args.Items[0]))
	} else {
		load.Update(value.DictOf("fun", names, "arg", args))
	}
	load.Set("ret", strings.Join(command.Returners, ","))
	extras := value.DictOf(
		"metadata", command.Metadata, "ret_config", command.ReturnerConfig, "ret_kwargs", command.ReturnerKwargs,
		"module_executors", value.Strings(command.Executors), "executor_opts", command.ExecutorOpts,
		jobs.ProgressField, command.OnProgress != nil)
	for name, extra := range extras.All() {
		if value.Truthy(extra) {
			load.Dict("kwargs").Set(name, converted(extra))
		}
	}
	_, _, err = jobs.Calls(load)
	return err
}

// converted returns v with every Go value in it, at any depth, made a Value.
func converted(v any) value.Value {
	switch v := value.From(v).(type) {
	case *value.List:
		list := value.NewList()
		for _, item := range v.Items {
			list.Append(converted(item))
		}
		return list
	case *value.Dict:
		dict := value.NewDict(v.Len())
		for key, item := range v.All() {
			dict.Set(key, converted(item))
		}
		return dict
	default:
		return v
	}
}
