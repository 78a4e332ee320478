package api

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

func signature(body, secret string) []string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return []string{"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil))}
}

// follow opens /events, and returns a function that gives the next line with some text, or "" once the stream ends.
func (s *site) follow(session []string) func(text string) string {
	response := s.open("GET /events", "", session...)
	s.t.Cleanup(func() { response.Body.Close() })
	time.AfterFunc(2*time.Minute, func() { response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func(text string) string {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return lines.Text()
			}
		}
		s.Check(lines.Err())
		return ""
	}
}

func TestHooksReachBothStreams(t *testing.T) {
	t.Parallel()
	s := newSite(t, "webhook_secrets: {push: hush}")
	session := s.login("dev")
	next := s.follow(session)
	socket, _, err := websocket.Dial(t.Context(), "ws://"+s.address+"/ws/"+session[1], nil) //nolint:bodyclose // the socket owns it
	s.Check(err)
	s.Check(socket.Write(t.Context(), websocket.MessageText, []byte("websocket client ready")))

	for _, proof := range [][]string{nil, session, signature(`{"n": 0}`, "guess"), signature("another body", "hush"), {"X-Gitlab-Token", "guess"}} {
		s.expect(s.do("POST /hook/push", `{"n": 0}`, proof...), 401)
		s.expect(s.do("POST /hook/x/../push/", `{"n": 0}`, proof...), 401)
	}
	s.expect(s.do("POST /hook/other", `{"n": 0}`, signature(`{"n": 0}`, "hush")...), 401)
	s.expect(s.do("POST /hook/a%0Ab", `{"n": 0}`, session...), 400)
	for n, c := range []struct {
		path  string
		proof []string
	}{{"push", signature(`{"n": 1}`, "hush")}, {"push/lab", []string{"X-Gitlab-Token", "hush"}}, {"other", session}} {
		s.expect(s.do("POST /hook/"+c.path, fmt.Sprintf(`{"n": %d}`, n+1), c.proof...), 200, `{"success": true}`)
		line := next(`{"tag": "salt/netapi/hook`)
		if !strings.Contains(line, `hook/`+c.path+`"`) || !strings.Contains(line, fmt.Sprintf(`"post": {"n": %d}`, n+1)) || strings.Contains(line, c.proof[1]) {
			t.Errorf("the event of %s is %s", c.path, line)
		}
	}
	for {
		_, message, err := socket.Read(t.Context())
		if s.Check(err); strings.HasPrefix(string(message), `data: {"tag": "salt/netapi/hook/other"`) {
			break
		}
	}
	s.Check(socket.CloseNow())
}

func TestAStreamOutlivesTheMasterAndEndsWithItsToken(t *testing.T) {
	t.Parallel()
	s := newSite(t, "webhook_disable_auth: true")
	next := s.follow(s.login("dev"))
	s.Daemon(fleettest.Master).Stop()
	s.StartMaster(s.config)
	lines := make(chan string, 1)
	awaitLine := func(text string) string {
		go func() { lines <- next(text) }()
		s.Await("the stream", func() bool { return s.do("POST /hook/again", "").StatusCode == 200 && len(lines) > 0 })
		return <-lines
	}
	if line := awaitLine("tag: salt/netapi/hook/again"); line == "" {
		t.Fatal("the stream ended with the master")
	}
	s.Run("salt-run", "auth.revoke", "user=dev")
	if line := awaitLine("no event says this"); line != "" {
		t.Errorf("the stream gave %s", line)
	}
}

func TestOnlyItsCallerReadsASecretResult(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	admin := s.login("admin")
	own, other := s.follow(admin), s.follow(s.login("dev"))
	for command, secret := range map[string]string{
		`"client": "wheel_async", "fun": "config.values"`:                "sesame",
		`"client": "wheel", "fun": "key.gen_accept", "id_": "new1"`:      "PRIVATE KEY",
		`"client": "runner", "fun": "config.get", "key": "sharedsecret"`: "sesame",
	} {
		s.expect(s.do("POST /", "{"+command+"}", admin...), 200)
		if line := own(`/ret", "data"`); !strings.Contains(line, secret) {
			t.Errorf("of %s, its caller reads %.300s", command, line)
		}
		if line := other(`/ret", "data"`); strings.Contains(line, secret) || !strings.Contains(line, `"success": true`) {
			t.Errorf("of %s, another user reads %.300s", command, line)
		}
	}
}
