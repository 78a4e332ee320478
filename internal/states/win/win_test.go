package win

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func hostWith(run powershell.Runner) win.Host {
	return win.Host{Run: run, Registry: oneKey{}, Sources: &source.Fetcher{FS: files.New()}, View: &machine.View{}}
}

// oneKey is a registry whose every key has the same contents. It cannot be changed.
type oneKey struct {
	registry.Registry
	contents *registry.Contents
}

func (r oneKey) Read(registry.Key) (*registry.Contents, error) { return r.contents, nil }

// call returns a function's result or its error.
func call(t *testing.T, host win.Host, function string, words ...string) string {
	f, err := fn.NewRegistry(host.Modules()).Lookup(function)
	if err != nil {
		t.Fatal(err)
	}
	result, err := f.Call(t.Context(), fn.NewJob(nil, fn.Data{}, nil), args.Parse(words, nil))
	if err != nil {
		return "error: " + err.Error()
	}
	return value.Repr(result)
}

func plan(t *testing.T, host win.Host, function string, arguments ...value.Value) (state.Plan, error) {
	f, err := fn.NewRegistry(Modules(host)).Lookup(function)
	if err != nil {
		t.Fatal(err)
	}
	return f.Plan(t.Context(), &state.Run{Job: fn.NewJob(nil, fn.Data{}, nil)}, bind.Args{Keywords: value.DictOf(arguments...)})
}

// apply carries out a state as the runner would, and returns its changes or its error.
func apply(t *testing.T, host win.Host, function string, arguments ...value.Value) string {
	p, err := plan(t, host, function, arguments...)
	changes := &value.Dict{}
	for i := 0; i < len(p.Steps) && err == nil; i++ {
		s := p.Steps[i]
		var outcome state.Outcome
		if s.Effect != nil {
			err = s.Effect.Apply(t.Context())
		}
		if s.Report != nil && err == nil {
			outcome, err = s.Report(t.Context())
		}
		changes.Update(cmp.Or(outcome.Changes, s.Changes))
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return value.Repr(changes)
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// choco answers as Chocolatey does under --limit-output.
type choco struct {
	version, installed, afterwards string
	code                           int
	changes                        []string
}

func (c *choco) run(command proc.Command, _ context.Context) (proc.Result, error) { //nolint:revive // the order is a Runner's
	switch line := strings.Join(command.Args[1:], " "); {
	case line == "--version":
		return proc.Result{Stdout: c.version + "\r\n"}, nil
	case line == "list --limit-output" && c.version[0] == '2', line == "list --limit-output --local-only" && c.version[0] != '2':
		return proc.Result{Stdout: c.installed}, nil
	case line == "search git --limit-output --exact":
		return proc.Result{Stdout: "git|2.10.0\r\n"}, nil
	default:
		c.changes, c.installed = append(c.changes, line), c.afterwards
		return proc.Result{Code: c.code, Stdout: "said"}, nil
	}
}

func TestChocolateyChangesOnlyWhatDiffers(t *testing.T) {
	const old, newer = "Git|2.9.0\r\n", "Git|2.10.0\r\n"
	const upgraded = "{'Git': {'old': ['2.9.0'], 'new': ['2.10.0']}}"
	for _, c := range []struct {
		choco
		function, pin, ran, changed string
	}{
		{choco{version: "2.2.2", afterwards: old, code: 3010}, "installed", "", "install git --yes --no-progress", "{'Git': {'old': '', 'new': ['2.9.0']}}"},
		{choco{version: "1.4.0", installed: old}, "installed", "2.9", "", "{}"},
		{choco{version: "2.2.2", installed: old, afterwards: newer}, "installed", "2.10", "install git --yes --no-progress --version=2.10 --force", upgraded},
		{choco{version: "2.2.2", installed: old, afterwards: newer}, "upgraded", "", "upgrade git --yes --no-progress --version=2.10.0", upgraded},
		{choco{version: "2.2.2", installed: old, afterwards: old, code: 2}, "upgraded", "", "upgrade git --yes --no-progress --version=2.10.0", "{}"},
		{choco{version: "2.2.2", installed: newer}, "upgraded", "", "", "{}"},
		{choco{version: "2.2.2", installed: old}, "uninstalled", "", "uninstall git --yes", "{'Git': {'old': ['2.9.0'], 'new': ''}}"},
		{choco{version: "2.2.2"}, "uninstalled", "", "", "{}"},
		{choco{version: "2.2.2", code: 1}, "installed", "", "install git --yes --no-progress", "error: choco exited with status 1: said"},
	} {
		same(t, apply(t, hostWith(c.run), "chocolatey."+c.function, "name", "git", "version", c.pin), c.changed)
		same(t, strings.Join(c.changes, ";"), c.ran)
	}
}

func TestChocolateyIsSoughtWhereItsInstallerSaid(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("ProgramData", folder)
	program := filepath.Join(folder, "chocolatey", "bin", "choco.exe")
	if err := errors.Join(os.MkdirAll(filepath.Dir(program), 0o755), os.WriteFile(program, nil, 0o755)); err != nil {
		t.Fatal(err)
	}
	host := hostWith(func(c proc.Command, _ context.Context) (proc.Result, error) {
		return proc.Result{Stdout: c.Args[0]}, nil
	})
	same(t, call(t, host, "chocolatey.chocolatey_version"), "'choco'")
	host.Registry = oneKey{contents: &registry.Contents{Values: []registry.Value{{Name: "ChocolateyInstall", Data: filepath.Join(folder, "chocolatey")}}}}
	same(t, call(t, host, "chocolatey.chocolatey_version"), value.Repr(program))
}

func TestWhatWouldLoseTooMuchIsRefused(t *testing.T) {
	host := hostWith((&choco{version: "2.2.2"}).run)
	for got, want := range map[string]string{
		call(t, host, "chocolatey.install", "git", "allow_multiple=True"): "leave out allow_multiple",
		call(t, host, "win_servermanager.remove", "Web-*"):                "has a wildcard",
		apply(t, host, "reg.key_absent", "name", `HKU\S-1-5-18\`):         "is never removed",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
}

func TestAMissingChocolateyMayYetBeInstalled(t *testing.T) {
	absent := func(proc.Command, context.Context) (proc.Result, error) { return proc.Result{}, exec.ErrNotFound }
	_, err := plan(t, hostWith(absent), "chocolatey.installed", "name", "git")
	same(t, fmt.Sprintf("%T", err), "*state.MissingError")
}

func TestVersionsAreOrdered(t *testing.T) {
	ordered := []string{"1.9", "1.10-beta", "1.10", "1.10.0.1", "10", "latest"}
	for i := 1; i < len(ordered); i++ {
		if win.CompareVersions(ordered[i-1], ordered[i]) >= 0 || win.CompareVersions(ordered[i], ordered[i-1]) <= 0 {
			t.Errorf("%s does not come before %s", ordered[i-1], ordered[i])
		}
	}
}

func TestRightsAreReadOrRefused(t *testing.T) {
	read := func(fields ...value.Value) string {
		var rights win.Rights
		if err := rights.UnmarshalValue(value.DictOf("Users", value.DictOf(fields...))); err != nil {
			return err.Error()
		}
		return fmt.Sprintf("%#x %#x", rights[0].Mask, rights[0].AppliesTo)
	}
	same(t, read("perms", "modify"), "0x1301bf 0x3")
	same(t, read("perms", value.NewList("read_data", "delete"), "applies_to", "files_only"), "0x10001 0x9")
	same(t, read(), "is wrong for Users: it has no 'perms'")
}
