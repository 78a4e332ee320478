// Package demo is `brine demo`: a master and three minions in a scratch folder, and a short tour of them.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/console/instance"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

const usage = `Usage: brine demo [--exit]

Start a master and three minions on loopback, in a scratch folder, and apply a
small tree to them. They then stay up, with a web console, until you press Ctrl-C.

  --exit   end after the tour instead
`

// Main runs the command, and returns its exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	switch strings.Join(argv, " ") {
	case "", "--exit":
	case "-h", "--help":
		fmt.Fprint(stdout, usage)
		return 0
	default:
		fmt.Fprint(stderr, usage)
		return flags.ExitUsage
	}
	if err := run(ctx, len(argv) == 0, stdout, stderr); err != nil && ctx.Err() == nil {
		fmt.Fprintln(stderr, "brine demo:", err)
		return 1
	}
	return 0
}

func run(ctx context.Context, stay bool, stdout, stderr io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "brine-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	f := &fleet{dir: dir, stdout: stdout, stderr: stderr}
	fmt.Fprintf(stdout, "Starting a master and the minions web1, web2 and db1 in %s\n", dir)
	ctx, stop, err := f.start(ctx)
	defer stop()
	if err == nil {
		err = f.tour(ctx)
	}
	if err != nil || !stay {
		return err
	}
	if err := f.invite(); err != nil {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (f *fleet) tour(ctx context.Context) error {
	if err := f.show(ctx, "Is everybody there?", "*", "test.ping"); err != nil {
		return err
	}
	if err := f.show(ctx, "Bring every minion to the state that the tree declares.", "*", "state.apply"); err != nil {
		return err
	}
	damaged := filepath.Join(f.dir, "web1", "etc", "site.conf")
	if err := os.WriteFile(damaged, []byte("server_name web1.example.test;\nlisten 9999;\n"), 0o640); err != nil {
		return err
	}
	return f.show(ctx, "We have just damaged "+damaged+". Applying again repairs it.", "web1", "state.apply")
}

func (f *fleet) show(ctx context.Context, caption, target, function string) error {
	fmt.Fprintf(f.stdout, "\n# %s\n$ salt '%s' %s\n", caption, target, function)
	if status := f.salt(ctx, f.stdout, f.stderr, target, function); status != 0 {
		return fmt.Errorf("%s ended with status %d", function, status)
	}
	return nil
}

// invite links Salt's commands into the folder, and says what to try.
func (f *fleet) invite() error {
	program, err := os.Executable()
	for _, name := range []string{"salt", "salt-key"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(f.dir, "bin"), 0o755), os.Symlink(program, filepath.Join(f.dir, "bin", name)))
	}
	login, unread := os.ReadFile(filepath.Join(open.DataDir(value.DictOf("root_dir", filepath.Join(f.dir, "master"))), instance.LoginFile))
	if err = errors.Join(err, unread); err != nil {
		return err
	}
	fmt.Fprintf(f.stdout, `
The fleet is still up. Its console is at http://%[2]s, with this login:

  %[3]s

In another terminal, try:

  export PATH='%[1]s/bin':"$PATH" SALT_CONFIG_DIR='%[1]s/master'
  salt-key -L
  salt -G role:web pillar.items
  salt '*' cmd.run 'uname -sr'
  salt web2 state.apply test=True pillar='{"site": {"workers": 16}}'

The states are in %[1]s/salt and the pillar in %[1]s/pillar: edit them, and apply again.
Ctrl-C stops everything and deletes the folder.
`, f.dir, f.console, strings.ReplaceAll(strings.TrimSpace(string(login)), "\n", "\n  "))
	return nil
}
