package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
)

// A fleet is a master and one minion.
type fleet struct {
	dir, watched string
	bus          event.Sockets
	client       *client.Client
	daemons      []*exec.Cmd
}

// files gives each file's text, in which DIR is the scratch folder.
func files() map[string]string {
	const shared = "ret_port: 24506\nmaster_port: 24506\npublish_port: 24505\nuser: USER\n"
	return map[string]string{
		"conf/master": shared + `root_dir: DIR/master
interface: 127.0.0.1
auto_accept: true
file_roots: {base: [DIR/salt]}
pillar_roots: {base: []}
reactor: [bench/event: [DIR/echo.sls], salt/beacon/*/inotify/*: [DIR/repair.sls]]`,
		"conf/minion": shared + `root_dir: DIR/minion
id: m
master: 127.0.0.1
enable_fqdns_grains: false
beacons: {inotify: [files: {DIR/watched: {mask: [close_write]}}]}`,
		"echo.sls":         "echo:\n  local.test.echo:\n    - tgt: m\n    - arg: [{{ data.n }}]\n",
		"repair.sls":       "{% if data.path.endswith('app.conf') %}repair: {local.state.apply: [tgt: {{ data.id }}, args: [mods: app, queue: true]]}{% endif %}",
		"salt/app.sls":     "DIR/watched/app.conf: {file.managed: [contents: managed]}",
		"watched/app.conf": "managed\n",
	}
}

func startFleet(ctx context.Context, bin string) (*fleet, error) {
	dir, err := os.MkdirTemp("", "reactions")
	if err != nil {
		return nil, err
	}
	f := &fleet{dir: dir, watched: filepath.Join(dir, "watched", "app.conf"), bus: event.MasterSockets(filepath.Join(dir, "master/var/run/salt/master"))}
	if err := f.start(ctx, bin); err != nil {
		f.stop()
		return nil, err
	}
	return f, nil
}

func (f *fleet) start(ctx context.Context, bin string) (err error) {
	conf, fill := filepath.Join(f.dir, "conf"), strings.NewReplacer("DIR", f.dir, "USER", pki.CurrentUser())
	for name, text := range files() {
		path := filepath.Join(f.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(fill.Replace(text)), 0o644)); err != nil {
			return err
		}
	}
	for _, name := range []string{"salt-master", "salt-minion"} {
		daemon := exec.CommandContext(ctx, filepath.Join(bin, name), "-c", conf)
		if err := daemon.Start(); err != nil {
			return err
		}
		f.daemons = append(f.daemons, daemon)
	}
	if f.client, err = client.New(conf); err != nil {
		return err
	}
	for !f.answers(ctx) && ctx.Err() == nil {
		time.Sleep(time.Second)
	}
	return ctx.Err()
}

func (f *fleet) answers(ctx context.Context) bool {
	ping := client.Command{Target: client.Target{Expression: "m"}, Calls: []client.Call{{Function: "test.ping"}}, Limit: 5 * time.Second}
	for ret, err := range f.client.Roll(ctx, ping, client.Rollout{}) {
		return err == nil && ret.Value == true
	}
	return false
}

func (f *fleet) stopMinion() {
	end(f.daemons[1])
	f.daemons = f.daemons[:1]
}

func (f *fleet) stop() {
	for _, daemon := range slices.Backward(f.daemons) {
		end(daemon)
	}
	os.RemoveAll(f.dir)
}

func end(daemon *exec.Cmd) {
	_, _ = daemon.Process.Signal(syscall.SIGTERM), daemon.Wait() // it may have ended by itself
}
