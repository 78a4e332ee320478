//go:build unix && integration

package master

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

func TestWinrepoFollowsItsRemotes(t *testing.T) {
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	remote := filepath.Join(dir, "packages.git")
	commit := func(text string) {
		const script = `git init -q -b trunk "$0" && cd "$0" && echo "$1" >tool.sls && git add . && git -c user.name=a -c user.email=a@example.com commit -qm "$1"`
		if out, err := exec.Command("sh", "-c", script, remote, text).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	update := func(remotes ...value.Value) (value.Value, error) {
		host, opts := config.Defaults(config.Minion), config.Defaults(config.Master)
		host.Update(value.DictOf("id", "master", "cachedir", dir, "sock_dir", dir, "file_client", "local", "file_roots", value.DictOf("base", value.NewList(dir))))
		opts.Update(value.DictOf("winrepo_remotes", value.NewList(), "winrepo_remotes_ng", value.NewList(remotes...), "winrepo_dir_ng", filepath.Join(dir, "ng"), "extension_modules", dir))
		job := NewJob(Environment{Opts: opts, Log: log, Host: func() (minion.Environment, error) {
			return minion.Environment{Opts: host, Grains: &value.Dict{}, Log: log}, nil
		}}, jobs.Runner, nil)
		defer job.Close()
		return job.Call(scope.Begin(t.Context()), "winrepo.update_git_repos", bind.Args{})
	}
	for _, text := range []string{"one", "two"} {
		commit(text)
		result, err := update("trunk " + remote)
		got, _ := os.ReadFile(filepath.Join(dir, "ng/packages/_/tool.sls"))
		if err != nil || !value.Equal(result, value.DictOf(remote, true)) || string(got) != text+"\n" {
			t.Fatalf("got %s and the file %q: %v", value.Repr(result), got, err)
		}
	}
	if _, err := update(remote); err == nil || !strings.Contains(err.Error(), "master") {
		t.Errorf("a missing branch gave %v", err)
	}
}
