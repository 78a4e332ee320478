package master

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
)

// The desk takes the commands of local clients, and of minions that speak as
// peers. It has package auth decide about each, and records it in the audit trail.
type desk struct {
	options
	own       deskOptions
	publisher *publisher
	office    interface {
		Start(ctx context.Context, order jobs.Order) (jid string, done <-chan jobs.Result)
	}
	policy      *auth.Policy
	rules       *policy.Evaluator // nil without policy_dir; not the content's, so that no job waits behind a fleet's states
	logins      *auth.Logins
	invitations *invitations
	peerJobs    *peerJobs
	trail       *audit.Writer
	sealKey     []byte
	log         *slog.Logger
}

type deskOptions struct {
	MasterID     string        `arg:"master_id"`
	ExtJobCache  string        `arg:"ext_job_cache"`
	MayRevoke    bool          `arg:"allow_minion_key_revoke" default:"true"`
	KeepAuditFor time.Duration `arg:"keep_audit_seconds" default:"34560000"`
}

func newDesk(opts *value.Dict, o options, p *publisher, c *content, log *slog.Logger) (_ *desk, err error) {
	d := &desk{options: o, publisher: p, peerJobs: newPeerJobs(p.bus), trail: audit.NewWriter(p.ledger.db, log), log: log}
	if err := bind.Decode(opts, &d.own); err != nil {
		return nil, err
	}
	if d.policy, err = auth.NewPolicy(opts); err != nil {
		return nil, err
	}
	if d.rules, err = policy.Open(opts); err != nil {
		return nil, err
	}
	for _, fault := range d.policy.Faults() {
		log.Warn("A rule cannot be read, and allows nothing", "fault", fault)
	}
	if d.logins, err = newLogins(opts, d.policy, p.ledger.db, c, log); err != nil {
		return nil, err
	}
	d.invitations, err = newInvitations(o, d.policy, log)
	return d, err
}

// run does the desk's own work until ctx ends.
func (d *desk) run(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { d.invitations.keepUp(ctx) })
	parts.Go(func() { d.keepTrailShort(ctx) })
	if err := d.trail.Collect(ctx, d.PKIDir); err != nil {
		d.log.Error("Cannot store what was done while the master was down", "error", err)
	}
	d.trail.Run(ctx)
	parts.Wait()
}

// A visit is one clear command of a client's.
type visit struct {
	load *value.Dict
	// address is where its user is: the sender's own, or what a holder of the master's secret says.
	address string
	local   bool
}

// fromBrine tells Brine's client, which takes more than Salt's replies.
func (v visit) fromBrine() bool { return v.load.Has("brine_client") }

// proof is the kind of credentials that a visit offers, as Salt's errors name it.
func (v visit) proof() string {
	switch extra := v.load.Dict("kwargs"); {
	case v.load.Has("token") || extra.Has("token"):
		return "Token"
	case v.load.Has("eauth") || extra.Has("eauth") || v.load.Text("cmd") == "mk_token":
		return "Eauth"
	}
	return "User"
}

// answer replies to a clear command, if it is one of a client's.
func (d *desk) answer(ctx context.Context, load *value.Dict, request transport.Request) (reply value.Value, known bool) {
	var run func(context.Context, visit) (value.Value, error)
	switch load.Text("cmd") {
	case "publish":
		run = d.publish
	case "runner":
		run = d.runner
	case "wheel":
		run = d.wheel
	case "mk_token":
		run = d.makeToken
	case "get_token":
		run = d.lookUpToken
	case "brine_revoke_token":
		run = d.revokeToken
	case "brine_rejoin":
		run = d.rejoin
	case "brine_match":
		run = d.preview
	case "brine_seal":
		run = d.seal
	case "brine_permit":
		run = d.permit
	default:
		return nil, false
	}
	v := visit{load: load, address: request.Peer.String(), local: request.Local}
	if claimed := load.Text("brine_address"); claimed != "" && v.local && d.invitations.isMasterSecret(load.Text("key")) {
		v.address = claimed
	}
	reply, err := run(ctx, v)
	if err != nil {
		return v.errorReply(err), true
	}
	return reply, true
}

// errorReply names an error as the class that Salt's client is to raise.
func (v visit) errorReply(err error) *value.Dict {
	name, message := "SaltInvocationError", err.Error()
	refusal, refused := errors.AsType[*auth.Refusal](err)
	switch {
	case !refused:
	case refusal.Known:
		name, message = "AuthorizationError", "Authorization error occurred: "+message
	case v.proof() == "User": // a missing key tells a stranger nothing
		name, message = "AuthenticationError", "Authentication error occurred: "+message
	default:
		name, message = "AuthenticationError", "Authentication error occurred: the master's log says why"
	}
	if refused && !v.fromBrine() && v.load.Text("cmd") != "publish" {
		name = v.proof() + "AuthenticationError"
	}
	return value.DictOf("error", value.DictOf("name", name, "message", message))
}
