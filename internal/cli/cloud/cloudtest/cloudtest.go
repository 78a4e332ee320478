// Package cloudtest runs salt-cloud inside a test, and holds every driver to one life cycle.
package cloudtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/cloud"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// Secret is the credential that a test gives its provider. No run may show it.
const Secret = "dummy-credential-0123456789"

// A Site is a configuration folder whose master is not running.
type Site struct {
	Dir  string
	t    *testing.T
	kind driver.Kind
}

// New makes a Site with the provider `lab`, whose options are YAML. Its machines get their minions through cloud-init.
func New(t *testing.T, kind driver.Kind, provider string) *Site {
	s := &Site{t.TempDir(), t, kind}
	t.Setenv("HOME", s.Dir)
	t.Setenv("SSH_AUTH_SOCK", "")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("GCE_METADATA_HOST", "127.0.0.1:1")
	s.Write("master", fmt.Sprintf("{root_dir: %q, ssh_programs_dir: %[1]q, interface: 127.0.0.1}", s.Dir))
	s.Write("brine-minion-linux-amd64", "a program")
	s.Write("cloud", "keysize: 2048\nminion: {master: 127.0.0.1}\ndeploy_method: cloud-init\nminion_url: http://127.0.0.1/brine\nlog_level_logfile: debug")
	s.Write("cloud.providers.d/lab.conf", "lab:"+indented("driver: "+kind.Name+"\n"+provider))
	return s
}

func indented(text string) string { return strings.ReplaceAll("\n"+text, "\n", "\n  ") + "\n" }

// Write makes a file in the folder, and returns its path.
func (s *Site) Write(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// Profile writes a profile of the provider.
func (s *Site) Profile(name, options string) {
	s.Write("cloud.profiles.d/"+name+".conf", name+":"+indented("provider: lab\n"+options))
}

// Run expects a status, and each text in what is printed. It returns the result.
func (s *Site) Run(command string, status int, texts ...string) *value.Dict {
	s.t.Helper()
	return s.Answer("", command, status, texts...)
}

// Answer is Run with input.
func (s *Site) Answer(input, command string, status int, texts ...string) *value.Dict {
	s.t.Helper()
	var stdout, stderr strings.Builder
	words := append([]string{"-c", s.Dir, "--out=json"}, strings.Fields(command)...)
	got := cloud.Main(s.t.Context(), []driver.Kind{s.kind}, words, strings.NewReader(input), &stdout, &stderr)
	printed := stdout.String() + stderr.String()
	if got != status {
		s.t.Fatalf("salt-cloud %s ended with %d, want %d:\n%.4000s", command, got, status, printed)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			s.t.Errorf("salt-cloud %s did not print %q:\n%.4000s", command, text, printed)
		}
	}
	logged, _ := os.ReadFile(filepath.Join(s.Dir, "var/log/salt/cloud"))
	if all := printed + string(logged); strings.Contains(all, Secret) || strings.Contains(all, "PRIVATE KEY") {
		s.t.Errorf("salt-cloud %s shows a credential:\n%s", command, all)
	}
	written, _ := json.Load(stdout.String(), nil)
	result, _ := written.(*value.Dict)
	return result
}

// Machines returns what a query says of each.
func (s *Site) Machines() *value.Dict {
	s.t.Helper()
	return s.Run("-Q", 0).Dict("lab").Dict(s.kind.Name)
}

// ExpectKeys takes the ids that are to be accepted, in order.
func (s *Site) ExpectKeys(want string) {
	s.t.Helper()
	ids, err := pki.Registry{Dir: filepath.Join(s.Dir, "etc/salt/pki/master")}.List(pki.Accepted)
	if got := strings.Join(ids, " "); got != want || err != nil {
		s.t.Errorf("the accepted keys are %q (%v), want %q", got, err, want)
	}
}
