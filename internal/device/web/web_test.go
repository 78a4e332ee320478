package web

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/peertest"
	"github.com/brine-project/brine/internal/value"
)

func sessionWith(t *testing.T, server *httptest.Server, extras ...value.Value) *Session {
	t.Cleanup(server.Close)
	return peertest.MustConnect(t, Open, device.Login{
		Host: "127.0.0.1", Port: server.Listener.Addr().(*net.TCPAddr).Port, Credentials: device.Credentials{Username: "ops", Password: "secret"},
		Extras: value.DictOf(append(extras, "timeout", 60)...),
	})
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, password, _ := r.BasicAuth()
	fmt.Fprint(w, strings.Join(strings.Fields(fmt.Sprintln(r.Method, r.RequestURI, password, r.Header.Get("Content-Type"), string(body))), " "))
}

func TestRequests(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echo))
	s := sessionWith(t, server, "transport", "http", "base_url", "/restconf/data/")
	for _, c := range []struct {
		method, link string
		given        *value.Dict
		want         string
	}{
		{"GET", "/if=Gi0%2F1/a b#c?depth=1 2", value.DictOf("params", value.DictOf("q", "a&b=c")),
			"GET /restconf/data/if=Gi0%2F1/a%20b%23c?depth=1%202&q=a%26b%3Dc secret " + restconf},
		{"GET", "x", value.DictOf("params", value.NewList(value.NewList("a", 1), value.NewList("a", "b c"))), "GET /restconf/data/x?a=1&a=b%20c secret " + restconf},
		{"PUT", "x", value.DictOf("data", value.DictOf("a", true)), "PUT /restconf/data/x secret " + restconf + ` {"a": true}`},
		{"POST", server.URL + "/login", value.DictOf("data", value.DictOf("a", "b c"), "headers", value.DictOf(), "auth", value.NewList("u", "other")),
			"POST /login other application/x-www-form-urlencoded a=b+c"},
		{"POST", "", value.DictOf("json", value.NewList(1), "headers", value.DictOf()), "POST /restconf/data secret application/json [1]"},
		{"GET", strings.Replace(server.URL, "127.0.0.1", "localhost", 1) + "/stranger", nil, "GET /stranger " + restconf},
	} {
		if got, err := s.Do(t.Context(), c.method, c.link, c.given); err != nil || got != c.want {
			t.Errorf("got  %v, %v\nwant %s", got, err, c.want)
		}
	}
	for words, given := range map[string]*value.Dict{
		"has a line break":      value.DictOf("headers", value.DictOf("X-Note", "a\r\nX-Admin: 1")),
		"no cookie may have":    value.DictOf("cookies", value.DictOf("a", "b; admin=1")),
		"did you mean 'verify'": value.DictOf("verfy", false),
		"a list of pairs":       value.DictOf("params", value.NewList("a")),
		"proxies":               value.DictOf("proxies", value.DictOf("http", "x")),
	} {
		_, err := s.Do(t.Context(), "GET", "", given)
		peertest.WantError(t, err, words)
	}
}

func TestTLSIsVerified(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", restconf)
		fmt.Fprint(w, `{"b": 1, "a": [null]}`)
	}))
	s, authority := sessionWith(t, server), filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, verify := range []value.Value{false, authority} {
		if got, err := s.Do(t.Context(), "GET", "", value.DictOf("verify", verify)); err != nil || value.Repr(got) != "{'b': 1, 'a': [None]}" {
			t.Errorf("verify=%v gave %v, %v", verify, got, err)
		}
	}
	_, err := s.Do(t.Context(), "GET", "", nil)
	peertest.WantError(t, err, "set verify to")
}

func TestUnrulyDevices(t *testing.T) {
	var drops atomic.Int32
	s := sessionWith(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/stall":
			w.(http.Flusher).Flush()
			fallthrough
		case "/hang":
			<-r.Context().Done()
		case "/flood":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<16))
			}
		case "/drop":
			drops.Add(1)
			panic(http.ErrAbortHandler)
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/away":
			http.Redirect(w, r, "http://localhost:1/", http.StatusFound)
		case "/conflict":
			http.Error(w, "data-exists", http.StatusConflict)
		}
	})), "transport", "http")
	if _, err := s.Do(t.Context(), "GET", "moved", nil); err != nil {
		t.Error(err)
	}
	for _, c := range [][3]string{
		{"PUT", "drop", "closed the connection"}, {"GET", "flood", "limit of 32 MiB"}, {"POST", "conflict", "rejected 'POST /conflict': 409 Conflict data-exists"},
		{"PUT", "moved", "302 Found"}, {"GET", "away", "302 Found http://localhost:1/"},
	} {
		_, err := s.Do(t.Context(), c[0], c[1], nil)
		peertest.WantError(t, err, c[2])
	}
	if drops.Load() != 1 {
		t.Errorf("a write was sent %d times", drops.Load())
	}
	for _, link := range []string{"hang", "stall"} {
		_, err := s.Do(t.Context(), "GET", link, value.DictOf("timeout", 0.1))
		peertest.WantError(t, err, "did not answer by HTTP in time")
	}
}
