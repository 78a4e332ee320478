package returners_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/value"
)

// newSlackServer keeps to Slack's documentation of incoming webhooks: JSON, known hooks, and a message a second.
func newSlackServer(t *testing.T) (address string, messages <-chan *value.Dict) {
	posted := make(chan *value.Dict, 10)
	var mu sync.Mutex
	var last time.Time
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch body, _ := io.ReadAll(r.Body); {
		case r.URL.Path != "/services/T0/B0/hunter2":
			http.Error(w, "no_service", http.StatusNotFound)
		case r.Header.Get("Content-Type") != "application/json" || !json.Valid(body) || len(body) > 40_000:
			http.Error(w, "invalid_payload", http.StatusBadRequest)
		case time.Since(last) < time.Second:
			w.Header().Set("Retry-After", "1")
			http.Error(w, "rate_limited", http.StatusTooManyRequests)
		default:
			last = time.Now()
			posted <- parse(t, string(body))
			fmt.Fprint(w, "ok")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/services/T0/B0/hunter2", posted
}

func TestSlack(t *testing.T) {
	address, messages := newSlackServer(t)
	f := fleettest.New(t, open)
	f.Write("salt/web.sls", "a: {test.succeed_with_changes: []}\nb: {test.fail_without_changes: []}\nc: {test.nop: []}")
	f.Configure("web1", "slack_webhook: {show_tasks: true, webhook: '"+address+"'}")
	call := func(words ...string) *value.Dict {
		result := f.RunAt("web1", "", "salt-call", append(words, "--return", "slack_webhook")...)
		if len(messages) == 0 {
			t.Fatalf("nothing was posted: %s", result.Stderr)
		}
		return <-messages
	}
	message := call("state.apply", "web")
	expect(t, "heading", at("attachments:0:fallback", message), "web1 | Failed")
	expectIn(t, at("attachments:0:text", message), "Function: state.apply\nFunction Args: ['web']\nJID: 2", "Total: 3\nDuration: ")
	expect(t, "counts", at("attachments:1:title", message)+at("attachments:2:title", message)+at("attachments:3:title", message), "Unchanged: 1Changed: 1Failed: 1")
	expect(t, "tasks", at("attachments:3:fields:0:value", message), "web.sls | b")

	message = call("test.echo", "<!channel> & "+strings.Repeat("x", 50_000)) // too soon after the first
	expectIn(t, at("attachments:1:title", message), "Return: &lt;!channel&gt; &amp; xx", "x…")

	failure := f.RunAt("web1", "", "salt-call", "test.ping", "--return", "slack_webhook").Stderr
	expect(t, "a success", failure+at("attachments:0:fallback", <-messages), "web1 | Succeeded")
	f.Configure("web1", "slack_webhook.webhook: "+address+"x")
	failure = f.RunAt("web1", "", "salt-call", "test.ping", "--return", "slack_webhook").Stderr
	if expectIn(t, failure, "404: no_service", "will try again"); strings.Contains(failure, "hunter2") {
		t.Errorf("the webhook was logged: %s", failure)
	}
}
