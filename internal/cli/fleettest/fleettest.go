// Package fleettest runs a whole fleet inside a test: a real master and real
// minions on loopback, each with its root_dir in a scratch folder.
package fleettest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// patience only ends a test that would otherwise hang.
const patience = time.Minute

// Master is the name of the master's folder and daemon. A minion's is its id.
const Master = "master"

// ServeJobs must be the first call of a TestMain whose minions run functions that act, or that
// sets Processes. When the test's program was started to be such a process, it is that and exits.
func ServeJobs() {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "salt-") || len(os.Args) > 1 && slices.Contains([]string{"minion", "python", "console"}, os.Args[1]) {
		ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		os.Exit(brine.Main(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
	}
}

// A Fleet is a master with its minions. Use it from one goroutine.
type Fleet struct {
	Dir     string // holds salt/, pillar/ and a folder for each daemon
	Address string // of the master's request port
	// Processes gives each daemon that starts from now on a process of its own, which can be sent signals.
	Processes bool

	fatal   func(...any)
	daemons map[string]*Daemon
}

// New starts a master with further lines of configuration, and stops the fleet when the test ends.
func New(t *testing.T, masterConfig string) *Fleet {
	t.Helper()
	dir, err := os.MkdirTemp("", "fleet") // shorter than the test's own, for the sockets in it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	f := Start(dir, masterConfig, t.Fatal)
	t.Cleanup(func() {
		f.Stop()
		f.killJobs()
		for name, d := range f.daemons {
			if t.Failed() {
				t.Logf("%s logged:\n%s", name, d.Log())
			}
		}
	})
	return f
}

// Start is New without a test. fatal must not return.
func Start(dir, masterConfig string, fatal func(...any)) *Fleet {
	f := &Fleet{Dir: dir, fatal: fatal, daemons: map[string]*Daemon{}}
	f.Address = f.configureMaster(Master)
	f.StartMaster(masterConfig)
	return f
}

func (f *Fleet) configureMaster(name string) (address string) {
	ports := [2]int{hosttest.FreePort(), hosttest.FreePort()}
	f.Write(name+"/master", fmt.Sprintf(
		"{root_dir: %q, interface: 127.0.0.1, ret_port: %d, publish_port: %d, file_roots: {base: [%q]}, pillar_roots: {base: [%q]}}",
		f.Path(name), ports[0], ports[1], f.Path("salt"), f.Path("pillar")))
	return fmt.Sprint("127.0.0.1:", ports[0])
}

// AddMaster starts a further master, with the first one's key pair and trees. Its name must begin with Master.
func (f *Fleet) AddMaster(name, extra string) (address string) {
	address = f.configureMaster(name)
	for _, file := range []string{"/etc/salt/pki/master/master.pem", "/etc/salt/pki/master/master.pub"} {
		text, err := os.ReadFile(f.Path(Master + file))
		f.Check(err)
		f.Write(name+file, string(text))
	}
	f.RestartMaster(name, extra)
	return address
}

// Check ends the test if any error is not nil.
func (f *Fleet) Check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		f.fatal(err)
	}
}

// Path returns where a slash-separated name lies in the fleet's folder.
func (f *Fleet) Path(name string) string { return filepath.Join(f.Dir, filepath.FromSlash(name)) }

// Write makes a file in the fleet's folder.
func (f *Fleet) Write(name, text string) {
	f.Check(os.MkdirAll(filepath.Dir(f.Path(name)), 0o755), os.WriteFile(f.Path(name), []byte(text), 0o644))
}

// Await returns once done reports true.
func (f *Fleet) Await(what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.fatal("gave up waiting for ", what)
		}
	}
}

// Options loads the configuration of the master or of a minion.
func (f *Fleet) Options(name string) *value.Dict {
	role := config.Minion
	if strings.HasPrefix(name, Master) {
		role = config.Master
	}
	loaded, err := config.Load(role, f.Path(name), nil)
	f.Check(err)
	return loaded.Opts
}

// StartMaster starts the master again after a Stop, and waits until it is ready.
func (f *Fleet) StartMaster(extra string) { f.RestartMaster(Master, extra) }

