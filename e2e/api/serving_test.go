package api

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

// certificate writes the standard library's test certificate, and returns the server whose client trusts it.
func certificate(t *testing.T, dir string) *httptest.Server {
	donor := httptest.NewUnstartedServer(nil)
	donor.EnableHTTP2 = true
	donor.StartTLS()
	t.Cleanup(donor.Close)
	for name, block := range map[string]*pem.Block{
		"api.crt": {Type: "CERTIFICATE", Bytes: donor.Certificate().Raw},
		"api.key": {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey))},
	} {
		if err := os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return donor
}

func TestTheMasterServesTLSAndFilesUnderAPrefix(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	client := certificate(t, dir).Client()
	address, port := freeAddress()
	s := &site{t: t, url: "https://" + address + "/salt", client: client, Fleet: fleettest.New(t, logins+fmt.Sprintf(`rest_cherrypy: {
  in_master: true, host: 127.0.0.1, port: %d, ssl_crt: %[2]s/api.crt, ssl_key: %[2]s/api.key, root_prefix: /salt/,
  app: %[2]s/index.html, static: %[2]s/files, static_path: assets, webhook_url: in, log_access_file: %[2]s/access}`, port, dir))}
	s.Check(os.Mkdir(dir+"/files", 0o755), os.WriteFile(dir+"/index.html", []byte("<h1>app"), 0o644), os.WriteFile(dir+"/files/a.js", []byte("let a"), 0o644))

	login := s.do("POST /login", "{"+password("admin")+"}")
	if cookie := login.Cookies()[0]; !cookie.Secure || !cookie.HttpOnly {
		t.Errorf("the cookie is %v", cookie)
	}
	token := login.Header.Get("X-Auth-Token")
	next := s.follow([]string{"Cookie", "session_id=" + token})
	s.expect(s.do("POST /in/x?token="+token, "", "X-Auth-Token", token), 200)
	if next("tag: salt/netapi/hook/x") == "" {
		t.Error("the hook fired no event")
	}
	s.expect(s.do("GET ", ""), 200, "Welcome")
	s.expect(s.do("GET /jobs", "", "Accept", "text/html,*/*;q=0.8"), 200, "<h1>app")
	s.expect(s.do("GET /app/deep/link", ""), 200, "<h1>app")
	s.expect(s.do("GET /assets/a.js", "", "Accept", "text/html"), 200, "let a")
	s.expect(s.do("GET /openapi.json", ""), 200, `"/in/{tag}"`, `"url": "/salt"`)
	for _, path := range []string{"/assets/none.txt", "/assets/", "/assets/../api.key", "/assets/%2e%2e%2fapi.key", "/../login", "y/login"} {
		s.expect(s.do("GET "+path, ""), 404)
	}
	s.do("GET /ws/"+token, "")
	s.Await("the access log", func() bool { return strings.Contains(string(must(os.ReadFile(dir+"/access"))), "GET /salt/ws ") })
	if log := string(must(os.ReadFile(dir + "/access"))); strings.Contains(log, token) {
		t.Errorf("the log has a token:\n%s", log)
	}
}

func TestFaultySettingsStopIt(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, "")
	for settings, want := range map[string]string{
		"":        "has no rest_cherrypy",
		"port: 0": "give ssl_crt and ssl_key",
		"port: 0, ssl_crt: none, ssl_key: no_key":                                "cannot use ssl_crt",
		"port: 0, disable_ssl: true, app_path: /":                                "app_path must be",
		"port: 0, disable_ssl: true, api_acl: {ana: [192.0.2.1]}":                "write api_acl as",
		"port: 0, disable_ssl: true, webhook_secrets: {push: }":                  "webhook_secrets must",
		"port: 0, disable_ssl: true, webhook_secrets: {push: 'sdb://none/push'}": "no profile answers",
	} {
		f.Write("master/master.d/test.conf", "rest_cherrypy: {"+settings+"}")
		if got := f.Run("salt-api"); got.Status != 1 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: want %q, got %+v", settings, want, got)
		}
	}
}
