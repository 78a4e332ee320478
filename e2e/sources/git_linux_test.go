//go:build integration

package sources

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/fileserver"
	stores "github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// commit runs a script in a repository, which it makes if need be, and commits what that changed.
func commit(t *testing.T, dir, script string) string {
	return shell(t, "/", fmt.Sprintf(`git init -qb master %q 2>/dev/null; cd %[1]q; git config user.name t; git config user.email t@example.com
		%s; git add -A; git commit -qm change; git rev-parse HEAD`, dir, script))
}

func open(t *testing.T, config string) (*fileserver.Server, error) {
	opts := must(yaml.Load(config, nil, yaml.Limits{})).(*value.Dict)
	opts.Update(value.DictOf("cachedir", t.TempDir(), "fileserver_backend", "gitfs"))
	return fileserver.Open(opts, slog.New(slog.DiscardHandler))
}

func read(t *testing.T, files fileserver.Client, saltenv, path string) string {
	text, err := files.Read(t.Context(), saltenv, path)
	if errors.Is(err, fs.ErrNotExist) {
		return "missing"
	} else if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(text))
}

func TestRefsAsEnvironments(t *testing.T) {
	repo := t.TempDir()
	first := commit(t, repo, "mkdir sub; echo one >f; echo deep >sub/f")
	commit(t, repo, "git tag -am tag v1; git checkout -qb dev/x; echo dev >f")
	commit(t, repo, "git checkout -q master; echo two >f")
	for _, c := range []struct{ global, own, envs, env, path, want string }{
		{"", "name: r", "base dev/x v1", "base", "f", "two"},
		{"", "name: r", "base dev/x v1", "v1", "f", "one"},
		{"", "name: r", "base dev/x v1", "master", "f", "missing"},
		{"", "name: r", "base dev/x v1", first[:8], "f", "one"},
		{"", "ref_types: [Branch]", "base dev/x", first, "f", "missing"},
		{"gitfs_base: dev/x", "name: r", "base master v1", "base", "f", "dev"},
		{"gitfs_base: dev/x", "base: " + first, "base dev/x master v1", "base", "f", "one"},
		{"gitfs_root: sub/", "mountpoint: 'salt://a/b'", "base dev/x v1", "base", "a/b/f", "deep"},
		{"gitfs_saltenv: [{qa: [{ref: v1}, {root: sub}]}]", "saltenv: [{qa: [{mountpoint: m}]}]", "base dev/x qa", "qa", "m/f", "deep"},
		{"gitfs_saltenv_whitelist: [base, 'v\\d']", "name: r", "base v1", "dev/x", "f", "missing"},
		{"", "saltenv_blacklist: ['dev*']", "base v1", "dev/x", "f", "missing"},
		{"", "disable_saltenv_mapping: true", "base", "v1", "f", "missing"},
		{"", "all_saltenvs: v1", "base dev/x v1", "dev/x", "f", "one"},
		{"", "fallback: v1", "base dev/x v1", "other", "f", "one"},
		{"", "refspecs: ['+refs/heads/master:refs/remotes/origin/master']", "base", "v1", "f", "missing"},
	} {
		files := must(open(t, fmt.Sprintf("%s\ngitfs_remotes: [{%q: [{%s}]}]", c.global, repo, c.own))).Client()
		label := c.global + " " + c.own + ": "
		is(t, label+strings.Join(must(files.Envs(t.Context())), " "), label+c.envs)
		is(t, label+read(t, files, c.env, c.path), label+c.want)
	}
	_, err := open(t, "gitfs_remotes: [{x: [{mountpiont: a}]}]")
	has(t, fmt.Sprint(err), "did you mean 'mountpoint'")
}

func TestLinksStayInTheirRepository(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir+"/repo", `echo secret >../outside; mkdir -p in lib; echo shared >lib/f; echo run >in/x; chmod +x in/x
		ln -s ../lib in/lib; ln -s ../../outside in/up; ln -s `+dir+`/outside in/abs; ln -s loop in/loop`)
	ctx, files := t.Context(), must(open(t, fmt.Sprintf("gitfs_remotes: [{%s/repo: [{root: in}, {mountpoint: m/n}]}]", dir))).Client()
	for path, want := range map[string]string{"lib/f": "shared", "up": "missing", "abs": "missing", "loop": "missing", "../lib/f": "missing"} {
		is(t, path+" "+read(t, files, "base", "m/n/"+path), path+" "+want)
	}
	is(t, fmt.Sprint(must(files.Files(ctx, "base", "m/n/l")), must(files.Dirs(ctx, "base", "")), must(files.Symlinks(ctx, "base", "m/n/li")), must(files.Mode(ctx, "base", "m/n/x"))),
		"[m/n/lib m/n/loop] [m m/n] map[m/n/lib:../lib] -rwxr-xr-x")
}

