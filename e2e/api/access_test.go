package api

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// A caller has a session's id for the routes that take one, and a proof for those that want it in the body.
type caller struct {
	session, proof string
}

func (s *site) caller(user string, lifetime int) caller {
	login := fmt.Sprintf(`{%s, "token_expire": %d}`, password(user), lifetime)
	return caller{s.do("POST /login", login).at("return:0:token").(string), fmt.Sprintf(`"token": %q`, s.do("POST /token", login).at("0:token"))}
}

type attempt struct {
	request, fields string
	anyMember       bool // every user with a rule may
}

func attempts(clients []value.Value) []attempt {
	const job = `"tgt": "web1", "fun": "test.echo", "arg": ["x"]`
	all := []attempt{
		{"GET /minions", "", false}, {"GET /minions/{id}", "", false}, {"POST /minions", job, false},
		{"GET /jobs", "", false}, {"GET /jobs/{jid}", "", false},
		{"GET /keys", "", false}, {"GET /keys/{id}", "", false}, {"POST /keys", `"mid": "new1"`, false},
		{"GET /events", "", true}, {"GET /ws", "", true}, {"GET /ws/{token}", "", true},
		{"POST /hook", "", true}, {"POST /hook/{tag}", "", true}, {"GET /stats", "", true},
	}
	for _, name := range clients {
		kind, _, _ := strings.Cut(name.(string), "_")
		fields := map[string]string{"local": job, "ssh": job, "runner": `"fun": "test.arg"`, "wheel": `"fun": "key.list_all"`}[kind]
		fields += fmt.Sprintf(`, "client": %q`, name)
		all = append(all, attempt{"POST /", fields, false}, attempt{"POST /run", fields, false})
	}
	return all
}

func (s *site) try(a attempt, c caller) int {
	request := strings.NewReplacer("{id}", "web1", "{jid}", "20260101000000000000", "{tag}", "a/b", "{token}", c.session).Replace(a.request)
	var body string
	if strings.HasPrefix(request, "POST") {
		body = "{" + strings.Join(slices.DeleteFunc([]string{a.fields, c.proof}, func(part string) bool { return part == "" }), ", ") + "}"
	}
	response := s.open(request, body, "X-Auth-Token", c.session,
		"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==")
	response.Body.Close()
	return response.StatusCode
}

func TestEveryRouteAndClientAsksWhoCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.Write("master/roster", "web1: {host: 127.0.0.1, port: 1}")
	s.AddMinion("web1", "")
	expired, revoked := s.caller("admin", 1), s.caller("dev", 600)
	s.Run("salt-run", "auth.revoke", "user=dev")
	time.Sleep(time.Second)
	limited := s.caller("dev", 600)
	callers := map[string]caller{
		"a stranger":           {},
		"a guesser":            {strings.Repeat("a", 40), `"token": "` + strings.Repeat("a", 64) + `"`},
		"an empty token":       {"", `"token": "", "eauth": ""`},
		"an expired token":     expired,
		"a revoked token":      revoked,
		"a user with no rules": s.caller("nobody", 600),
		"a limited user":       limited,
	}
	all := attempts(value.Listed(s.do("GET /", "").at("clients")))
	jobs := func() string { return s.Run("salt-run", "jobs.list_jobs", "--out=json").Stdout }
	for _, a := range all {
		for who, c := range callers {
			if status := s.try(a, c); (status == http.StatusUnauthorized) == (a.anyMember && c == limited) {
				t.Errorf("%s {%s} answers %s with %d", a.request, a.fields, who, status)
			}
		}
	}
	ran := regexp.MustCompile(`test\.echo|grains\.items|test\.arg`)
	if listed := jobs(); ran.MatchString(listed) || strings.Contains(s.Run("salt-key", "-L").Stdout, "new1") {
		t.Errorf("something ran: %s", listed)
	}

	admin := s.caller("admin", 600)
	for _, a := range all {
		if status := s.try(a, admin); status >= http.StatusMultipleChoices {
			t.Errorf("%s {%s} answers the administrator with %d", a.request, a.fields, status)
		}
	}
	if listed := jobs(); !ran.MatchString(listed) {
		t.Errorf("the administrator's jobs are not listed: %s", listed)
	}
	s.checkNoneIsLeftOut(all)
}

func (s *site) checkNoneIsLeftOut(tried []attempt) {
	open := []string{
		"GET /", "GET /login", "POST /login", "POST /token", "POST /logout", // tested with sessions
		"GET /openapi.json", "GET /app", "GET /app/{path}", "GET /static/{path}", "GET /favicon.ico",
	}
	paths := s.do("GET /openapi.json", "").at("paths").(*value.Dict)
	for _, path := range paths.Names() {
		for _, method := range []string{"GET", "POST"} {
			request := method + " " + path
			if paths.Dict(path).Has(strings.ToLower(method)) && !slices.Contains(open, request) &&
				!slices.ContainsFunc(tried, func(a attempt) bool { return a.request == request }) {
				s.t.Errorf("%s was not tried", request)
			}
		}
	}
}

