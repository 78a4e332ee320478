package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	pyjson "github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// openID takes, in place of a password, a token that an OpenID Connect issuer has signed.
type openID struct {
	options struct {
		Issuer      string      `arg:"^issuer"`
		Audience    string      `arg:"^audience"`
		NameClaim   string      `arg:"^username_claim" default:"sub"`
		GroupsClaim string      `arg:"^groups_claim" default:"groups"`
		Required    *value.Dict `arg:"^required_claims"`
	}
	client *http.Client
	// verifier is made at the first login, so that the master starts while the issuer is down.
	verifier atomic.Pointer[oidc.IDTokenVerifier]
}

func newOIDC(opts, settings *value.Dict) (_ auth.Backend, err error) {
	var o openID
	if err := bind.Decode(settings, &o.options); err != nil {
		return nil, err
	}
	if o.options.Issuer == "" || o.options.Audience == "" {
		return nil, errors.New("give ^issuer and ^audience")
	}
	o.client, err = WebClient(opts.Text("ca_bundle"))
	return &o, err
}

func (o *openID) discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	if o.verifier.Load() == nil {
		provider, err := oidc.NewProvider(oidc.ClientContext(ctx, o.client), o.options.Issuer)
		if err != nil {
			return nil, fmt.Errorf("asking %s for its keys: %w", o.options.Issuer, err)
		}
		o.verifier.CompareAndSwap(nil, provider.Verifier(&oidc.Config{ClientID: o.options.Audience}))
	}
	return o.verifier.Load(), nil
}

func (o *openID) Check(ctx context.Context, name, bearer string) (auth.Account, error) {
	verifier, err := o.discover(ctx)
	if err != nil {
		return auth.Account{}, err
	}
	token, err := verifier.Verify(ctx, bearer)
	if err != nil {
		return auth.Account{}, auth.Unknown("%v", err)
	}
	var text json.RawMessage
	if err := token.Claims(&text); err != nil {
		return auth.Account{}, err
	}
	loaded, err := pyjson.Load(string(text), nil)
	if err != nil {
		return auth.Account{}, err
	}
	claims, _ := loaded.(*value.Dict)
	account := auth.Account{Groups: wire.Texts(claim(claims, o.options.GroupsClaim)), Until: token.Expiry}
	account.Name, _ = claim(claims, o.options.NameClaim).(string)
	return account, o.checkClaims(claims, account.Name, name)
}

func (o *openID) checkClaims(claims *value.Dict, owner, name string) error {
	switch {
	case owner == "":
		return auth.Unknown("the token lacks the claim %s", o.options.NameClaim)
	case name != "" && name != owner:
		return auth.Unknown("the token is that of %s", owner)
	case o.options.NameClaim == "email" && claims.Has("email_verified") && claims.Get("email_verified") != true:
		return auth.Unknown("the issuer has not verified the address %s", owner)
	}
	for key, wanted := range o.options.Required.All() {
		if !value.Contains(value.Listed(claim(claims, value.Str(key))), wanted) {
			return auth.Unknown("the token's claim %s is not %s", key, value.Repr(wanted))
		}
	}
	return nil
}

// claim finds a claim by its name, or by a path such as realm_access.roles.
func claim(claims *value.Dict, name string) value.Value {
	found, ok := claims.Lookup(name)
	if !ok {
		found, _ = value.Traverse(claims, name, ".")
	}
	return found
}
