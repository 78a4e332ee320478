package login

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/auth/backend"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/value"
)

const (
	// flowCookie keeps a login's state, nonce, verifier and destination in the browser, so that any instance can finish it.
	flowCookie = "brine_oidc"
	flowLife   = 10 * time.Minute
)

type openIDOptions struct {
	Issuer       string      `arg:"issuer,required"`
	ClientID     string      `arg:"client_id,required"`
	ClientSecret string      `arg:"client_secret"`
	Scopes       []string    `arg:"scopes"`
	NameClaim    string      `arg:"username_claim" default:"sub"`
	GroupsClaim  string      `arg:"groups_claim" default:"groups"`
	Required     *value.Dict `arg:"required_claims"`
	Label        string      `arg:"label" default:"Single sign-on"`
}

// openID is the browser's code flow. The master's own backend then reads the token's claims.
type openID struct {
	openIDOptions
	callback string
	client   *http.Client
	// provider is found at the first login, so that the console starts while it is down.
	provider atomic.Pointer[oidc.Provider]
}

func newOpenID(options Options) (o *openID, err error) {
	o = &openID{callback: options.PublicURL + "/account/oidc/callback"}
	if err := bind.SignatureOf[openIDOptions]().Bind("it", bind.Args{Keywords: options.OIDC}, &o.openIDOptions); err != nil {
		return nil, err
	}
	if o.Scopes == nil {
		o.Scopes = []string{"profile", "email"}
	}
	o.client, err = backend.WebClient(options.CABundle)
	return o, err
}

func (o *openID) backendSettings() *value.Dict {
	return value.DictOf("^issuer", o.Issuer, "^audience", o.ClientID, "^username_claim", o.NameClaim, "^groups_claim", o.GroupsClaim,
		"^required_claims", value.From(o.Required))
}

func (o *openID) discover(ctx context.Context) (*oauth2.Config, error) {
	if o.provider.Load() == nil {
		provider, err := oidc.NewProvider(oidc.ClientContext(ctx, o.client), o.Issuer)
		if err != nil {
			return nil, fmt.Errorf("asking %s for its settings: %w", o.Issuer, err)
		}
		o.provider.Store(provider)
	}
	return &oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: o.provider.Load().Endpoint(),
		RedirectURL: o.callback, Scopes: append([]string{oidc.ScopeOpenID}, o.Scopes...),
	}, nil
}

// redeem exchanges a code for the ID token that was made for this very login.
func (o *openID) redeem(ctx context.Context, code string, flow url.Values) (string, error) {
	config, err := o.discover(ctx)
	if err != nil {
		return "", err
	}
	tokens, err := config.Exchange(oidc.ClientContext(ctx, o.client), code, oauth2.VerifierOption(flow.Get("verifier")))
	if err != nil {
		return "", err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := o.provider.Load().Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(ctx, raw)
	if err == nil && !same(token.Nonce, flow.Get("nonce")) {
		err = errors.New("the ID token was made for another login")
	}
	return raw, err
}

// redirecting sends a browser whose login has failed back to the pages.
func (g *Gate) redirecting(step func(http.ResponseWriter, *http.Request) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		next, err := step(w, r)
		if err != nil {
			g.refused(r, "", access.OIDC, err)
			next = "/?login_error=oidc"
		}
		http.Redirect(w, r, next, http.StatusSeeOther)
	}
}

func (g *Gate) startOpenID(w http.ResponseWriter, r *http.Request) (string, error) {
	config, err := g.openID.discover(r.Context())
	if err != nil {
		return "", err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	flow := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {r.URL.Query().Get("next")}}
	g.setCookie(w, r, flowCookie, flow.Encode(), flowLife)
	return config.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), nil
}

func (g *Gate) finishOpenID(w http.ResponseWriter, r *http.Request) (string, error) {
	flow, _ := url.ParseQuery(cookieOf(r, flowCookie)) // a broken one has no state
	g.setCookie(w, r, flowCookie, "", -time.Second)
	query := r.URL.Query()
	if !same(query.Get("state"), flow.Get("state")) {
		return "", auth.Unknown("this browser has not begun that login")
	}
	if query.Has("error") {
		return "", auth.Unknown("the provider answered %s", query.Get("error"))
	}
	token, err := g.openID.redeem(r.Context(), query.Get("code"), flow)
	if err != nil {
		return "", err
	}
	u, err := g.byBackend(r, access.OIDC, "", token, access.OIDC)
	if err != nil {
		return "", err
	}
	_, err = g.openSession(w, r, u, false)
	return g.options.PublicURL + "/" + strings.TrimPrefix(flow.Get("next"), "/"), err // never another site
}