func TestSessions(t *testing.T) {
	t.Parallel()
	s := newSite(t, "trusted_origins: ['https://gui.example.com']")
	s.expect(s.do("GET /login", ""), 200, "Please log in")
	for _, route := range []string{"POST /login", "POST /token"} {
		s.expect(s.do(route, `{"username": "admin", "password": "wrong", "eauth": "sharedsecret"}`), 401)
	}
	s.expect(s.do("POST /login", `{"username": "admin"}`), 401, "eauth")
	s.expect(s.do("POST /logout", ""), 401)
	s.expect(s.do("GET /stats", "", "Authorization", "Bearer a.b.c"), 401)

	session := s.login("admin")
	cookie := "session_id=" + session[1]
	for origin, status := range map[string]int{s.url: 200, "https://gui.example.com": 200, "https://other.example.com": 401} {
		s.expect(s.do("GET /keys", "", "Cookie", cookie, "Origin", origin), status)
		s.expect(s.do("GET /keys", "", session[0], session[1], "Origin", origin), 200)
	}
	s.expect(s.do("GET /keys", "", "Cookie", cookie, "Sec-Fetch-Site", "cross-site"), 401)
	preflight := s.do("OPTIONS /", "", "Origin", "https://other.example.com", "Access-Control-Request-Method", "POST")
	if h := preflight.Header; h.Get("Access-Control-Allow-Origin") != "https://other.example.com" || !strings.Contains(h.Get("Access-Control-Allow-Headers"), "X-Auth-Token") {
		t.Errorf("the preflight has %v", h)
	}

	s.expect(s.do("POST /logout", "", session...), 200, "cleared")
	s.expect(s.do("GET /keys", "", session...), 401)
	if tokens := s.Run("salt-run", "auth.list_tokens").Stdout; strings.Contains(tokens, "admin") {
		t.Errorf("the token outlived its session: %s", tokens)
	}
}

func TestAddressLists(t *testing.T) {
	t.Parallel()
	s := newSite(t, "api_acl: {users: {ADMIN: [192.0.2.1], '*': [127.0.0.0/8]}}")
	token := strings.Trim(s.Run("salt-run", "auth.mk_token", "eauth=sharedsecret", "username=admin", "password=sesame", "--out=json").Stdout, "\n")
	token = reply{body: token}.at("token").(string)
	const ping = `{"client": "local", "tgt": "*", "fun": "test.ping", `
	s.expect(s.do("POST /login", "{"+password("admin")+"}"), 401, "address")
	s.expect(s.do("POST /run", ping+password("admin")+"}"), 401, "address")
	s.expect(s.do("POST /run", ping+`"token": "`+token+`"}`), 401, "address")
	s.expect(s.do("GET /events?token="+token, ""), 401, "address")
	s.expect(s.do("POST /run", ping+password("dev")+"}"), 200)

	closed := newSite(t, "authorized_ips: [192.0.2.1]")
	closed.expect(closed.do("GET /", "", "Remote-Addr", "192.0.2.1"), 403)
	s.expectRefusal("admin,,127.0.0.1,POST /login,,,,refused,This user may not call from this address")
	closed.expectRefusal("authorized_ips")
}

// expectRefusal waits for a record of the API's own, and returns all of those as CSV.
func (s *site) expectRefusal(text string) (trail string) {
	s.Await("the record with "+text, func() bool {
		trail = s.Run("salt-run", "audit.export", "csv", "kind=api").Stdout
		return strings.Contains(trail, text)
	})
	return trail
}

func TestTheAPIsOwnRefusalsAreAudited(t *testing.T) {
	t.Parallel()
	s := newSite(t, "webhook_secrets: {push: hush}")
	session := s.login("dev")
	next := s.follow(session)
	s.expect(s.do("GET /ws/mistyped-token", ""), 401)
	s.expect(s.do("POST /hook/push", "{}"), 401)
	s.expect(s.do("GET /events", "", s.login("nobody")...), 401)
	s.expectRefusal("nobody,,127.0.0.1,GET /events,,,,refused")
	if trail := s.expectRefusal("This hook needs"); strings.Contains(trail, "mistyped-token") || !strings.Contains(trail, "GET /ws/") {
		t.Errorf("the trail has %s", trail)
	}
	s.expect(s.do("POST /hook/last", "{}", session...), 200)
	for line := next("tag: "); line != "tag: salt/netapi/hook/last"; line = next("tag: ") {
		if line == "" || strings.Contains(line, "refused") {
			t.Fatalf("a reader was sent %q", line)
		}
	}
}

func TestTheClientSSHHasNoWayRoundItsGuards(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.Write("master/roster", "web1: {host: 127.0.0.1, port: 1}")
	const aim = `{"client": "ssh", "tgt": "web1", `
	for _, shell := range []string{`"fun": "id", "raw_shell": true`, `"fun": "ssh._raw", "arg": ["id"]`, `"fun": ["ssh._raw"], "arg": [["id"]]`} {
		s.expect(s.do("POST /run", aim+shell+", "+password("admin")+"}"), 401, "netapi_allow_raw_shell")
	}
	s.expect(s.do("POST /run", aim+`"fun": "saltutil.find_job", "arg": ["1"], `+password("dev")+"}"), 401, "may not run")
	s.expect(s.do("POST /run", aim+`"fun": "test.ping", "module_executors": ["sudo"], `+password("dev")+"}"), 400, "module_executors")
}
