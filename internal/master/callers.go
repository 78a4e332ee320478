package master

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/auth/backend"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// This file finds out who a client is: by a key from cachedir, a token or a password.

const sudoPrefix = "sudo_"

func newLogins(opts *value.Dict, policy *auth.Policy, db store.Tokens, c *content, log *slog.Logger) (*auth.Logins, error) {
	interpreters := new(python.Pool)
	backends, err := backend.Open(opts, func() (*python.Plugins, error) {
		job, err := builtin.NewJob(builtin.Environment{
			Opts: opts, Grains: &value.Dict{}, Pillar: &value.Dict{}, Files: c.files.Client(), Interpreters: interpreters, Log: log,
		})
		if err != nil {
			return nil, err
		}
		return job.Plugins.(*python.Plugins), nil
	}, log)
	if err != nil {
		return nil, err
	}
	return auth.NewLogins(opts, policy, backends, db)
}

// checkLocal refuses other machines, as credentials travel unencrypted.
func (v visit) checkLocal() error {
	if !v.local {
		return auth.Unknown("clients are served only on the master's own machine")
	}
	return nil
}

func (v visit) login(credentials *value.Dict) auth.Login {
	text := func(name string) string { // a form, or YAML, makes a number of 1234
		if field := credentials.Get(name); field != nil {
			return value.Str(field)
		}
		return ""
	}
	return auth.Login{Backend: text("eauth"), Name: text("username"), Password: text("password"), Address: v.address}
}

// identify proves a visitor. One who offers a token or a password is held to that, whatever key comes with it.
// On failure the Caller has only what was claimed.
func (d *desk) identify(ctx context.Context, v visit, credentials *value.Dict) (auth.Caller, error) {
	if err := v.checkLocal(); err != nil {
		return auth.Caller{}, err
	}
	switch {
	case credentials.Has("token"):
		session, err := d.logins.ByToken(ctx, credentials.Text("token"))
		session.Via = cmp.Or(session.Via, "token")
		return session.Caller, err
	case credentials.Has("eauth"):
		login := v.login(credentials)
		caller, err := d.logins.ByPassword(ctx, login)
		if err != nil {
			caller = auth.Caller{Name: login.Name, Via: login.Backend}
		}
		return caller, err
	}
	caller, err := d.keyHolder(v.load.Text("key"), v.load.Text("user"))
	if behalf := v.load.Dict("brine_behalf"); behalf.Text("user") != "" && caller.Via == auth.BySecret {
		caller.Name, caller.Via = behalf.Text("user"), behalf.Text("via")
	}
	return caller, err
}

// keyHolder takes the user from the key. Only those who can read the master's own may call themselves root, or a user of sudo.
func (d *desk) keyHolder(key, claimed string) (auth.Caller, error) {
	owner, found := d.invitations.ownerOf(key)
	invoker, bySudo := strings.CutPrefix(claimed, sudoPrefix)
	switch {
	case !found:
		return auth.Caller{Name: claimed}, auth.Unknown("be root, the master's user or a user of publisher_acl, or log in with --auth")
	case owner != d.invitations.user:
		return d.policy.Publisher(owner), nil
	case bySudo && d.policy.Sudo && d.policy.Publishers.Len() > 0:
		caller := d.policy.Publisher(invoker)
		caller.Name = claimed
		return caller, nil
	case bySudo, claimed == "root":
		owner = claimed
	}
	return auth.Caller{Name: owner, Via: auth.BySecret, Unlimited: true}, nil
}

func (d *desk) makeToken(ctx context.Context, v visit) (value.Value, error) {
	var token string
	var session auth.Session
	login, err := v.login(v.load), v.checkLocal()
	if err == nil {
		lifetime, _ := time.ParseDuration(value.Str(v.load.Get("token_expire")) + "s") // 0 leaves it to the master
		token, session, err = d.logins.Open(ctx, login, lifetime)
	}
	who := auth.Caller{Name: cmp.Or(session.Name, login.Name), Via: login.Backend}
	d.note(audit.Record{Kind: audit.Login, Action: "login", Address: v.address, Outcome: audit.Succeeded}, who, err)
	return v.tokenReply(token, session, err, "")
}

func (d *desk) lookUpToken(ctx context.Context, v visit) (value.Value, error) {
	token := v.load.Text("token")
	session, err := d.session(ctx, v, token)
	if err != nil {
		d.note(audit.Record{Kind: audit.Login, Action: "token", Address: v.address}, auth.Caller{Via: "token"}, err)
	}
	return v.tokenReply(token, session, err, value.NewDict(0))
}

func (d *desk) revokeToken(ctx context.Context, v visit) (value.Value, error) {
	token := v.load.Text("token")
	session, err := d.session(ctx, v, token)
	if err == nil {
		err = d.logins.Revoke(ctx, token)
	}
	d.note(audit.Record{Kind: audit.Login, Action: "logout", Address: v.address, Outcome: audit.Succeeded}, session.Caller, err)
	return value.DictOf("revoked", true), err
}

func (d *desk) session(ctx context.Context, v visit, token string) (auth.Session, error) {
	if err := v.checkLocal(); err != nil {
		return auth.Session{}, err
	}
	return d.logins.ByToken(ctx, token)
}

// tokenReply describes a session. For a failure, Salt's client expects something empty.
func (v visit) tokenReply(token string, s auth.Session, err error, empty value.Value) (value.Value, error) {
	switch {
	case err != nil && v.fromBrine():
		return nil, err
	case err != nil:
		return empty, nil
	}
	seconds := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	reply := value.DictOf("start", seconds(s.Start), "expire", seconds(s.Expire), "name", s.Name, "eauth", s.Via, "token", token)
	if len(s.Groups) > 0 {
		reply.Set("groups", value.Strings(s.Groups))
	}
	if v.fromBrine() {
		reply.Set("auth_list", value.NewList(s.Rules...))
	}
	return reply, nil
}
