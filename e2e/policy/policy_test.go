// Package policy tests Rego rules on whole fleets. It is the only test that links OPA.
package policy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/policy/evaluator"
)

// TestMain is also brine-policy, when it is started by that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == policy.Program {
		if err := evaluator.Serve(context.Background(), os.Stdin, os.Stdout); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

// A site is a fleet whose master has a policy.
type site struct {
	*fleettest.Fleet
	t              *testing.T
	rules, program string
}

// install puts the evaluator in PATH, and makes a folder for rules.
func install(t *testing.T) site {
	s := site{t: t, rules: t.TempDir(), program: filepath.Join(t.TempDir(), policy.Program)}
	own, err := os.Executable()
	if err == nil {
		err = os.Symlink(own, s.program)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(s.program)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return s
}

func start(t *testing.T, rules, masterConfig string) site {
	s := install(t)
	s.setRules(rules)
	s.Fleet = fleettest.New(t, fmt.Sprintf("auto_accept: true\npolicy_dir: %s\npolicy_timeout: 60\n%s", s.rules, masterConfig))
	return s
}

func (s site) setRules(text string) {
	if err := os.WriteFile(filepath.Join(s.rules, "site.rego"), []byte(text), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

func (s site) expect(r fleettest.Result, succeeds bool, texts ...string) {
	s.t.Helper()
	for _, text := range append(texts, "") {
		if r.Status == 0 != succeeds || !strings.Contains(r.Stdout+r.Stderr, text) {
			s.t.Errorf("want success %v and %q, got status %d:\n%s%s", succeeds, text, r.Status, r.Stdout, r.Stderr)
			return
		}
	}
}

func (s site) expectFile(name string, exists bool) {
	s.t.Helper()
	if _, err := os.Stat(s.Path(name)); err == nil != exists {
		s.t.Errorf("%s: want it to exist: %v, got %v", name, exists, err)
	}
}

func TestTheExample(t *testing.T) {
	s := start(t, "", "")
	s.Check(os.Remove(filepath.Join(s.rules, "site.rego")), os.CopyFS(s.rules, os.DirFS("../../examples/policy/policy")))
	s.AddMinion("db1", "")
	s.AddMinion("web1", "")
	s.expect(s.Run("salt", "*", "cmd.run", "true"), false, "the policy denies cmd.run: db1 is a database")
	s.expect(s.Run("salt", "web1", "cmd.run", "true"), true)
	s.expect(s.Run("salt", "web1", "state.single", "file.managed", s.Path("open"), "mode=666"), false, "no file may be open")
	s.expect(s.Run("salt", "web1", "state.single", "file.managed", s.Path("open"), "mode=644"), true)
	s.expect(s.Run("doctor"), true, "the rules for each job compile", "the rules for each state compile")
}
