package api

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

const logins = `
auto_accept: true
sharedsecret: sesame
token_expire_user_override: true
netapi_enable_clients: [local, local_async, local_batch, local_subset, runner, runner_async, wheel, wheel_async, ssh]
external_auth:
  sharedsecret:
    admin: ['.*', '@runner', '@wheel']
    dev: [test.ping]
`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func freeAddress() (address string, port int) {
	port = hosttest.FreePort()
	return fmt.Sprint("127.0.0.1:", port), port
}

// A site is a fleet with its API.
type site struct {
	*fleettest.Fleet
	t            testing.TB
	address, url string
	config       string
	client       *http.Client
}

// newSite starts a master and salt-api, with further settings for rest_cherrypy.
func newSite(t *testing.T, settings string) *site {
	t.Helper()
	address, port := freeAddress()
	config := logins + fmt.Sprintf("rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true, %s}\n", port, settings)
	s := &site{Fleet: fleettest.New(t, config), t: t, address: address, url: "http://" + address, config: config, client: &http.Client{Transport: &http.Transport{}}}
	s.StartAPI()
	return s
}

type reply struct {
	*http.Response
	body string
}

// open sends a request such as "POST /run". The body is JSON unless headers, in pairs, say otherwise.
func (s *site) open(request, body string, headers ...string) *http.Response {
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return must(s.client.Do(r))
}

func (s *site) do(request, body string, headers ...string) reply {
	response := s.open(request, body, headers...)
	defer response.Body.Close()
	return reply{response, string(must(io.ReadAll(response.Body)))}
}

// at returns what a path such as "return:0:web1" leads to.
func (r reply) at(path string) value.Value {
	parsed, _ := json.Load(r.body, nil)
	found, _ := value.Traverse(parsed, path, ":")
	return found
}

func (s *site) expect(r reply, status int, texts ...string) {
	s.t.Helper()
	for _, text := range append(texts, "") {
		if r.StatusCode != status || !strings.Contains(r.body, text) {
			s.t.Errorf("%s %s: want %d with %q, got %d: %s", r.Request.Method, r.Request.URL, status, text, r.StatusCode, r.body)
			return
		}
	}
}

func password(user string) string {
	return fmt.Sprintf(`"username": %q, "password": "sesame", "eauth": "sharedsecret"`, user)
}

// login returns the header of a new session.
func (s *site) login(user string) []string {
	s.t.Helper()
	r := s.do("POST /login", "{"+password(user)+"}")
	s.expect(r, http.StatusOK)
	return []string{"X-Auth-Token", r.Header.Get("X-Auth-Token")}
}
