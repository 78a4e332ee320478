// Package auth is the runner that makes, lists and revokes the tokens of external_auth.
package auth

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// idSize is how much of a token's hash names it in a list.
const idSize = 16

type runner struct{ db func() (store.Store, error) }

// New returns the runner's functions.
func New(db func() (store.Store, error)) []*fn.Function {
	r, doc := runner{db}, fn.RunnerDocs("auth")
	return []*fn.Function{
		fn.Acting("mk_token", makeToken, doc("Log in, and return a token.", "mk_token eauth=pam username=ana password=PASSWORD")),
		fn.Acting("del_token", r.deleteToken, doc("Revoke a token, and report whether it was in force.", "del_token TOKEN")),
		fn.ReadOnly("list_tokens", r.list, doc("Describe the tokens that are in force, by an id that is not the token.", "list_tokens user=ana")),
		fn.Acting("revoke", r.revoke, doc("Revoke the token with an id, or all of a user's, and describe them.", "revoke user=ana")),
	}
}

type loginArgs struct {
	Backend  string        `arg:"eauth,required,keyword" doc:"The backend."`
	Name     string        `arg:"username,keyword" doc:"The user."`
	Password string        `arg:"password,required,keyword" doc:"The password."`
	Lifetime time.Duration `arg:"token_expire,keyword" doc:"Seconds that it lasts, under token_expire_user_override."`
}

func makeToken(ctx context.Context, job *fn.Job, a loginArgs) (*value.Dict, error) {
	master, err := dispatch.Of(ctx, job.Opts()).Client()
	if err != nil {
		return nil, err
	}
	s, err := master.As(client.Credentials{Backend: a.Backend, Username: a.Name, Password: a.Password}).Login(ctx, a.Lifetime)
	seconds := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	made := value.DictOf("start", seconds(s.Start), "expire", seconds(s.Expire), "name", s.User, "eauth", s.Backend, "token", s.Token)
	if len(s.Groups) > 0 {
		made.Set("groups", value.Strings(s.Groups))
	}
	return made, err
}

type tokenArgs struct {
	Token string `arg:"token,required" doc:"The token."`
}

func (r runner) deleteToken(ctx context.Context, _ *fn.Job, a tokenArgs) (bool, error) {
	gone, err := r.each(ctx, func(t store.Token) bool { return t.Hash == auth.TokenHash(a.Token) }, true)
	return gone.Len() > 0, err
}

type pickArgs struct {
	ID   string `arg:"id" doc:"The token's id, from auth.list_tokens."`
	User string `arg:"user" doc:"The user's name."`
}

func (a pickArgs) picks(t store.Token) bool {
	return (a.ID == "" || a.ID == idOf(t)) && (a.User == "" || a.User == t.Name)
}

// idOf starts with a letter, or the command line would read some ids as numbers.
func idOf(t store.Token) string { return "t" + t.Hash[:idSize] }

func (r runner) list(ctx context.Context, _ *fn.Job, a pickArgs) (*value.Dict, error) {
	return r.each(ctx, a.picks, false)
}

func (r runner) revoke(ctx context.Context, _ *fn.Job, a pickArgs) (*value.Dict, error) {
	if a == (pickArgs{}) {
		return nil, errors.New("give id or user")
	}
	return r.each(ctx, a.picks, true)
}

// each describes some of the tokens, and revokes them if told to.
func (r runner) each(ctx context.Context, picks func(store.Token) bool, revoke bool) (*value.Dict, error) {
	db, err := r.db()
	if err != nil {
		return nil, err
	}
	tokens, err := db.Tokens(ctx)
	found := value.NewDict(0)
	for _, t := range tokens {
		if !picks(t) {
			continue
		}
		if revoke {
			err = errors.Join(err, db.DeleteToken(ctx, t.Hash))
		}
		found.Set(idOf(t), value.DictOf(
			"name", t.Name, "eauth", t.Backend, "groups", value.Strings(t.Groups), "address", t.Address,
			"start", t.Start.Format(time.RFC3339), "expire", t.Expire.Format(time.RFC3339)))
	}
	return found, err
}
