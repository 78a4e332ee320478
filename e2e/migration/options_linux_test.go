//go:build integration

package migration

import (
	"os"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

func TestJobsRunAsTheSudoUser(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "useradd warden; cp "+must(os.Executable())+` /usr/bin/salt-minion; ln -f /usr/bin/salt-minion /usr/bin/salt-call
		echo 'warden ALL=(root) NOPASSWD: /usr/bin/salt-call' > /etc/sudoers.d/warden; echo "127.0.0.1 $(hostname)" >> /etc/hosts`)
	f := fleettest.New(t, autoAccept)
	f.Configure("web1", "{user: warden, sudo_user: root}")
	hosttest.Shell(t, "chmod 755 "+f.Dir+"; PATH=/usr/bin:/bin salt-minion -d -c "+f.Path("web1"))
	f.Await("the minion", func() bool { return f.Run("salt", "web1", "test.ping").Status == 0 })
	expect(t, said(f, "salt", "web1", "cmd.run", "id -un"), `"web1": "root"`)
	expect(t, said(f, "salt", "web1", "test.arg", "'7'", "7", "c={d: [1, e f]}", "x # y", "two\nlines"),
		`"args": [ "7", 7, "x # y", "two\nlines" ]`, `"d": [ 1, "e f" ]`)
	if r := f.Run("salt", "web1", "cmd.run", "exit 3"); r.Status == 0 {
		t.Errorf("a failure gave %+v", r)
	}
	hosttest.Shell(t, "rm /etc/sudoers.d/warden")
	expect(t, said(f, "salt", "web1", "test.ping"), "sudo:")
}

func TestTheIDIsMadeFromTheHostsName(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "hostname Web1.Lab.example")
	for want, options := range map[string]*value.Dict{
		"web1.lab.example": value.DictOf("minion_id_lowercase", true),
		"Web1":             value.DictOf("minion_id_remove_domain", true),
		"Web1.Lab":         value.DictOf("minion_id_remove_domain", "example", "minion_id_caching", false),
	} {
		options.Set("root_dir", t.TempDir())
		opts := must(config.Load(config.Minion, t.TempDir(), options)).Opts
		if err := config.RememberID(opts); err != nil {
			t.Fatal(err)
		}
		_, err := os.Stat(opts.Text("root_dir") + "/etc/salt/minion_id")
		if got := opts.Text("id"); got != want || err == nil != (opts.Get("minion_id_caching") == true) {
			t.Errorf("with %s the id is %s, and its file: %v", value.Repr(options), got, err)
		}
	}
}
