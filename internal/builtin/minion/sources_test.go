//go:build unix

package minion_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
	"github.com/rogpeppe/go-internal/txtar"
)

func TestHTTPSourceAndThePillarCache(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, _, _ := r.BasicAuth(); user != "ops" || r.URL.Path == "/stranger" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"turn": %d}`, asked.Add(1))
	}))
	defer server.Close()
	tr := newTree(t, txtar.Parse([]byte(`-- minion.d/pillar.conf --
pillar_cache: true
ext_pillar: [{http_json: {url: '`+server.URL+`/%s', auth: [ops, pw]}}]`)))
	pillars, err := minion.NewPillars(tr.opts, nil, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		req  pillar.Request
		want string
	}{
		{pillar.Request{ID: "web"}, "{'turn': 1}"},
		{pillar.Request{ID: "web"}, "{'turn': 1}"},
		{pillar.Request{ID: "db"}, "{'turn': 2}"},
		{pillar.Request{ID: "web", Fresh: true}, "{'turn': 3}"},
		{pillar.Request{ID: "stranger"}, "answered 403 Forbidden"},
	} {
		data, err := pillars.Compile(t.Context(), c.req)
		if got := value.Repr(data); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %s, %v; want %s", c.req, got, err, c.want)
		}
	}
}
