package kube

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

// scripted returns the client of a server that gives each reply in turn, to a request whose query has the text before it.
func scripted(t *testing.T, script ...string) *Client {
	var turn atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i := 2 * int(turn.Add(1)-1)
		if i >= len(script) || !strings.Contains(r.URL.RawQuery, script[i]) {
			t.Errorf("request %d is unexpected: %s", i/2+1, r.URL)
			http.Error(w, "unexpected", http.StatusTeapot)
			return
		}
		var status int
		if _, err := fmt.Sscan(script[i+1], &status); err == nil {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(status)
		}
		fmt.Fprintln(w, script[i+1])
	}))
	t.Cleanup(server.Close)
	config := "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '" + server.URL + "'}}]}"
	c, err := Open(t.Context(), Login{Data: base64.StdEncoding.EncodeToString([]byte(config))})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func object(name string) string {
	return fmt.Sprintf(`{"metadata": {"name": %q, "resourceVersion": %[1]q}}`, name)
}

func TestFollowingOutlastsPagesThrottlingAndLostHistory(t *testing.T) {
	c := scripted(t,
		"limit=500", "429",
		"limit=500", `{"metadata": {"continue": "more"}, "items": [`+object("a")+`]}`,
		"continue=more", `{"metadata": {"resourceVersion": "1"}, "items": [`+object("b")+`]}`,
		"resourceVersion=1", `{"type": "DELETED", "object": `+object("a")+"}\n"+`{"type": "BOOKMARK", "object": `+object("2")+"}",
		"resourceVersion=2", `{"type": "ERROR", "object": {"code": 410}}`,
		"limit=500", `{"metadata": {"resourceVersion": "3"}, "items": []}`,
		"resourceVersion=3", "403",
	)
	ctx, stop := context.WithCancel(t.Context())
	var told []string
	c.Follow(ctx, Builtin("Pod").In("shop", ""), "app=web", Follower{
		All: func(all []*value.Dict) { told = append(told, fmt.Sprint("all ", len(all))) },
		One: func(one *value.Dict, gone bool) { told = append(told, fmt.Sprint(versionOf(one), " ", gone)) },
		Trouble: func(err error) {
			if err != nil {
				told = append(told, err.Error())
				stop()
			}
		},
	})
	if want := []string{"all 2", "a true", "all 0", "Kubernetes answers 403 Forbidden: 403"}; !slices.Equal(told, want) {
		t.Errorf("got %q, want %q", told, want)
	}
}

func TestARefusalThatQuotesASecretIsMasked(t *testing.T) {
	c := scripted(t, "dryRun=All", "400 a webhook dislikes hunter2, or aHVudGVyMg==")
	_, err := c.Write(t.Context(), Write{Ref: Builtin("Secret").In("shop", "login"), Body: value.DictOf("data", value.DictOf("password", "aHVudGVyMg=="))}, true)
	if err == nil || !strings.HasSuffix(err.Error(), "dislikes **********, or **********") {
		t.Errorf("got %v", err)
	}
}

func TestAControllersChangeIsNotForeseenAsOurs(t *testing.T) {
	c := scripted(t, "", object("1"), "dryRun", object("2"), "", object("2"), "dryRun", object("2"))
	live, after, err := c.Foresee(t.Context(), Write{Ref: Builtin("Pod").In("shop", "web"), Body: value.NewDict(0)})
	if diff, _ := Diff(live, after.Object); err != nil || diff != "" {
		t.Errorf("got the diff %q and the error %v", diff, err)
	}
}

func TestAListWhosePagesExpireIsReadWhole(t *testing.T) {
	c := scripted(t,
		"limit=500", `{"metadata": {"continue": "more"}, "items": [`+object("gone")+`]}`,
		"continue=more", "410",
		"labelSelector=app", `{"metadata": {"resourceVersion": "2"}, "items": [`+object("a")+`]}`,
	)
	objects, version, err := c.List(t.Context(), Builtin("Pod").In("shop", ""), "app")
	if err != nil || version != "2" || len(objects) != 1 || versionOf(objects[0]) != "a" {
		t.Errorf("got %v of version %s, %v", objects, version, err)
	}
}
