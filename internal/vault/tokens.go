package vault

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// Login is the login in this host's own configuration. With it a master issues tokens to minions.
type Login struct {
	*Client
	config config
	server *server
}

// NewLogin reads the option vault, and asks nothing of the server yet.
func NewLogin(opts *value.Dict) (*Login, error) {
	c, err := readConfig(opts)
	if err != nil {
		return nil, err
	}
	l := &Login{config: c}
	l.Client = &Client{obtain: l.signIn}
	l.server, err = newServer(c.URL, c.Namespace, c.Verify)
	return l, err
}

func (l *Login) signIn(ctx context.Context) (*token, error) {
	if l.config.Method == "token" {
		return &token{server: l.server, text: l.config.Token}, nil
	}
	role := value.DictOf("role_id", l.config.RoleID)
	if l.config.SecretID != "" {
		role.Set("secret_id", l.config.SecretID)
	}
	reply, err := l.server.call(ctx, "", http.MethodPost, path.Join("auth", l.config.Mount, "login"), role)
	if err != nil {
		return nil, err
	}
	return &token{server: l.server, text: reply.Dict("auth").Text("client_token")}, nil
}

// Minion is whom a token is for. Its grains and pillar may be nil.
type Minion struct {
	ID             string
	Grains, Pillar *value.Dict
}

// NeedsData reports whether the policies depend on more of a minion than its id.
func (l *Login) NeedsData() bool { return strings.Contains(strings.Join(l.config.Policies, ""), "[") }

// Policies returns the names of a minion's policies.
func (l *Login) Policies(m Minion) ([]string, error) {
	var policies []string
	for _, pattern := range l.config.Policies {
		names, err := Expand(pattern, m)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if name = strings.ToLower(strings.TrimSpace(name)); name == "root" {
				return nil, fmt.Errorf("the pattern '%s' would give %s the policy root", pattern, m.ID)
			} else if name != "" {
				policies = append(policies, name)
			}
		}
	}
	return policies, nil
}

// Issue makes a token for a minion, and describes it as vault.generate_token
// does. The ttl and uses that the minion asks for count only with allow_minion_override.
func (l *Login) Issue(ctx context.Context, m Minion, ttl string, uses *int) (*value.Dict, error) {
	c := l.config
	if c.AllowOverride && ttl != "" {
		c.TTL = ttl
	}
	if c.AllowOverride && uses != nil {
		c.Uses = *uses
	}
	policies, err := l.Policies(m)
	if err != nil {
		return nil, err
	} else if len(policies) == 0 { // Vault would give it all of the master's
		return nil, errors.New("no pattern in vault:policies gives " + m.ID + " a policy")
	}
	reply, err := l.call(ctx, http.MethodPost, path.Join("auth/token/create", c.Role), value.DictOf(
		"policies", value.Strings(policies), "num_uses", c.Uses, "explicit_max_ttl", c.TTL, "meta", value.DictOf("saltstack-minion", m.ID),
	))
	if err != nil {
		return nil, err
	}
	auth := reply.Dict("auth")
	issued := value.DictOf(
		"token", auth.Get("client_token"), "lease_duration", auth.Get("lease_duration"), "renewable", auth.Get("renewable"),
		"issued", int(time.Now().Unix()), "url", c.URL, "verify", c.Verify, "token_backend", "session", "namespace", nil, "uses", c.Uses,
	)
	if c.Namespace != "" {
		issued.Set("namespace", c.Namespace)
	}
	return issued, nil
}

// For returns a client that can do only what a minion may. It asks who that is for each token.
func (l *Login) For(minion func(context.Context) (Minion, error)) *Client {
	return &Client{obtain: func(ctx context.Context) (*token, error) {
		m, err := minion(ctx)
		if err != nil {
			return nil, err
		}
		issued, err := l.Issue(ctx, m, "", nil)
		if err != nil {
			return nil, err
		}
		return &token{l.server, issued.Text("token"), l.config.Uses}, nil
	}}
}

// IsLocal reports whether a minion that has a master is to use its own login all the same.
func IsLocal(opts *value.Dict) bool { return opts.Dict("vault").Text("config_location") == "local" }

// IssuesTokens reports whether pillars are rendered with tokens that are limited to each minion.
func IssuesTokens(opts *value.Dict) bool { return opts.Text("__role") == "master" && !IsLocal(opts) }

// FromMaster returns a minion's client, whose tokens come from the runner vault.generate_token.
func FromMaster(opts *value.Dict, request func(context.Context, string, *value.Dict) (value.Value, error)) *Client {
	own, id := flatten(opts.Dict("vault")), opts.Text("id")
	return &Client{obtain: func(ctx context.Context) (*token, error) {
		signature, err := sign(opts.Text("pki_dir"), id)
		if err != nil {
			return nil, err
		}
		reply, err := request(ctx, "minion_runner", value.DictOf(
			"fun", "vault.generate_token", "tmo", int(patience.Seconds()), "no_parse", true,
			"arg", value.NewList(id, value.Bytes(signature), false, own.Get("ttl"), own.Get("uses")),
		))
		if err != nil {
			return nil, err
		}
		return readIssued(reply, own)
	}}
}

func sign(pkiDir, id string) (string, error) {
	text, err := os.ReadFile(path.Join(pkiDir, "minion.pem"))
	if err != nil {
		return "", err
	}
	key, err := pki.ParsePrivate(text)
	if err != nil {
		return "", err
	}
	signature, err := key.Sign("", []byte(id))
	return base64.StdEncoding.EncodeToString(signature), err
}

func readIssued(reply value.Value, own *value.Dict) (*token, error) {
	issued, _ := reply.(*value.Dict)
	switch {
	case !value.Truthy(reply):
		return nil, errors.New("the master gave none: its peer_run must let this minion run vault.generate_token")
	case issued.Has("error"):
		return nil, errors.New("the master says: " + value.Str(issued.Get("error")))
	case !issued.Has("token"):
		return nil, fmt.Errorf("the master says: %.300s", value.Str(reply))
	}
	verify, ok := own.Lookup("verify")
	if !ok {
		verify = issued.Get("verify")
		if name, _ := verify.(string); path.IsAbs(name) {
			if _, err := os.Stat(name); err != nil {
				verify = nil // a file that only the master has
			}
		}
	}
	s, err := newServer(issued.Text("url"), issued.Text("namespace"), verify)
	if err != nil {
		return nil, err
	}
	uses, _ := issued.Get("uses").(int)
	return &token{s, issued.Text("token"), uses}, nil
}
