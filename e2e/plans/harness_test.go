//go:build unix

package plans

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

const autoAccept = "auto_accept: true\n"

// A site is a fleet whose minions each have a folder of their own to manage.
type site struct {
	*fleettest.Fleet
	t *testing.T
}

func newSite(t *testing.T, masterConfig string, minions ...string) site {
	s := site{fleettest.New(t, autoAccept+masterConfig), t}
	for _, id := range minions {
		s.add(id, "")
	}
	return s
}

func (s site) add(id, config string) {
	s.Check(os.MkdirAll(s.Path("hosts/"+id), 0o755))
	s.AddMinion(id, config)
}

// sls writes an SLS file, in which HOST stands for the minion's folder.
func (s site) sls(name, text string) {
	s.Write("salt/"+name+".sls", strings.ReplaceAll(text, "HOST", s.Path("hosts")+"/{{ grains.id }}"))
}

// expect runs a command, and checks its exit status and that each of the texts is in what it printed, which it returns.
func (s site) expect(status int, line string, texts ...string) string {
	s.t.Helper()
	words := strings.Fields(strings.ReplaceAll(line, "FILE", s.Path("site.plan")))
	got := s.Run(words[0], words[1:]...)
	printed := got.Stdout + got.Stderr
	if got.Status != status {
		s.t.Fatalf("%s: the status is %d, not %d:\n%s", line, got.Status, status, printed)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			s.t.Errorf("%s: %q is not in:\n%s", line, text, printed)
		}
	}
	return printed
}

const absent = "(absent)"

func (s site) read(name string) string {
	data, err := os.ReadFile(s.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return absent
	}
	s.Check(err)
	return string(data)
}

func (s site) holds(name, want string) {
	s.t.Helper()
	if got := s.read("hosts/" + name); got != want {
		s.t.Errorf("%s has %q, not %q", name, got, want)
	}
}

// report returns a runner's result.
func (s site) report(words ...string) *value.Dict {
	s.t.Helper()
	got := s.Run("salt-run", append([]string{"--out=json"}, words...)...)
	result, err := json.Load(got.Stdout, nil)
	report, _ := result.(*value.Dict)
	if err != nil || got.Status != 0 {
		s.t.Fatalf("%v: %+v", err, got)
	}
	return report
}

// has checks the text of what lies at a path, whose parts are joined by >.
func (s site) has(report *value.Dict, path string, want any) {
	s.t.Helper()
	if got, _ := value.Traverse(report, path, ">"); value.Str(got) != fmt.Sprint(want) {
		s.t.Errorf("%s is %s, not %v, in %s", path, value.Str(got), want, value.Repr(report))
	}
}
