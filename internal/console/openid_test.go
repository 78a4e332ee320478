package console_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console/consoletest"
)

// A provider is an OpenID one that logs in ana at once. Its code is the query of the request for it.
type provider struct {
	*httptest.Server
	key *rsa.PrivateKey
}

var encode = base64.RawURLEncoding.EncodeToString

func (p *provider) sign(audience, nonce string) string {
	claims, _ := json.Marshal(map[string]any{"iss": p.URL, "aud": audience, "exp": time.Now().Unix() + 600, "sub": "ana", "groups": []string{"ops"}, "nonce": nonce})
	text := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(text))
	signature, _ := rsa.SignPKCS1v15(nil, p.key, crypto.SHA256, sum[:])
	return text + "." + encode(signature)
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/authorize":
		back := url.Values{"state": {r.FormValue("state")}, "code": {r.URL.RawQuery}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	case "/token":
		asked, _ := url.ParseQuery(r.FormValue("code"))
		sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		if _, secret, _ := r.BasicAuth(); secret != "hush" || encode(sum[:]) != asked.Get("code_challenge") {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"access_token": "a", "token_type": "Bearer", "id_token": %q}`, p.sign("brine", asked.Get("nonce")))
	default:
		fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": "%[1]s/keys", "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token",
			"keys": [{"kty": "RSA", "e": "AQAB", "n": %q}]}`, p.URL, encode(p.key.N.Bytes()))
	}
}

func TestOpenIDConnect(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	consoletest.Must(t, err)
	p := &provider{key: key}
	p.Server = httptest.NewServer(p)
	defer p.Close()
	options := fmt.Sprintf("{public_url: '$URL', oidc: {issuer: %q, client_id: brine, client_secret: hush}}", p.URL)
	consoletest.OnEachDatabase(t, options, func(t *testing.T, c *Console) {
		c.Root.Call("auth.save_group", "group_name: admins, roles: [Administrator]")
		c.Root.Call("auth.save_group_link", "group_name: admins, config_name: oidc, external_group: ops")
		// visit logs in, with one parameter spoilt on the way, and returns where the browser ends.
		visit := func(spoilt string) (*consoletest.Client, string) {
			b, last := c.Browser(), ""
			b.HTTP.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
				if query := r.URL.Query(); query.Has(spoilt) {
					query.Set(spoilt, "other")
					r.URL.RawQuery = query.Encode()
				}
				last = r.URL.String()
				return nil
			}
			b.Request("GET", "/account/oidc/start?next=/minions", "")
			return b, last
		}
		for _, spoilt := range []string{"state", "nonce", "code_challenge"} {
			b, last := visit(spoilt)
			if b.Refused("unauthenticated", "auth.whoami", ""); last != c.URL+"/?login_error=oidc" {
				t.Error(spoilt, "leads to", last)
			}
		}
		ana, last := visit("")
		if ana.Call("auth.whoami", "").Expect("name", "oidc:ana", "roles.*.name", "User Administrator"); last != c.URL+"/minions" {
			t.Error("a login leads to", last)
		}
		authorized(c, "Bearer "+p.sign("brine", "")).Call("auth.whoami", "").Expect("name", "oidc:ana")
		authorized(c, "Bearer "+p.sign("other", "")).Refused("unauthenticated", "auth.whoami", "")
		c.Root.Call("auth.delete_group_link", "group_name: admins, config_name: oidc, external_group: ops")
		ana.Call("auth.whoami", "").Expect("roles.*.name", "User")
	})
}
