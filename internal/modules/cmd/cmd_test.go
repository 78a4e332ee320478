//go:build unix

package cmd_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/modules/cmd"
	"github.com/brine-project/brine/internal/modules/config"
	"github.com/brine-project/brine/internal/value"
)

func newJob(t *testing.T, opts *value.Dict) *fn.Job {
	runner := &cmd.Runner{Accounts: accounts.New(t.TempDir()), Forget: func() {}}
	functions := fn.NewRegistry(fn.Modules[*fn.Function]{"cmd": func() []*fn.Function { return cmd.New(runner) }, "config": config.New})
	return fn.NewJob(functions, fn.Data{Opts: opts}, slog.New(slog.DiscardHandler))
}

func TestResultsAndTheJobsStatus(t *testing.T) {
	const failing = `sh -c "echo out; echo err >&2; exit 5"`
	for _, c := range []struct {
		function string
		command  value.Value
		keywords *value.Dict
		want     value.Value
		retcode  int
	}{
		{"run", failing, nil, "out\nerr", 5},
		{"run", failing, value.DictOf("ignore_retcode", true, "redirect_stderr", false), "out", 0},
		{"run_stderr", failing, value.DictOf("success_stdout", "out"), "err", 0},
		{"retcode", failing, nil, 5, 5},
		{"run", "echo a | rev", nil, "a | rev", 0},
		{"shell", "echo a | tr a b", nil, "b", 0},
		{"shell", value.NewList("echo", "$HOME", 1), nil, "$HOME 1", 0},
		{"shell", `printf '\377 '`, value.DictOf("rstrip", false), "\uFFFD ", 0},
		{"shell", "echo $A$HOME", value.DictOf("clean_env", true, "env", value.DictOf("A", "a")), "a", 0},
		{"retcode", false, nil, 1, 1},
		{"exec_code", "sh", value.DictOf("code", "echo $1", "args", "it's"), "it's", 0},
		{"has_exec", "no-such-program", nil, false, 0},
	} {
		job := newJob(t, nil)
		got, err := job.Call(t.Context(), "cmd."+c.function, bind.Args{Positional: []value.Value{c.command}, Keywords: c.keywords})
		if err != nil || got != c.want || job.Retcode() != c.retcode {
			t.Errorf("cmd.%s %v gave %q with the status %d, %v", c.function, c.command, got, job.Retcode(), err)
		}
	}
}

func TestAPublishedCommandGetsAShellIfItIsPermitted(t *testing.T) {
	job := newJob(t, value.DictOf("cmd_whitelist_glob", value.NewList("echo *"), "cmd_blacklist_glob", value.NewList("*secret*")))
	job.Publication = value.DictOf("fun", "cmd.run")
	for command, want := range map[string]string{"echo a | tr a b": "b", "echo secret": "cmd_blacklist_glob", "id": "cmd_whitelist_glob"} {
		got, err := job.Call(t.Context(), "cmd.run", bind.Positional(command))
		if got != want && (err == nil || !strings.HasSuffix(err.Error(), want)) {
			t.Errorf("%s gave %v, %v", command, got, err)
		}
	}
}
