package vault

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestPolicies(t *testing.T) {
	m := Minion{ID: "Web{grains[os]}", Grains: value.DictOf("os", "Root"), Pillar: value.DictOf("app", value.DictOf("roles", value.NewList("a", "b")))}
	for pattern, want := range map[string]string{
		"m/{minion}":                          "[m/web{grains[os]}] <nil>",
		"{grains[os]}/{pillar[app][roles]}/x": "[root/a/x root/b/x] <nil>",
		"r/{pillar[none]}":                    "[] <nil>",
		"{grains[os]}":                        "the policy root",
		"{id}":                                "must be {minion}",
	} {
		got := fmt.Sprint((&Login{config: config{Policies: []string{pattern}}}).Policies(m))
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", pattern, got, want)
		}
	}
	if _, err := (&Login{}).Issue(t.Context(), m, "", nil); err == nil || !strings.Contains(err.Error(), "no pattern") {
		t.Errorf("a token without policies, which would inherit the master's: %v", err)
	}
}

func TestATokenIsNotRedirectedIntoTheClear(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token was sent without TLS") }))
	defer plain.Close()
	standby := httptest.NewTLSServer(http.RedirectHandler(plain.URL, http.StatusTemporaryRedirect))
	defer standby.Close()
	s, err := newServer(standby.URL, "", false)
	if err == nil {
		_, err = s.call(t.Context(), "s3cret", http.MethodGet, "secret/db", nil)
	}
	if err == nil || !strings.Contains(err.Error(), "api_addr") {
		t.Errorf("got %v", err)
	}
}
