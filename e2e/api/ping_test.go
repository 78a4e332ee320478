package api

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

// BenchmarkPing is one caller's test.ping of one minion, with the whole fleet in this process.
func BenchmarkPing(b *testing.B) {
	address, port := freeAddress()
	config := logins + fmt.Sprintf("rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true}", port)
	s := &site{Fleet: fleettest.Start(b.TempDir(), config, b.Fatal), t: b, url: "http://" + address, client: http.DefaultClient}
	defer s.Stop()
	s.StartAPI()
	s.AddMinion("web1", "")
	session := s.login("dev")
	for b.Loop() {
		s.expect(s.do("POST /", `{"client": "local", "tgt": "*", "fun": "test.ping"}`, session...), 200, `{"web1": true}`)
	}
}
