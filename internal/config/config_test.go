package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
	"github.com/rogpeppe/go-internal/txtar"
)

// load reads a minion's configuration from an archive, in which DIR stands for its folder.
func load(t *testing.T, archive string) (string, *config.Config, error) {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(strings.ReplaceAll(archive, "DIR", dir))), dir); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(config.Minion, dir, nil)
	return dir, c, err
}

func TestDropInsMergeWithEachOtherAndReplaceTheMainFile(t *testing.T) {
	_, c, err := load(t, `
-- minion --
id: 42
app: {main: 1}
include: [late.conf, minion]
-- minion.d/a.conf --
app: {a: 1, list: [a]}
who: a
-- minion.d/b.conf --
app: {b: 1, list: [b]}
-- minion.d/.b.conf --
app: {hidden: 1}
-- late.conf --
who: late
include: late.conf
`)
	if err != nil {
		t.Fatal(err)
	}
	got := value.Repr(value.NewList(c.Opts.Get("id"), c.Opts.Get("app"), c.Opts.Get("who"), c.Opts.Get("master_port")))
	if want := "['42', {'a': 1, 'list': ['a', 'b'], 'b': 1}, 'late', 4506]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRootDirHoldsTheDaemonsFilesAndItsID(t *testing.T) {
	dir, c, err := load(t, "-- minion --\nroot_dir: DIR\nlog_file: DIR/log\n-- etc/salt/minion_id --\n\ufeffweb1\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"pki_dir": filepath.Join(dir, "etc/salt/pki/minion"), "log_file": filepath.Join(dir, "log"), "id": "web1",
	} {
		if got := c.Opts.Text(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	remembered := filepath.Join(dir, "etc/salt/minion_id")
	if err := errors.Join(os.Remove(remembered), config.RememberID(c.Opts)); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(remembered); string(data) != "web1" {
		t.Errorf("remembered %q", data)
	}
}

func TestNothingIsPassedOverInSilence(t *testing.T) {
	_, c, err := load(t, "-- minion --\nid: a\nmaster_prot: 1\nmy_own_key: 1\nsnapper_states: true\nmultiprocessing: false\n")
	if err != nil {
		t.Fatal(err)
	}
	said := errors.Join(c.Warnings...).Error()
	if len(c.Warnings) != 2 || !strings.Contains(said, "minion:4:1: Brine does not support the option 'snapper_states'") ||
		!strings.Contains(said, "did you mean 'master_port'?") {
		t.Errorf("warned:\n%s", said)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"id: a\nfips_mode: true":       "minion:2:1: Brine does not support the option 'fips_mode'",
		"id: a\nfile_roots: [/srv]":    "minion:2:1: file_roots must map environments to folders",
		"master:salt":                  "minion: the file holds a string, not options",
		"id: a\nmaster: [a\nport: 1\n": "minion:",
		"id: [a]":                      "minion:1:1: the option 'id' must be a string",
	} {
		if _, _, err := load(t, "-- minion --\n"+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// Top files name the master by this id, to give orchestrations their pillar.
func TestAMasterIsNamedAfterTheMinionBesideIt(t *testing.T) {
	for settings, want := range map[string]string{"": "salt.example_master", "append_domain: com": "salt.example.com_master", "id: chosen": "chosen"} {
		dir, _, _ := load(t, "-- minion --\nid: unread\n-- master --\nroot_dir: DIR\n"+settings+"\n-- etc/salt/minion_id --\nsalt.example\n")
		if c, err := config.Load(config.Master, dir, nil); err != nil {
			t.Error(err)
		} else if got := c.Opts.Text("id"); got != want {
			t.Errorf("with %q, the id is %s", settings, got)
		}
	}
}

func TestAnOptionWithoutADefaultIsKnownAndUnset(t *testing.T) {
	_, c, err := load(t, "-- minion --\nid: a\ncolor_theme: dark\ngitfs_provider: pygit2\nminion_pillar_cache: true\n")
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0].Error(), "'minion_pillar_cache': the pillar is never") || c.Opts.Has("output") {
		t.Errorf("warned %v; output is %v", c.Warnings, c.Opts.Get("output"))
	}
}
