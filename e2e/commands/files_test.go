package commands

import (
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

func holds(t *testing.T, f *fleettest.Fleet, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(f.Path(name)); err != nil || string(got) != want {
		t.Errorf("%s holds %.40q, %v", name, got, err)
	}
}

func TestSaltCp(t *testing.T) {
	f := fleettest.New(t, "{auto_accept: true, salt_cp_chunk_size: 10}")
	f.AddMinion("web1", "")
	const binary = "\xff\x00 is no text,\r\nin 3 pieces" // of 10 bytes
	f.Write("tree/sub/blob", binary)
	f.Write("tree/none", "")
	f.Write("out/a=b", "old")
	blob := f.Path("tree/sub/blob")

	expect(t, f.Run("salt-cp", "web1", blob, f.Path("out/a=b")), 0, "True")
	holds(t, f, "out/a=b", binary)
	expect(t, f.Run("salt-cp", "-C", "-n", "web1", blob, f.Path("new/renamed")), 0)
	holds(t, f, "new/renamed", binary)
	expect(t, f.Run("salt-cp", "-C", "web1", f.Path("tree"), f.Path("out")), 0)
	holds(t, f, "out/tree/sub/blob", binary)
	holds(t, f, "out/tree/none", "")
	expect(t, f.Run("salt-cp", "-C", "web1", f.Path("tree/sub")+"/..", f.Path("out/inner")), 0)
	holds(t, f, "out/inner/sub/blob", binary)

	expect(t, f.Run("salt-cp", "web1", blob, f.Path("tree/none"), f.Path("out/one")), 1, "Destination unavailable")
	expect(t, f.Run("salt-cp", "web1", f.Path("tree"), f.Path("out")), 1, "--chunked")
	expect(t, f.Run("salt-cp", "web1", f.Path("absent"), f.Path("out")), 42, "absent does not exist")
	expect(t, f.Run("salt-cp", "-C", "-L", "web1,ghost", blob, f.Path("out/")+"/"), 1, "ghost", "No key is accepted")
	holds(t, f, "out/blob", binary)
	expect(t, f.Run("salt-cp", "nobody", blob, f.Path("out")), 2)
}

func TestPushedFiles(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.AddMinion("web1", "file_buffer_size: 1024")
	f.AddMinion("db1", "")
	log := strings.Repeat("a line\n", 400)
	f.Write("logs/app.log", log)
	f.Write("huge", strings.Repeat("x", 1<<20+1))
	push := func(id, name string, words ...string) fleettest.Result {
		return f.Run("salt", append([]string{id, "cp.push", f.Path(name), "upload_path=/app.log"}, words...)...)
	}
	expect(t, push("web1", "logs/app.log", "remove_source=True"), 1, "file_recv")
	holds(t, f, "logs/app.log", log)

	f.Daemon(fleettest.Master).Stop()
	f.StartMaster("{file_recv: true, file_recv_max_size: 1, fileserver_backend: [minionfs], minionfs_mountpoint: 'salt://up', minionfs_blacklist: ['db\\d']}")
	f.AwaitPing("web1")
	f.AwaitPing("db1")
	expect(t, push("*", "logs/app.log"), 0, "True")
	expect(t, push("web1", "huge"), 1, "file_recv_max_size")
	holds(t, f, fleettest.Master+"/var/cache/salt/master/minions/web1/files/app.log", log)
	expect(t, f.Run("salt", "--out=txt", "db1", "cp.list_master"), 0, "db1: ['up/web1/app.log']")
	expect(t, f.Run("salt", "db1", "cp.get_file_str", "salt://up/web1/app.log"), 0, "a line")
	expect(t, f.Run("salt", "db1", "cp.get_file_str", "salt://up/db1/app.log"), 0, "False")
}

func TestAStoredSignatureVouchesForTheMaster(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	expect(t, f.Run("salt-key", "--gen-signature"), 1, "--auto-create")
	expect(t, f.Run("salt-key", "--gen-signature", "--auto-create"), 0, "master_pubkey_signature")
	expect(t, f.Run("salt-key", "--gen-signature"), 1, "already exists")
	const keys = fleettest.Master + "/etc/salt/pki/master/"
	public, err := os.ReadFile(f.Path(keys + "master_sign.pub"))
	f.Check(err, os.Remove(f.Path(keys+"master_sign.pem")))

	f.Daemon(fleettest.Master).Stop()
	f.StartMaster("{auto_accept: true, master_sign_pubkey: true, master_use_pubkey_signature: true}")
	f.Write("web1/etc/salt/pki/minion/master_sign.pub", string(public))
	f.AddMinion("web1", "{verify_master_pubkey_sign: true, always_verify_signature: true}")
	expect(t, f.Run("salt", "web1", "test.ping"), 0, "True")
}
