package backend

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// open makes the one backend of a master's configuration.
func open(config string) (auth.Backend, error) {
	opts := must(yaml.LoadPlain(config, nil, yaml.Limits{})).(*value.Dict)
	backends, err := Open(opts, func() (*python.Plugins, error) { return nil, errors.ErrUnsupported }, slog.New(slog.DiscardHandler))
	return backends[opts.Dict("external_auth").Names()[0]], err
}

// verdict is a login's groups and rules, "refused", or the fault.
func verdict(t *testing.T, b auth.Backend, name, password string) string {
	account, err := b.Check(t.Context(), name, password)
	if _, refused := errors.AsType[*auth.Refusal](err); refused {
		return "refused"
	}
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(account.Name, account.Groups, account.Rules)
}

func expect(t *testing.T, b auth.Backend, name, password, want string) {
	t.Helper()
	if got := verdict(t, b, name, password); !strings.Contains(got, want) {
		t.Errorf("%q with %.20q gives %s, want %s", name, password, got, want)
	}
}

const passed = "[] []"

func TestFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users")
	for _, c := range []struct{ settings, text, want string }{
		{"", "bo:x\nana:pickle\nana:wrong\n", passed},
		{"", "\uFEFFana:pickle \r\n", passed},
		{"", "# who:what\r\rshort\r  ana:pickle", passed},
		{"", "\xff\xfea\x00n\x00a\x00", "not UTF-8"},
		{"", "#ana:pickle\n", "refused"},
		{"^field_separator: '|', ^username_field: 3, ^password_field: '1', ^hashtype: md5", "dbc629890bc0cd17e1b4f49c8631ac9a|x|ana", passed},
		{"^filetype: htpasswd", "ana:$2y$05$R8IlHdgEd7sf5pS/sOzfDuu3ASiX.76zaBtQz.qqeM.MJ2WRvG9US", passed},
		{"^filetype: htpasswd", "ana:$apr1$jiU3JdyQ$K85k/AiVgYR7ZVmXzplvZ0", passed},
		{"^filetype: htpasswd", "ana:{SHA}pFYdPrO3CgXCfI7P5FWwO9RneBw=", passed},
		{"^filetype: htpasswd", "ana:$6$/r71gMWLia8namyH$kYhJevDfjuK.oAMt6fkN9kPQbIoWvrbdu8ykiqSCM0V9UW.H5LhPrTfBqTZYgORVTg/2D7aHgxYmX5jxVCZnD1", passed},
		{"^filetype: htpasswd", "ana:pickle", "htpasswd -B"},
		{"^filetype: htdigest, ^realm: salt", "ana:other:0\nana:salt:99d0ff6008aa5a365fdb6745bf5d4c9b", passed},
	} {
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		b := must(open(fmt.Sprintf("external_auth: {file: {^filename: %q, %s}}", path, c.settings)))
		if expect(t, b, "ana", "pickle", c.want); c.want == passed {
			expect(t, b, "ana", "wrong", "refused")
			expect(t, b, "an", "pickle", "refused")
		}
	}
}

func TestUnsafeSettingsStopTheMaster(t *testing.T) {
	const ldap = "external_auth: {ldap: {}}\n"
	for config, want := range map[string]string{
		"external_auth: {sharedsecret: {}}":                                               "set the option sharedsecret",
		"external_auth: {sharedsecret: {}}\nsharedsecret: sdb://none/salt":                "no profile answers",
		"external_auth: {file: {}}":                                                       "^filename",
		"external_auth: {file: {^filename: a, ^password_field: 1}}":                       "must differ",
		"external_auth: {oidc: {^issuer: a}}":                                             "^audience",
		ldap + "auth.ldap.binddn: cn=admin":                                               "binddn must have {{ username }}",
		ldap + "auth.ldap.binddn: a\nauth.ldap.bindpw: b":                                 "filter must have {{ username }}",
		ldap + "auth.ldap.anonymous: true\nauth.ldap.auth_by_group_membership_only: true": "checks no password",
	} {
		if _, err := open(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", config, err)
		}
	}
}

func TestREST(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := r.PostFormValue("username"); {
		case r.URL.Path == "/welcome":
		case name == "moved":
			http.Redirect(w, r, "/welcome", http.StatusFound)
		case r.PostFormValue("password") != "a&b=c":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			fmt.Fprint(w, map[string]string{"ana": `["pkg.*"]`, "page": "<html>", "no": `{"ok": false}`}[name])
		}
	}))
	defer server.Close()
	b := must(open(fmt.Sprintf("external_auth: {rest: {^url: %q, ana: [test.ping]}}", server.URL)))
	for name, want := range map[string]string{"ana": "[test.ping pkg.*]", "bo": passed, "moved": "refused", "page": "JSON list", "no": "JSON list"} {
		expect(t, b, name, "a&b=c", want)
	}
	expect(t, b, "ana", "a", "refused")
}

func TestOpenIDConnect(t *testing.T) {
	key, otherKey, encode := must(rsa.GenerateKey(rand.Reader, 2048)), must(rsa.GenerateKey(rand.Reader, 2048)), base64.RawURLEncoding.EncodeToString
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer": "http://%s", "jwks_uri": "http://%[1]s/keys", "id_token_signing_alg_values_supported": ["RS256"],
			"keys": [{"kty": "RSA", "e": "AQAB", "n": %q}]}`, r.Host, encode(key.N.Bytes()))
	}))
	defer issuer.Close()
	type claims = map[string]any
	sign := func(key *rsa.PrivateKey, changes claims) string {
		all := claims{"iss": issuer.URL, "aud": "salt", "exp": time.Now().Unix() + 60, "email": "ana@x.test", "ref": "main", "realm": claims{"roles": []string{"ops"}}}
		maps.Copy(all, changes)
		text := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(must(json.Marshal(all)))
		sum := sha256.Sum256([]byte(text))
		return text + "." + encode(must(rsa.SignPKCS1v15(nil, key, crypto.SHA256, sum[:])))
	}
	b := must(open(fmt.Sprintf(
		"external_auth: {oidc: {^issuer: %q, ^audience: salt, ^username_claim: email, ^groups_claim: realm.roles, ^required_claims: {ref: main}}}", issuer.URL)))
	good := sign(key, nil)
	expect(t, b, "", good, "ana@x.test[ops]")
	expect(t, b, "bo@x.test", good, "refused")
	for _, token := range []string{
		sign(key, claims{"aud": "other"}), sign(key, claims{"exp": time.Now().Unix() - 1}), sign(key, claims{"exp": nil}), sign(key, claims{"iss": "http://other.test"}),
		sign(key, claims{"nbf": time.Now().Unix() + 3600}), sign(key, claims{"email_verified": false}), sign(key, claims{"email": nil}), sign(key, claims{"ref": "fork"}),
		sign(otherKey, nil), encode([]byte(`{"alg":"none"}`)) + "." + strings.Split(good, ".")[1] + ".", "nonsense",
	} {
		expect(t, b, "", token, "refused")
	}
}
