package api

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestAnOpenIDTokenIsASession(t *testing.T) {
	t.Parallel()
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	issuer := httptest.NewServer(keys)
	defer issuer.Close()
	keys.SetIssuer(issuer.URL)
	s := newSite(t, "api_acl: {users: {far: [192.0.2.1], '*': ['*']}}")
	s.Daemon(fleettest.Master).Stop()
	s.StartMaster(strings.Replace(s.config, "external_auth:", "external_auth:\n  oidc: {^issuer: '"+issuer.URL+"', ^audience: salt, '*': ['@jobs']}", 1))
	token := func(user, audience string, lifetime time.Duration) string {
		return oidctest.SignIDToken(key, "k", oidc.RS256, fmt.Sprintf(`{"iss": %q, "sub": %q, "aud": %q, "exp": %d}`, issuer.URL, user, audience, time.Now().Add(lifetime).Unix()))
	}
	good, far := token("ci", "salt", time.Hour), token("far", "salt", time.Hour)
	for bearer, status := range map[string]int{good: 200, far: 401, token("ci", "other", time.Hour): 401, token("ci", "salt", -time.Hour): 401} {
		s.expect(s.do("GET /jobs", "", "Authorization", "Bearer "+bearer), status)
		s.expect(s.do("POST /run", `{"client": "runner", "fun": "jobs.active", "eauth": "oidc", "password": "`+bearer+`"}`), status)
	}
	s.expect(s.do("GET /keys", "", "Authorization", "Bearer "+good), 401, "may not")
}