func TestLoginOverHTTP(t *testing.T) {
	dir := t.TempDir()
	commit(t, dir+"/repo", "echo private >f")
	const password = `pa$$ "wo'rd%s`
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lacks(t, shell(t, "/", "cat /proc/[0-9]*/cmdline 2>/dev/null || true"), "pa$$")
		if user, given, _ := r.BasicAuth(); user != "me" || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
	plain, secure := httptest.NewServer(guarded), httptest.NewTLSServer(guarded)
	defer plain.Close()
	defer secure.Close()
	login := fmt.Sprintf("{user: me}, {password: %q}", password)
	for _, c := range [][3]string{
		{secure.URL, login + ", {ssl_verify: false}", "private"},
		{secure.URL, login, "certificate"},
		{secure.URL, "{user: me}, {password: pa$$}, {ssl_verify: false}", "Authentication failed"},
		{plain.URL, login, "set insecure_auth"},
		{plain.URL, login + ", {insecure_auth: true}", "private"},
		{strings.Replace(plain.URL, "//", "//me:pa$$%20%22wo'rd%25s@", 1), "{name: r}", "private"},
		{plain.URL, "{name: r}", "never been fetched"},
	} {
		server, err := open(t, fmt.Sprintf("gitfs_remotes: [{%q: [%s]}]", c[0]+"/repo", c[1]))
		got := fmt.Sprint(err)
		if err == nil {
			got = read(t, server.Client(), "base", "f")
		}
		has(t, got, c[2])
		lacks(t, got, "pa$$")
	}
}

func TestLoginOverSSH(t *testing.T) {
	f := fleettest.New(t, "")
	commit(t, f.Path("repo"), "echo private >f")
	shell(t, f.Dir, `ssh-keygen -qt ed25519 -N '' -f host; ssh-keygen -qt ed25519 -N 'open sesame' -f key; touch known`)
	serve(t, f, "2222", "/usr/sbin/sshd -D -f /dev/null -h $PWD/host -p 2222 -o ListenAddress=127.0.0.1 -o AuthorizedKeysFile=$PWD/key.pub -o StrictModes=no -o SetEnv=HOME=/run/home")
	t.Setenv("GIT_SSH_COMMAND", "ssh -F /dev/null -o UserKnownHostsFile="+f.Path("known"))
	try := func(passphrase string) string {
		config := fmt.Sprintf("{gitfs_remotes: ['ssh://root@127.0.0.1:2222%s'], gitfs_privkey: %s, gitfs_passphrase: %q}", f.Path("repo"), f.Path("key"), passphrase)
		return read(t, must(open(t, config)).Client(), "base", "f")
	}
	has(t, try("open sesame"), "Host key verification failed")
	shell(t, f.Dir, `echo "[127.0.0.1]:2222 $(cat host.pub)" >known`)
	is(t, try("open sesame"), "private")
	has(t, try("wrong"), "Permission denied")
	has(t, try(""), "Permission denied")
}

func TestAJobSeesOneCommitAndRecordsIt(t *testing.T) {
	repo := t.TempDir() + "/repo"
	old := commit(t, repo, "for f in a b c; do echo old >$f; done; mkdir d; echo in >d/f; ln -s d link; echo 'ok: test.nop' >s.sls")
	f := fleettest.New(t, autoAccept+fmt.Sprintf("fileserver_backend: [roots, git]\ngitfs_update_interval: 0.1\ngitfs_remotes: [%s]", repo))
	f.Write("salt/c", "roots")
	connect := func(id, config string) *agent.Agent {
		f.Configure(id, config)
		a := must(agent.New(f.Options(id), nil, slog.New(slog.DiscardHandler)))
		t.Cleanup(a.Close)
		f.Check(a.SignIn(t.Context()))
		return a
	}
	linked, unlinked := connect("linked", ""), connect("unlinked", "brine_link: false")
	job := linked.Files()
	is(t, read(t, job, "base", "a"), "old")
	latest := commit(t, repo, "echo new >a; echo new >b")
	f.Await("the new commit", func() bool { return read(t, unlinked.Files(), "base", "b") == "new" })
	is(t, read(t, linked.Files(), "base", "a"), "new")
	for path, want := range map[string]string{"a": "old", "b": "old", "c": "roots", "link/f": "in", "none": "missing"} {
		is(t, path+" "+read(t, job, "base", path), path+" "+want)
	}
	is(t, value.Repr(job.(interface{ Commits() *value.Dict }).Commits()), fmt.Sprintf("{'base': {'%s': '%s'}}", repo, old))

	shell(t, "/", "mv "+repo+" "+repo+".gone")
	f.Daemon(fleettest.Master).AwaitLog("stay in service", 1)
	f.AddMinion("web", "")
	has(t, f.Run("salt", "web", "state.apply", "s").Stdout, "Succeeded: 1")
	has(t, recordedCommits(t, f, "web"), latest)
	f.Write("salt/pending.sls", "{include: [s], new: test.succeed_with_changes}")
	f.Run("salt", "web", "state.test", "pending")
	has(t, f.Run("salt-run", "drift.report", "--out=yaml").Stdout, "commit: "+latest)

	restart(f, "fileserver_backend: [gitfs]\ngitfs_remotes: ["+repo+".never]")
	has(t, call(f, "linked", "cp.list_master"), "failed", "never been fetched")
	has(t, call(f, "unlinked", "cp.list_master"), "failed")
}

