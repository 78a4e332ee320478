// Package key is the command salt-key. It works on the master's key files, so the master need not be running.
package key

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/keyring"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

const everything = "*"

// Main runs salt-key with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var chosen request
	set := newFlags(&chosen, stdout, stderr)
	if status, done := set.Parse(argv); done {
		return status
	}
	ofMaster := chosen == request{finger, everything} && slices.Equal(set.Args(), []string{"master"}) // as Salt's manual has it
	if set.NArg() > 0 && !ofMaster {                                                                  // above all after -D, which would delete far more than was meant
		return set.Usagef("unexpected argument '%s': quote a glob, and join several ids with commas", set.Arg(0))
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	c := &command{opts: loaded.Opts, log: loaded.Log, stdin: stdin, out: stdout, terminal: stdout}
	c.ring, err = keyring.Open(loaded.Opts)
	if err := errors.Join(err, bind.Decode(loaded.Opts, &c.settings), bind.Decode(loaded.Opts, &c.signing)); err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	if c.user = login.Invoker(); set.Overrides.Has("user") {
		if err := daemon.BecomeUser(loaded.Opts); err != nil {
			return set.Fail(1, err)
		}
	}
	if login.Asked(loaded.Opts) {
		master, err := login.Client(ctx, loaded.Opts, stdin, stderr)
		if err != nil {
			return set.Fail(1, err)
		}
		c.wheel = wheelOf(ctx, master)
	}
	if c.Quiet {
		c.out = io.Discard
	}
	if err = c.run(ctx, chosen); errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w: run this as the master's user, or as root", err)
	}
	if err != nil {
		return set.Fail(1, err)
	}
	return 0
}

type command struct {
	settings
	signing
	opts          *value.Dict
	ring          keyring.Ring
	wheel         wheel  // nil without a login
	user          string // who ran the command
	log           *slog.Logger
	stdin         io.Reader
	out, terminal io.Writer // they differ under --quiet
}

func (c *command) run(ctx context.Context, r request) error {
	switch r.action {
	case accept, reject, remove:
		return c.change(ctx, r)
	case show, finger:
		return c.describe(r)
	case sign:
		return c.sign()
	case generate:
		return c.generate(r.subject)
	}
	states, err := keyring.StatesNamed(r.subject)
	if err != nil {
		return err
	}
	groups, err := c.find(states, everything)
	if err != nil {
		return err
	}
	return c.print(c.out, groups)
}

func isEmpty(g keyring.Group) bool { return len(g.IDs) == 0 }

// find returns a group for each state, with the ids that match any of the globs.
func (c *command) find(states []pki.State, globs string) ([]keyring.Group, error) {
	if c.wheel != nil {
		return c.wheel.find(states, globs)
	}
	return c.ring.Find(states, func(_ pki.State, id string) bool { return keyring.Matches(globs, id) })
}

func (c *command) print(w io.Writer, groups []keyring.Group) error {
	data := value.NewDict(len(groups))
	for _, g := range groups {
		data.Set(string(g.State), value.Strings(g.IDs))
	}
	return output.Write(w, "key", data, c.opts)
}

// describe prints keys, or their fingerprints. The latter include those of the master's own pair.
func (c *command) describe(r request) error {
	if c.wheel != nil {
		data, err := c.wheel(string(r.action), r.subject)
		if err != nil {
			return err
		}
		return output.Write(c.out, "key", data, c.opts)
	}
	groups, err := c.find(pki.States(), r.subject)
	if err != nil {
		return err
	}
	if r.action == finger {
		groups = append(groups, c.ownKeys(r.subject))
	}
	data := value.NewDict(len(groups))
	for _, g := range slices.DeleteFunc(groups, isEmpty) {
		details := value.NewDict(len(g.IDs))
		for _, id := range g.IDs {
			detail, err := c.detail(r.action, g.State, id)
			if err != nil {
				return err
			}
			details.Set(id, detail)
		}
		data.Set(string(g.State), details)
	}
	if data.Len() == 0 {
		c.log.Warn("No key matches '" + r.subject + "'; salt-key -L lists them")
	}
	return output.Write(c.out, "key", data, c.opts)
}

// local stands in for the state of the master's own keys.
const local pki.State = "local"

func (c *command) ownKeys(globs string) keyring.Group {
	own := keyring.Group{State: local}
	for _, name := range []string{pki.MasterPair + ".pem", pki.MasterPair + ".pub"} {
		if _, err := os.Stat(filepath.Join(c.ring.PKIDir, name)); err == nil && keyring.Matches(globs, name) {
			own.IDs = append(own.IDs, name)
		}
	}
	return own
}

func (c *command) detail(a action, state pki.State, id string) (string, error) {
	if state == local {
		state = "" // they lie in pki_dir itself
	}
	text, err := c.ring.Registry().Read(state, id)
	if err != nil || a == show {
		return text, err
	}
	if text, err = pki.Fingerprint(text, c.ring.HashType); err != nil {
		return "", fmt.Errorf("the key of %s: %w", id, err)
	}
	return text, nil
}

func (c *command) generate(name string) error {
	if err := pki.CheckID(name); err != nil {
		return err
	}
	err := pki.CreatePair(c.KeysDir, name, c.KeySize)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s.pem already exists: remove it to make a new pair", filepath.Join(c.KeysDir, name))
	}
	return err
}
