//go:build integration

package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store/pgtest"
)

const (
	masterKeys = "etc/salt/pki/master"
	minionKeys = "etc/salt/pki/minion"
)

// The ways in which a minion uses its masters.
const (
	failover    = "master_type: failover"
	allAtOnce   = "master_type: str"
	withoutLink = "master_type: failover\nbrine_link: false"
)

// A fleet is real daemons on loopback addresses of their own, in a sandbox.
type fleet struct {
	t                *testing.T
	dir, logs        string
	masters, minions []*node
	database         *database // nil with SQLite
	rotating         sync.Mutex

	mu      sync.Mutex
	history History
}

// A database is the PostgreSQL server. Each master reaches it at an address of its own.
type database struct {
	*pgtest.Server
	connection string

	mu      sync.Mutex
	downFor int
}

func databaseAddress(master int) string { return fmt.Sprint("127.0.3.", master+1) }

// startFleet starts a minion for each of the ways. More than one master share PostgreSQL.
func startFleet(t *testing.T, masters int, ways ...string) *fleet {
	hosttest.Shell(t, "") // which brings up loopback
	f := &fleet{t: t, dir: t.TempDir(), logs: must(os.MkdirTemp("", "faults-logs"))}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("The logs are in", f.logs)
		} else {
			os.RemoveAll(f.logs)
		}
	})
	if masters > 1 {
		f.startDatabase(masters)
	}
	f.writeTree()
	for i := range masters {
		f.addMaster(i)
	}
	for i, way := range ways {
		f.addMinion(i, way)
	}
	for _, n := range slices.Concat(f.masters, f.minions) {
		n.revive()
		t.Cleanup(func() { n.kill(); n.killJobs() })
	}
	if lacking := f.awaitHealth(); lacking != nil {
		t.Fatal("the fleet did not start: ", lacking)
	}
	return f
}

func (f *fleet) startDatabase(masters int) {
	server := pgtest.Start(f.t)
	f.database = &database{Server: server, connection: server.NewDatabase(f.t)}
	for i := range masters {
		server.Addresses = append(server.Addresses, databaseAddress(i))
	}
	server.Stop()
	server.Resume(f.t)
}

func (f *fleet) newNode(name, command, address, diskSize string) *node {
	n := &node{fleet: f, name: name, command: command, address: address, downFor: 1}
	check(os.MkdirAll(n.disk(""), 0o755), syscall.Mount("disk", n.disk(""), "tmpfs", 0, "mode=755,size="+diskSize))
	f.t.Cleanup(func() { check(syscall.Unmount(n.disk(""), syscall.MNT_DETACH)) })
	return n
}

func (f *fleet) addMaster(i int) {
	n := f.newNode(fmt.Sprint("master", i), "salt-master", fmt.Sprint("127.0.1.", i+1), "128m")
	f.masters = append(f.masters, n)
	config := fmt.Sprintf("root_dir: %s\ninterface: %s\nfile_roots: {base: [%s/salt]}\npillar_roots: {base: [%[3]s/pillar]}\ntimeout: 2\ngather_job_timeout: 3\n",
		n.disk(""), n.address, f.dir)
	if f.database != nil {
		config += fmt.Sprintf("brine_store: %s host=%s\n", f.database.connection, databaseAddress(i))
	}
	write(filepath.Join(n.configDir(), "master"), config)
	check(pki.Registry{Dir: n.disk(masterKeys)}.Prepare())
	if i == 0 {
		must(pki.LoadPair(n.disk(masterKeys), pki.MasterPair, pki.MinBits))
	} else {
		check(copyPair(f.masters[0].disk(masterKeys), n.disk(masterKeys), pki.MasterPair))
	}
}

func (f *fleet) addMinion(i int, way string) {
	n := f.newNode(fmt.Sprint("minion", i), "salt-minion", fmt.Sprint("127.0.2.", i+1), "16m")
	f.minions = append(f.minions, n)
	var masters []string
	for j := range f.masters {
		masters = append(masters, f.masters[(i+j)%len(f.masters)].address)
	}
	write(filepath.Join(n.configDir(), "minion"), fmt.Sprintf(
		"id: %s\nroot_dir: %s\nsource_address: %s\nmaster: [%s]\nacceptance_wait_time: 1\ngrains: {role: web}\n%s\n",
		n.name, n.disk(""), n.address, strings.Join(masters, ", "), way))
	key := must(pki.LoadPair(n.disk(minionKeys), "minion", pki.MinBits))
	for _, master := range f.masters {
		check(pki.Registry{Dir: master.disk(masterKeys)}.Write(pki.Accepted, n.name, key.Public().PEM()))
	}
}

func (f *fleet) note(change func(*History)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.history)
}

func copyPair(from, to, name string) (err error) {
	for _, file := range []string{name + ".pem", name + ".pub"} {
		err = errors.Join(err, pki.WriteFile(filepath.Join(to, file), must(os.ReadFile(filepath.Join(from, file))), 0o600))
	}
	return err
}

func write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}

// check is for the harness's own steps, which run on many goroutines.
func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
