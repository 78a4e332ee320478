// Package fleettest runs a whole fleet inside a test: a real master and real
// minions on loopback, each with its root_dir in a scratch folder.
package fleettest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
)

// patience only ends a test that would otherwise hang.
const patience = time.Minute

// Master is the name of the master's folder and daemon. A minion's is its id.
const Master = "master"

// ServeJobs must be the first call of a TestMain whose minions run functions that
// act. When the test's program was started to run such a job, it does so and exits.
func ServeJobs() {
	if os.Args[0] == "salt-minion" {
		os.Exit(brine.Main(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr))
	}
}

// A Fleet is a master with its minions. Use it from one goroutine.
type Fleet struct {
	Dir     string // holds salt/, pillar/ and a folder for each daemon
	Address string // of the master's request port

	fatal   func(...any)
	daemons map[string]*Daemon
	ports   [2]int
}

// New starts a master with further lines of configuration, and stops the fleet when the test ends.
func New(t *testing.T, masterConfig string) *Fleet {
	t.Helper()
	f := Start(t.TempDir(), masterConfig, t.Fatal)
	t.Cleanup(func() {
		f.Stop()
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
	f.choosePorts()
	f.Address = fmt.Sprint("127.0.0.1:", f.ports[0])
	f.Write("master/master", fmt.Sprintf(
		"{root_dir: %q, interface: 127.0.0.1, ret_port: %d, publish_port: %d, file_roots: {base: [%q]}, pillar_roots: {base: [%q]}}",
		f.Path(Master), f.ports[0], f.ports[1], f.Path("salt"), f.Path("pillar")))
	f.StartMaster(masterConfig)
	return f
}

func (f *Fleet) choosePorts() {
	for i := range f.ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		f.Check(err)
		defer listener.Close() // not before both are chosen
		f.ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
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
	if name == Master {
		role = config.Master
	}
	loaded, err := config.Load(role, f.Path(name), nil)
	f.Check(err)
	return loaded.Opts
}

// StartMaster starts the master again after a Stop, and waits until it is ready.
func (f *Fleet) StartMaster(extra string) {
	f.Write("master/master.d/test.conf", extra)
	f.launch(Master, "salt-master").AwaitLog("The master is ready", 1)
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
	status := brine.Main(ctx, append([]string{command, "-c", f.Path(name)}, words...), strings.NewReader(stdin), &stdout, &stderr)
	return Result{status, stdout.String(), stderr.String()}
}

// A Daemon is a master or a minion that runs in this process.
type Daemon struct {
	fleet       *Fleet
	stop        context.CancelFunc
	ended       chan struct{}
	status      int
	connections int // that AwaitPing has waited for

	mu  sync.Mutex
	log strings.Builder
}

func (f *Fleet) launch(name, command string) *Daemon {
	ctx, stop := context.WithCancel(context.Background())
	d := &Daemon{fleet: f, stop: stop, ended: make(chan struct{})}
	f.daemons[name] = d
	go func() {
		defer close(d.ended)
		d.status = brine.Main(ctx, []string{command, "-c", f.Path(name), "-l", "info"}, nil, d, d)
	}()
	return d
}

// Write takes the daemon's log.
func (d *Daemon) Write(text []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.Write(text)
}

// Log returns what the daemon has logged.
func (d *Daemon) Log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.String()
}

// AwaitLog waits until the daemon has logged text so many times.
func (d *Daemon) AwaitLog(text string, times int) {
	logged := func() bool { return strings.Count(d.Log(), text) >= times }
	d.fleet.Await("the log line '"+text+"'", func() bool { return logged() || d.hasEnded() })
	if !logged() {
		d.fleet.fatal("the daemon ended without logging '", text, "':\n", d.Log())
	}
}

func (d *Daemon) hasEnded() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

// Wait returns the exit status of a daemon that is ending.
func (d *Daemon) Wait() int {
	d.fleet.Await("a daemon to end", d.hasEnded)
	return d.status
}

// Stop ends the daemon as a signal would, and returns its exit status.
func (d *Daemon) Stop() int {
	d.stop()
	return d.Wait()
}
