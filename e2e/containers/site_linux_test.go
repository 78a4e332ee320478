//go:build integration

package containers

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

// A site is a master, and a host on which salt-call runs.
type site struct {
	*fleettest.Fleet
	t *testing.T
	// said is all that salt-call has printed and logged.
	said strings.Builder
}

func newSite(t *testing.T, masterConfig, minionConfig string) *site {
	s := &site{t: t}
	s.sh("true")
	t.Setenv("DOCKER_CONFIG", "/run/docker-config")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	s.Fleet = fleettest.New(t, masterConfig)
	s.configure(minionConfig)
	return s
}

func (s *site) configure(more string) {
	s.Configure("host", fmt.Sprintf("file_client: local\nfile_roots: {base: [%s]}\npillar_roots: {base: [%s]}\n%s", s.Path("salt"), s.Path("pillar"), more))
}

func (s *site) sh(script string) string {
	s.t.Helper()
	return hosttest.Shell(s.t, script)
}

func (s *site) run(words ...string) fleettest.Result {
	got := s.RunAt("host", "", "salt-call", append([]string{"--out=json", "--log-level=debug"}, words...)...)
	s.said.WriteString(got.Stdout + got.Stderr)
	return got
}

// call returns a function's result as compact JSON, with its keys sorted.
func (s *site) call(words ...string) string {
	s.t.Helper()
	var all struct{ Local any }
	if got := s.run(words...); json.Unmarshal([]byte(got.Stdout), &all) != nil {
		s.t.Fatalf("%q gave %+v", words, got)
	}
	return compact(all.Local)
}

func compact(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // it came from JSON
	return strings.TrimSpace(text.String())
}

// expect fails unless text has each part. One that begins with ! must not be there.
func (s *site) expect(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if sought, banned := strings.CutPrefix(part, "!"); strings.Contains(text, sought) == banned {
			s.t.Errorf("want %s in %.3000s", part, text)
		}
	}
}

func (s *site) fails(want string, words ...string) {
	s.t.Helper()
	got := s.run(words...)
	if got.Status == 0 {
		s.t.Errorf("%q did not fail: %s", words, got.Stdout)
	}
	s.expect(got.Stdout+got.Stderr, want)
}

// A run is the results of states, joined.
type run struct {
	pending, failed, changed int
	text                     string // their changes, comments and warnings
}

func (s *site) apply(sls string, words ...string) (r run) {
	s.t.Helper()
	s.Write("salt/it.sls", sls)
	var results map[string]struct {
		Result   *bool
		Changes  map[string]any
		Comment  string
		Warnings []string
	}
	if text := s.call(append([]string{"state.apply", "it"}, words...)...); json.Unmarshal([]byte(text), &results) != nil {
		s.t.Fatalf("%s gave %s", sls, text)
	}
	for _, result := range results {
		if result.Result == nil {
			r.pending++
		} else if !*result.Result {
			r.failed++
		}
		r.changed += min(len(result.Changes), 1)
		r.text += fmt.Sprintln(compact(result.Changes), result.Comment, result.Warnings)
	}
	return r
}

func (s *site) settled(sls string) {
	s.t.Helper()
	for _, words := range [][]string{{"test=True"}, nil} {
		if r := s.apply(sls, words...); r.pending+r.failed+r.changed > 0 {
			s.t.Fatalf("%s is not settled: %+v", sls, r)
		}
	}
}

// converge has a dry run foresee changes and make none, a real run make them, and a further one find nothing to do.
func (s *site) converge(sls string) (foreseen, done string) {
	s.t.Helper()
	dry, again, applied := s.apply(sls, "test=True"), s.apply(sls, "test=True"), s.apply(sls)
	if dry.pending == 0 || dry.failed+applied.failed > 0 || again.pending != dry.pending || applied.changed != dry.pending {
		s.t.Fatalf("%s\na dry run gave %+v\nanother %+v\nand a real one %+v", sls, dry, again, applied)
	}
	s.settled(sls)
	return dry.text, applied.text
}

func (s *site) refuses(sls string, parts ...string) {
	s.t.Helper()
	r := s.apply(sls)
	if r.failed == 0 {
		s.t.Errorf("%s did not fail: %+v", sls, r)
	}
	s.expect(r.text, parts...)
}

// state declares one, with arguments in YAML's flow style.
func state(id, function string, arguments ...string) string {
	sls := fmt.Sprintf("%s %s:\n  %s:\n    - name: %s\n", function, id, function, id)
	for _, argument := range arguments {
		sls += "    - " + argument + "\n"
	}
	return sls
}
