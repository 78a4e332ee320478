package policy

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

const noTouching = `package brine.job
deny contains sprintf("hands off %v, by %s", [input.minions, input.via]) if input.function == "file.touch"`

func TestADeniedJobNeverReachesAMinion(t *testing.T) {
	port := hosttest.FreePort()
	s := start(t, noTouching, fmt.Sprintf(`
peer: {web1: ['.*']}
reactor: [go: ['salt://react.sls']]
sharedsecret: sesame
external_auth: {sharedsecret: {admin: ['.*']}}
netapi_enable_clients: [local]
rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true}`, port))
	s.StartAPI()
	minion := s.AddMinion("web1", "")
	s.Write("salt/react.sls", fmt.Sprintf("touch: {local.file.touch: [tgt: web1, arg: [%q]]}", s.Path("reactor")))
	s.Write("salt/orch.sls", fmt.Sprintf("file.touch: {salt.function: [tgt: web1, arg: [%q]]}", s.Path("orchestration")))
	printed := func(r fleettest.Result) string { return r.Stdout + r.Stderr }
	paths := []struct {
		name, via string
		silent    bool // it tells only the master's log
		send      func(file string) string
	}{
		{"command", "master secret", false, func(file string) string { return printed(s.Run("salt", "web1", "file.touch", file)) }},
		{"compound", "master secret", false, func(file string) string {
			return printed(s.Run("salt", "web1", "test.echo,file.touch", "a", ",", file))
		}},
		{"batch", "master secret", false, func(file string) string { return printed(s.Run("salt", "-b1", "-G", "id:web1", "file.touch", file)) }},
		{"runner", "runner", true, func(file string) string {
			return printed(s.Run("salt-run", "salt.execute", "web1", "file.touch", "arg=["+file+"]"))
		}},
		{"orchestration", "runner", false, func(string) string { return printed(s.Run("salt-run", "state.orchestrate", "orch")) }},
		{"reactor", "reactor", true, func(string) string { return printed(s.Run("salt", "web1", "event.send", "go")) }},
		{"peer", "minion key", true, func(file string) string {
			return printed(s.Run("salt", "web1", "publish.publish", "web1", "file.touch", file))
		}},
		{"api", "sharedsecret", false, func(file string) string {
			response, err := http.PostForm(fmt.Sprintf("http://127.0.0.1:%d/run", port), url.Values{
				"client": {"local"}, "tgt": {"web1"}, "fun": {"file.touch"}, "arg": {file}, "username": {"admin"}, "password": {"sesame"}, "eauth": {"sharedsecret"},
			})
			s.Check(err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			s.Check(err)
			return string(body)
		}},
	}
	for i, path := range paths {
		if answer := path.send(s.Path(path.name)); !path.silent && !strings.Contains(answer, "by "+path.via) {
			t.Errorf("%s was answered:\n%s", path.name, answer)
		}
		s.Daemon(fleettest.Master).AwaitLog("Refused a caller", i+1)
		s.Daemon(fleettest.Master).AwaitLog("by "+path.via, 1)
	}
	s.Await("the audit trail", func() bool {
		return strings.Count(s.Run("salt-run", "audit.list", "outcome=refused", "--out=json").Stdout, "the policy denies file.touch") >= len(paths)
	})
	s.expect(s.Run("salt", "web1", "test.ping"), true) // which follows on the same stream whatever was sent before
	if strings.Contains(minion.Log()+s.Daemon(fleettest.Master).Log(), "file.touch user=") {
		t.Error("the job was published, or taken")
	}

	s.setRules(strings.Replace(noTouching, "file.touch", "file.remove", 1))
	for _, path := range paths {
		s.expectFile(path.name, false)
		path.send(s.Path(path.name))
		s.Await("the file of "+path.name+", now that it is allowed", func() bool { _, err := os.Stat(s.Path(path.name)); return err == nil })
	}
}

func TestADeniedJobDialsNoHost(t *testing.T) {
	s := start(t, noTouching, "")
	s.Check(os.WriteFile(s.Options(fleettest.Master).Text("config_dir")+"/roster", fmt.Appendf(nil, "edge: {host: 127.0.0.1, port: %d, passwd: x}", hosttest.FreePort()), 0o600))
	s.expect(s.Run("salt-ssh", "edge", "file.touch", s.Path("ssh")), false, `hands off ["edge"], by ssh`)
}

// The master's copy of a minion's grains may be stale, and a minion would otherwise match the target itself.
func TestAJobGoesOnlyToTheMinionsThatWereJudged(t *testing.T) {
	s := start(t, `package brine.job
deny contains "not there" if { input.function == "test.echo"; "db1" in input.minions }`, "")
	s.AddMinion("web1", "grains: {role: web}")
	db := s.AddMinion("db1", "")
	s.expect(s.Run("salt", "db1", "grains.setval", "role", "web", "refresh_pillar=False"), true)
	s.expect(s.Run("salt", "-G", "role:web", "test.echo", "hello"), true, "hello")
	s.expect(s.Run("salt", "db1", "test.ping"), true)
	if strings.Contains(db.Log(), "test.echo") {
		t.Error("db1 took the job")
	}
}

func TestWithoutTheEvaluatorTheAnswerIsNo(t *testing.T) {
	s := start(t, noTouching, "")
	s.AddMinion("web1", "")
	s.setRules("package brine.job\ndeny contains if {")
	s.expect(s.Run("salt", "web1", "test.ping"), false, "cannot be evaluated", "site.rego:2")
	s.expect(s.Run("doctor"), false, "FAIL  policy", "site.rego:2")

	s.setRules(noTouching)
	s.Check(os.Rename(s.program, s.program+".away"))
	s.expect(s.Run("salt", "web1", "test.ping"), false, "brine-policy is neither beside this program nor in PATH")
	s.expect(s.RunAt("web1", "", "salt-call", "state.single", "file.touch", s.Path("made")), false, "brine-policy is neither")
	s.Check(os.Symlink("/bin/false", s.program))
	s.expect(s.Run("salt", "web1", "test.ping"), false, "brine-policy did not answer")
	s.expectFile("made", false)

	s.Check(os.Rename(s.program+".away", s.program))
	s.expect(s.Run("salt", "web1", "test.ping"), true)
}
