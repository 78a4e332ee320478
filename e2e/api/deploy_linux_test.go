//go:build integration

package api

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

const example = "../../examples/deploy-on-merge/"

func TestDeployOnMerge(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PUSH_SECRET", "hush")
	shell := func(script string) {
		command := exec.Command("sh", "-ec", script)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
	}
	merge := func(version, also string) {
		shell(fmt.Sprintf(`cd repo; printf '%%s\n' '%s/{{ grains.id }}: {file.managed: [contents: %s]}' '%s' >app.sls
			git add -A; git -c user.name=t -c user.email=t@example.com commit -qm change`, dir, version, also))
	}
	shell(`git init -qb main repo; echo "base: {'*': [app]}" >repo/top.sls; echo "ci:$(openssl passwd -apr1 pickle)" >api-users`)
	merge("one", "")

	client := certificate(t, dir).Client()
	address, port := freeAddress()
	config := strings.NewReplacer(
		"/srv/deploy", must(filepath.Abs(example+"srv")), "https://git.example.com/ops/states.git", "file://"+dir+"/repo",
		"/etc/salt", dir, "port: 8000", fmt.Sprintf("port: %d\n  host: 127.0.0.1", port),
	).Replace(string(must(os.ReadFile(example + "master.conf"))))
	s := &site{Fleet: fleettest.New(t, config+"auto_accept: true"), t: t, url: "https://" + address, client: client}
	s.StartAPI()
	s.AddMinion("web1", "")
	s.AddMinion("web2", "")
	deployed := func() string {
		first, _ := os.ReadFile(dir + "/web1")
		second, _ := os.ReadFile(dir + "/web2")
		return strings.Join(strings.Fields(string(first)+string(second)), " ")
	}

	merge("two", "")
	const push, branch = `{"ref": "refs/heads/main"}`, `{"ref": "refs/heads/other"}`
	s.expect(s.do("POST /hook/push", push, signature(push, "guess")...), 401)
	s.expect(s.do("POST /hook/push", branch, signature(branch, "hush")...), 200)
	s.expect(s.do("POST /hook/push", push, signature(push, "hush")...), 200)
	s.Await("the deploy", func() bool { return len(strings.Fields(deployed())) == 2 })
	if deployed() != "two two" {
		t.Errorf("the push deployed %q", deployed())
	}
	if listed := s.Run("salt-run", "jobs.list_jobs", "search_function=runner.state.orchestrate").Stdout; strings.Count(listed, "Function:") != 1 {
		t.Errorf("want one deploy, got %s", listed)
	}

	job := func(password string, status int, want string) {
		t.Helper()
		command := exec.Command(example + "deploy.sh")
		command.Env = append(os.Environ(), "SALTAPI_URL="+s.url, "SALTAPI_USER=ci", "SALTAPI_PASS="+password, "CURL_CA_BUNDLE="+dir+"/api.crt", "no_proxy=*")
		if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != status || deployed() != want {
			t.Errorf("want %d with %q, got %s with %q:\n%s", status, want, command.ProcessState, deployed(), output)
		}
	}
	merge("three", "")
	job("wrong", 2, "two two")
	job("pickle", 0, "three three")
	for _, rest := range []string{`["orch.other"], "saltenv": "base"`, `["orch.deploy"], "saltenv": "other"`} {
		s.expect(s.do("POST /run", `{"client": "runner", "fun": "state.orchestrate", "username": "ci", "password": "pickle", "eauth": "file", "arg": `+rest+"}"), 401)
	}
	merge("four", "broken: test.fail_without_changes")
	job("pickle", 1, "four three")
	merge("five", "")
	shell("mv repo gone")
	job("pickle", 1, "four three")
	shell("mv gone repo")
	s.Daemon("web2").Stop()
	job("pickle", 1, "five three")
}
