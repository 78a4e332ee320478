package ssh

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

func TestARemoteCallersOptions(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "lab")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	opts := value.DictOf("rosters", value.NewList(dir))
	got, err := CallerOptions(opts, value.DictOf("ssh_user", "ops", "roster_file", "/lab", "ssh_programs_dir", "/tmp", "fun", "test.ping"))
	if want := value.DictOf("ssh_user", "ops", "roster_file", file); err != nil || !value.Equal(got, want) {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
	for _, fields := range []*value.Dict{
		value.DictOf("ssh_options", value.NewList("proxycommand=id")), value.DictOf("ssh_priv", "/etc/new"), value.DictOf("roster", "flat,scan"),
		value.DictOf("roster", value.NewList("scan")), value.DictOf("roster_file", file), value.DictOf("roster_file", "../"+filepath.Base(dir)+"/lab"),
	} {
		if _, err := CallerOptions(opts, fields); err == nil {
			t.Errorf("%s was let through", value.Repr(fields))
		}
	}
}

func TestAShellCommandLosesNoWord(t *testing.T) {
	args := bind.Args{Positional: []value.Value{"timeout", 5, "dd"}, Keywords: value.DictOf("count", 1)}
	if got := commandLine(args); got != "timeout 5 dd count=1" {
		t.Errorf("got %q", got)
	}
}
