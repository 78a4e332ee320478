// Package rig runs the commands of Brine or of Salt for a benchmark: in a scratch folder, and on loopback.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/pki"
)

// A Site is a scratch folder in which one implementation's commands run. Its configuration is in conf/.
type Site struct {
	Dir string
	bin string

	fill    *strings.Replacer
	daemons []*Daemon
}

// New makes a site for the commands in bin. Its master listens on loopback and accepts every key, and serves
// salt/ and pillar/. Further configuration goes into conf/master.d and conf/minion.d.
func New(bin string, files map[string]string) (*Site, error) {
	bin, err := filepath.Abs(bin)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, err
	}
	s := &Site{Dir: dir, bin: bin, fill: strings.NewReplacer("$DIR", dir)}
	shared := fmt.Sprintf(`{user: %q, ret_port: %d, master_port: %[2]d, publish_port: %d, enable_fqdns_grains: false,
 file_roots: {base: [$DIR/salt]}, pillar_roots: {base: [$DIR/pillar]}, `, pki.CurrentUser(), hosttest.FreePort(), hosttest.FreePort())
	base := map[string]string{
		"conf/master": shared + "root_dir: $DIR/master, interface: 127.0.0.1, auto_accept: true}",
		"conf/minion": shared + "root_dir: $DIR/minion, master: 127.0.0.1, id: m, acceptance_wait_time: 1}",
		"conf/proxy":  shared + "root_dir: $DIR/proxy, master: 127.0.0.1, acceptance_wait_time: 1}",
	}
	if err := errors.Join(s.Write(base), s.Write(files)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Path returns where a slash-separated name lies in the site.
func (s *Site) Path(name string) string { return filepath.Join(s.Dir, filepath.FromSlash(name)) }

// Write makes files from their names and texts, in which $DIR stands for the site's folder.
func (s *Site) Write(files map[string]string) error {
	for name, text := range files {
		path := s.Path(name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(s.fill.Replace(text)), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// Command prepares one of Salt's commands, or one of Brine's own such as "swarm". A later -c overrides the site's.
func (s *Site) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	args = append([]string{"-c", s.Path("conf")}, args...)
	if !strings.HasPrefix(name, "salt") {
		name, args = "brine", append([]string{name}, args...)
	}
	return exec.CommandContext(ctx, filepath.Join(s.bin, name), args...)
}

// Client returns a client of the site's master.
func (s *Site) Client() (*client.Client, error) { return client.New(s.Path("conf")) }

// AwaitMinions waits until so many minions answer one ping.
func (s *Site) AwaitMinions(ctx context.Context, count int) error {
	c, err := s.Client()
	if err != nil {
		return err
	}
	ping := client.Command{Target: client.Target{Expression: "*"}, Calls: []client.Call{{Function: "test.ping"}}, Limit: 30 * time.Second}
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		answered := 0
		for ret, err := range c.Roll(ctx, ping, client.Rollout{}) {
			if err == nil && ret.Value == true {
				answered++
			}
		}
		if answered >= count {
			return nil
		}
	}
	return fmt.Errorf("waiting for %d minions: %w", count, ctx.Err())
}

// Close stops the site's daemons and removes its folder.
func (s *Site) Close() {
	for _, d := range slices.Backward(s.daemons) {
		d.Stop()
	}
	os.RemoveAll(s.Dir)
}
