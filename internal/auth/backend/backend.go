// Package backend has the ways in which external_auth can check a login. Only the master links it.
package backend

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

// patience is how long a server has to answer.
const patience = 10 * time.Second

// Open returns the backends that external_auth names. A tree's own module stands over a built-in one.
func Open(opts *value.Dict, tree Tree, log *slog.Logger) (map[string]auth.Backend, error) {
	makers := map[string]func(opts, settings *value.Dict) (auth.Backend, error){
		"pam": newPAM, "ldap": newLDAP, "file": newFile, "sharedsecret": newSharedSecret, "rest": newREST, "oidc": newOIDC,
		"auto": func(_, _ *value.Dict) (auth.Backend, error) {
			log.Warn("external_auth has the backend auto, which takes any password")
			return anyone{}, nil
		},
	}
	backends, external := map[string]auth.Backend{}, opts.Dict("external_auth")
	for _, name := range external.Names() {
		own := plugin{tree: tree, module: name}
		backends[name] = own
		if maker := makers[name]; maker != nil && !own.exists() {
			made, err := maker(opts, external.Dict(name))
			if err != nil {
				return nil, fmt.Errorf("external_auth: %s: %w", name, err)
			}
			backends[name] = made
		} else if !own.exists() {
			log.Warn("external_auth names a backend that is neither built in nor synced from _auth, so its logins fail", "backend", name)
		}
		if module := opts.Text("eauth_acl_module"); module != "" {
			backends[name] = withRulesFrom{backends[name], plugin{tree: tree, module: module}}
		}
	}
	return backends, nil
}

// OpenBuiltin is Open for the console, which has no tree, and only ldap and oidc.
func OpenBuiltin(opts *value.Dict) (map[string]auth.Backend, error) {
	backends, external := map[string]auth.Backend{}, opts.Dict("external_auth")
	for name, maker := range map[string]func(opts, settings *value.Dict) (auth.Backend, error){"ldap": newLDAP, "oidc": newOIDC} {
		if external.Has(name) {
			made, err := maker(opts, external.Dict(name))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			backends[name] = made
		}
	}
	return backends, nil
}

// LDAPOptions returns the names of the options that the backend ldap reads.
func LDAPOptions() []string { return bind.SignatureOf[ldapOptions]().Names() }

func wrongPassword() error { return auth.Unknown("the name or the password is wrong") }

// same compares in a time that tells nothing of either text, nor of its length.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

type anyone struct{}

func (anyone) Check(context.Context, string, string) (auth.Account, error) {
	return auth.Account{}, nil
}

// sharedSecret believes any name from a front end that knows the secret.
type sharedSecret struct {
	Secret string `arg:"sharedsecret"`
}

func newSharedSecret(opts, _ *value.Dict) (auth.Backend, error) {
	var s sharedSecret
	err := bind.Decode(opts, &s)
	switch {
	case err != nil:
	case s.Secret == "":
		err = errors.New("set the option sharedsecret")
	case sdb.IsURI(s.Secret): // or the reference itself would be the password
		err = errors.New("the option sharedsecret is an sdb reference that no profile answers: add the profile")
	}
	return s, err
}

func (s sharedSecret) Check(_ context.Context, _, password string) (auth.Account, error) {
	if !same(password, s.Secret) {
		return auth.Account{}, wrongPassword()
	}
	return auth.Account{}, nil
}
