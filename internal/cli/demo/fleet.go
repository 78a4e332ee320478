package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/cli/master"
	"github.com/brine-project/brine/internal/cli/minion"
	"github.com/brine-project/brine/internal/cli/salt"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

//go:embed tree
var tree embed.FS

const (
	startPatience = time.Minute
	pollEvery     = 50 * time.Millisecond
)

func minionIDs() []string { return []string{"web1", "web2", "db1"} }

// fleet runs the daemons inside this process, so that none can outlive it.
type fleet struct {
	dir            string
	console        string // its address
	stdout, stderr io.Writer
}

type command func(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int

// start returns once every minion answers. The context that it returns ends if a daemon does.
func (f *fleet) start(ctx context.Context) (_ context.Context, stop func(), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var daemons sync.WaitGroup
	stop = func() {
		cancel(nil)
		daemons.Wait()
	}
	launch := func(name string, main command) {
		daemons.Go(func() {
			status := main(ctx, []string{"-c", filepath.Join(f.dir, name)}, nil, io.Discard, f.stderr)
			cancel(fmt.Errorf("%s ended with status %d", name, status))
		})
	}
	address, err := f.write()
	if err != nil {
		return ctx, stop, err
	}
	launch("master", master.Main)
	if err := await(ctx, "the master", func() bool { return listening(address) }); err != nil {
		return ctx, stop, err
	}
	for _, id := range minionIDs() {
		launch(id, minion.Main)
	}
	return ctx, stop, await(ctx, "the minions", func() bool { return f.allAnswer(ctx) })
}

// write lays out the tree and the configuration, and returns the master's address.
func (f *fleet) write() (string, error) {
	files, _ := fs.Sub(tree, "tree")
	ports, err := freePorts(3)
	if err = errors.Join(err, os.CopyFS(f.dir, files)); err != nil {
		return "", err
	}
	f.console = fmt.Sprintf("127.0.0.1:%d", ports[2])
	roots := func(name string) *value.Dict { return value.DictOf("base", value.NewList(filepath.Join(f.dir, name))) }
	err = f.configure("master", "master", value.DictOf(
		"interface", "127.0.0.1", "ret_port", ports[0], "publish_port", ports[1], "auto_accept", true,
		"file_roots", roots("salt"), "pillar_roots", roots("pillar"), "console", value.DictOf("listen", f.console, "id", "demo"),
	))
	for _, id := range minionIDs() {
		err = errors.Join(err, f.configure(id, "minion", value.DictOf(
			"id", id, "master", "127.0.0.1", "master_port", ports[0],
			"grains", value.DictOf("role", strings.TrimRight(id, "0123456789")),
		)))
	}
	return fmt.Sprintf("127.0.0.1:%d", ports[0]), err
}

func (f *fleet) configure(name, role string, options *value.Dict) error {
	root := filepath.Join(f.dir, name)
	// A socket's path may have only about a hundred bytes.
	options.Update(value.DictOf("root_dir", root, "sock_dir", "run", "log_level", "error"))
	text, err := yaml.Dump(options, yaml.Style{})
	if err = errors.Join(err, os.Mkdir(root, 0o755)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, role), []byte(text), 0o644)
}

func (f *fleet) salt(ctx context.Context, stdout, stderr io.Writer, words ...string) int {
	return salt.Main(ctx, append([]string{"-c", filepath.Join(f.dir, "master")}, words...), nil, stdout, stderr)
}

func (f *fleet) allAnswer(ctx context.Context) bool {
	// A minion that has signed in and not yet subscribed misses a job; asking again is quicker than waiting for it.
	ctx, cancel := context.WithTimeout(ctx, 10*pollEvery)
	defer cancel()
	var answers strings.Builder
	f.salt(ctx, &answers, io.Discard, "--out=txt", "*", "test.ping")
	return strings.Count(answers.String(), ": True") == len(minionIDs())
}

func await(ctx context.Context, what string, ready func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startPatience, fmt.Errorf("%s did not come up within %s", what, startPatience))
	defer cancel()
	for !ready() {
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func freePorts(count int) ([]int, error) {
	ports := make([]int, count)
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // held until all are chosen, so that they differ
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}