// RestartMaster is StartMaster for any of the masters.
func (f *Fleet) RestartMaster(name, extra string) {
	f.Write(name+"/master.d/test.conf", extra)
	f.launch(name, "salt-master").AwaitLog("The master is ready", 1)
}

// Configure writes a minion's configuration, with further lines.
func (f *Fleet) Configure(id, extra string) {
	f.Write(id+"/minion", fmt.Sprintf("{id: %q, root_dir: %q, master: %q, acceptance_wait_time: 0.1}", id, f.Path(id), f.Address))
	f.Write(id+"/minion.d/test.conf", extra)
}

// StartMinion starts a minion, and does not wait for it.
func (f *Fleet) StartMinion(id, extra string) *Daemon {
	f.Configure(id, extra)
	return f.launch(id, "salt-minion")
}

// StartSyndic starts a syndic beside a master whose option syndic_master is set, with further lines for its file minion.
func (f *Fleet) StartSyndic(id, master, extra string) *Daemon {
	f.Write(master+"/minion", fmt.Sprintf("{id: %q, root_dir: %q, acceptance_wait_time: 0.1}", id, f.Path(master)))
	f.Write(master+"/minion.d/test.conf", extra)
	return f.launchAt(master, id, "salt-syndic")
}

// StartProxy starts salt-proxy with further lines of configuration, and does not wait for it.
func (f *Fleet) StartProxy(id, extra string) *Daemon {
	f.Write(id+"/proxy", fmt.Sprintf("{root_dir: %q, master: %q, acceptance_wait_time: 0.1}", f.Path(id), f.Address))
	f.Write(id+"/proxy.d/test.conf", extra)
	return f.launchAt(id, id, "salt-proxy", "--proxyid", id)
}

// AddSwarm starts a swarm whose ids are name and a number, and waits until all its minions are ready. It runs in this process.
func (f *Fleet) AddSwarm(name string, minions int, extra string) *Daemon {
	f.Configure(name, extra)
	d := f.launchAt(name, name, "brine", "swarm", "--prefix", name, "--minions", fmt.Sprint(minions), "--keys", "2")
	d.AwaitLog("minions are ready for jobs", 1)
	return d
}

// StartAPI starts salt-api beside the master, and waits until it listens.
func (f *Fleet) StartAPI() *Daemon {
	d := f.launchAt(Master, "api", "salt-api")
	d.AwaitLog("The API is ready", 1)
	return d
}

// AddMinion starts a minion, and waits until it answers.
func (f *Fleet) AddMinion(id, extra string) *Daemon {
	d := f.StartMinion(id, extra)
	f.AwaitPing(id)
	return d
}

// AwaitPing waits until a minion that is starting or reconnecting answers.
func (f *Fleet) AwaitPing(id string) {
	d := f.daemons[id]
	d.connections++
	d.AwaitLog("ready for jobs", d.connections)
	f.Await("an answer from "+id, func() bool { return f.Run("salt", id, "test.ping").Status == 0 })
}

// Daemon returns the master, or a minion, as it was last started.
func (f *Fleet) Daemon(name string) *Daemon { return f.daemons[name] }

// Stop stops every daemon.
func (f *Fleet) Stop() {
	for _, d := range f.daemons {
		d.Stop()
	}
}

// killJobs ends the jobs that have outlived their minions.
func (f *Fleet) killJobs() {
	for name := range f.daemons {
		table := jobs.NewTable(f.Path(name + "/var/cache/salt/minion"))
		running, _ := table.Running() // only a minion has any
		for _, job := range running {
			_, _ = table.Signal(job.Text("jid"), int(syscall.SIGKILL)) // it may have ended
		}
	}
}

// A Result is how a command ended.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Run runs one of the master's commands, such as salt or salt-key.
func (f *Fleet) Run(command string, words ...string) Result {
	return f.RunAt(Master, "", command, words...)
}

// RunAt runs a command with the configuration of the master or of a minion.
func (f *Fleet) RunAt(name, stdin, command string, words ...string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	argv := append([]string{command, "-c", f.Path(name)}, words...)
	if !strings.HasPrefix(command, "salt") { // one of Brine's own
		argv = append([]string{"brine"}, argv...)
	}
	status := brine.Main(ctx, argv, strings.NewReader(stdin), &stdout, &stderr)
	return Result{status, stdout.String(), stderr.String()}
}
