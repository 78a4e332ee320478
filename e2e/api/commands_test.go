package api

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/value"
)

const form = "application/x-www-form-urlencoded"

func TestCommandsInEveryFormat(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.AddMinion("web1", "")
	s.AddMinion("web2", "")
	session := s.login("admin")
	const echoed = `{"return": [{"web1": {"args": [1, "a;b"], "kwargs": {"k": "é 5%"}}}]}`
	for _, c := range []struct{ kind, body, want string }{
		{form, "client=local&tgt=web1&fun=test.arg_clean&arg=1&arg=a;b&arg=k=%C3%A9+5%", echoed},
		{"text/yaml", "client: local\r\ntgt: web1\r\nfun: test.arg_clean\r\narg: [1, a;b]\r\nkwarg: {k: é 5%}\r\n", echoed},
		{"text/plain;charset=UTF-8", "\ufeff" + `{"client": "local", "tgt": ["web1"], "tgt_type": "list", "fun": "test.arg_clean", "arg": [1, "a;b", "k=é 5%"], "batch": null}`, echoed},
		{form, "client=local&tgt=web1&fun=test.ping&timeout=9&full_return=true", `"retcode": 0, "jid": "2`},
		{form, "client=local_batch&tgt=web*&fun=test.ping&batch=50%", `{"return": [{"web1": true}, {"web2": true}]}`},
		{form, "client=local&tgt=web1&fun=test.providers", `"cmdmod": "cmd"`},
		{form, "client=local_async&tgt=nobody&fun=test.ping", `{"return": [{}]}`},
		{"application/json", `{"client": "local", "tgt": "web1", "fun": ["test.ping", "test.echo"], "arg": [[], ["x"]]}`, `{"test.ping": true, "test.echo": "x"}`},
		{"application/json", `{"client": "runner", "fun": "test.arg", "arg": ["1", "a=2"], "kwarg": {"b": "3"}, "c": 4}`, `{"args": [1], "kwargs": {"a": 2, "b": "3", "c": 4}}`},
		{form, "client=runner&fun=test.arg&full_return=true", `"user": "admin"`},
		{form, "client=wheel&fun=key.list_all&match=*", `"minions": ["web1", "web2"]`},
		{form, "client=wheel_async&fun=key.list_all", `"tag": "salt/wheel/2`},
	} {
		s.expect(s.do("POST /", c.body, append(session, "Content-Type", c.kind)...), 200, c.want)
	}
	if picked := s.do("POST /", `{"client": "local_subset", "subset": 1, "tgt": "*", "fun": "test.ping"}`, session...); picked.at("return:0").(*value.Dict).Len() != 1 {
		t.Errorf("a subset of one is %s", picked.body)
	}
	s.expect(s.do("GET /keys/web1/", "", append(session, "Accept", "text/xml, application/x-yaml;q=0.9, */*;q=0.1")...), 200, "return:\n  minions:\n    web1: ")
	s.expect(s.do("POST /keys", `{"mid": "web1", `+password("admin")+"}"), 409, "force")

	s.Daemon("web2").Stop()
	var r reply
	s.Await("web2 to be missed", func() bool {
		r = s.do("POST /", `{"client": "local", "tgt": "*", "fun": "test.retcode", "arg": [3], "outcomes": true}`, session...)
		return r.at("outcomes:0:web2:outcome") == "not connected"
	})
	if r.at("return:0:web2") != false || r.at("outcomes:0:web1:retcode") != 3 || r.at("outcomes:0:web1:failed") != true {
		t.Errorf("the outcomes are %s", r.body)
	}
}

func TestFaultyRequestsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, "max_request_body_size: 100000")
	session := s.login("admin")
	const ping = `"client": "local", "tgt": "*", "fun": "test.ping"`
	for _, c := range []struct {
		body, header, setting string
		status                int
		want                  string
	}{
		{`{"client": `, "", "", 400, "not valid application/json"},
		{"", "", "", 400, "must be a mapping"},
		{`[1]`, "", "", 400, "must be a mapping"},
		{"\xff\xfe{\x00", "", "", 400, "UTF-8"},
		{strings.Repeat("[", 50000), "", "", 400, "not valid"},
		{strings.Repeat("[", 50000), "Content-Type", "text/yaml", 400, "not valid"},
		{`{"client": "<script>"}`, "", "", 400, "&lt;script&gt;"},
		{`{"client": "local", "fun": "test.ping"}`, "", "", 400, "tgt"},
		{`{"client": "local", "tgt": "*", "fun": 1}`, "", "", 400, "fun must"},
		{`{"client": "runner", "fun": "nodot"}`, "", "", 400, "module.function"},
		{`{` + ping + `, "kwarg": 1}`, "", "", 400, "kwarg"},
		{`{` + ping + `, "batch": "some"}`, "", "", 400, "size of a batch"},
		{`{` + ping + `, "jid": "1"}`, "", "", 400, "jid"},
		{`{"client": "local_async", "tgt": "*", "fun": "test.ping", "batch": 1}`, "", "", 400, "batch"},
		{`{"client": "ssh", "tgt": "*", "fun": "id", "raw_shell": true}`, "", "", 401, "netapi_allow_raw_shell"},
		{`{` + ping + `}`, "Content-Type", "text/xml", 406, "Content-Type"},
		{`{` + ping + `}`, "Accept", "text/xml", 406, "Accept"},
		{`{` + ping + `}` + strings.Repeat(" ", 100000), "", "", 413, "max_request_body_size"},
		{`{"client": "runner", "fun": "test.sleep", "arg": [30], "timeout": 2}`, "", "", 504, "still at work"},
	} {
		headers := session
		if c.header != "" {
			headers = append(headers, c.header, c.setting)
		}
		s.expect(s.do("POST /", c.body, headers...), c.status, c.want)
	}
	s.Daemon(fleettest.Master).Stop()
	s.expect(s.do("POST /", `{`+ping+`}`, session...), 503, "not available")
}

func TestStalledClientsAreCutOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, "socket_timeout: 1, max_request_body_size: 1000")
	const head = "POST /run HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
	for sent, want := range map[string]int{
		head:                                0,
		head + "Content-Length: 9\r\n\r\n{": 408,
		head + "Content-Length: 999999999\r\n\r\n":                                      413,
		head + "Transfer-Encoding: chunked\r\n\r\nffff\r\n" + strings.Repeat(" ", 2000): 413,
	} {
		conn := must(net.Dial("tcp", s.address))
		defer conn.Close()
		s.Check(conn.SetDeadline(time.Now().Add(time.Minute)))
		must(io.WriteString(conn, sent))
		text, err := io.ReadAll(conn)
		var status int
		if response, err := http.ReadResponse(bufio.NewReader(strings.NewReader(string(text))), nil); err == nil {
			status = response.StatusCode
			response.Body.Close()
		}
		if err != nil || status != want {
			t.Errorf("%.120q got %q, %v", sent, text, err)
		}
	}
	s.expect(s.do("POST /run", `{"client": "runner", "fun": "test.sleep", "arg": [2], `+password("admin")+"}"), 200) // a slow job is no stall
}