func TestGitPillar(t *testing.T) {
	f := fleettest.New(t, "")
	main, extra := f.Path("main"), f.Path("extra")
	commit(t, main, `mkdir p; echo '{{ saltenv }}: {"*": [a, lib.b]}' >p/top.sls; echo 'a: {{ grains.id }}' >p/a.sls; echo 'ok: test.nop' >s.sls`)
	commit(t, main, `git checkout -qb dev; echo 'a: dev' >p/a.sls`)
	commit(t, extra, `echo 'b: shared' >b.sls`)
	config := fmt.Sprintf("ext_pillar: [{git: [{__env__ %s: [{root: p}]}, {__env__ %s: [{mountpoint: lib}, {fallback: master}]}]}]\n", main, extra)
	restart(f, config)
	f.Configure("web", "")
	is(t, call(f, "web", "pillar.items"), "{'a': 'web', 'b': 'shared'}")
	is(t, call(f, "web", "pillar.items", "pillarenv=dev"), "{'a': 'dev', 'b': 'shared'}")

	f.Configure("alone", config+"file_client: local\nfileserver_backend: [gitfs]\ngitfs_remotes: ["+main+"]")
	is(t, call(f, "alone", "pillar.items"), "{'a': 'alone', 'b': 'shared'}")
	is(t, call(f, "alone", "cp.list_master"), "['p/a.sls', 'p/top.sls', 's.sls']")
	commit(t, extra, `echo 'b: pushed' >b.sls`)
	shell(t, f.Options("alone").Text("cachedir"), "for r in git_pillar/*/repo; do touch $r/refs/remotes/origin/master.lock; done") // as a killed git leaves
	is(t, call(f, "alone", "pillar.get", "b"), "pushed")
	has(t, f.Run("salt-run", "git_pillar.update").Stdout, main, extra)
	is(t, call(f, "web", "pillar.get", "b"), "pushed")
	has(t, fmt.Sprint(f.Run("salt-run", "git_pillar.update", "repo=other")), "no such git remote")
	shell(t, f.Dir, "mv main gone")
	is(t, call(f, "alone", "pillar.get", "a"), "alone")
	has(t, call(f, "alone", "state.apply", "s"), "'result': True")
	has(t, f.RunAt("alone", "", "salt-call", "cp.list_master").Stderr, "stay in service")

	for source, want := range map[string]string{"main " + extra: "no branch or tag 'main'", "master " + main + ".never": "never been fetched"} {
		f.Configure("broken", "file_client: local\next_pillar: [{git: ["+source+"]}]")
		has(t, call(f, "broken", "pillar.items"), "_errors", want)
	}
}

func recordedCommits(t *testing.T, f *fleettest.Fleet, id string) string {
	c := must(client.FromOptions(f.Options(fleettest.Master)))
	command := client.Command{Target: client.Target{Expression: id}, Calls: []client.Call{{Function: "state.apply", Args: []client.Value{"s"}}}}
	jid, db := must(c.Publish(t.Context(), command)).ID, must(stores.Store(t.Context(), f.Options(fleettest.Master)))
	defer db.Close()
	f.Await("the return", func() bool { return len(must(db.Returns(t.Context(), jid))) > 0 })
	return value.Repr(must(db.Return(t.Context(), jid, id)).Load.Get("brine_commits"))
}

func TestRemotesOfOneNameKeepTheirOwnCaches(t *testing.T) {
	dir := t.TempDir()
	for _, team := range []string{"red", "blue"} {
		commit(t, dir+"/"+team+"/states", "echo "+team+" base >f")
		commit(t, dir+"/"+team+"/states", "git checkout -qb dev; echo "+team+" dev >f")
	}
	server := must(open(t, fmt.Sprintf("gitfs_remotes: [{%s/red/states: [mountpoint: red]}, {%[1]s/blue/states: [mountpoint: blue]}]", dir)))
	var readers sync.WaitGroup
	for range 4 {
		for _, team := range []string{"red", "blue"} {
			for _, env := range []string{"base", "dev"} {
				readers.Go(func() { is(t, read(t, server.Client(), env, team+"/f"), team+" "+env) })
			}
		}
	}
	readers.Wait()
}
