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
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/pyre"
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
	if set.NArg() > 0 { // above all after -D, which would delete far more than was meant
		return set.Usagef("unexpected argument '%s': quote a glob, and join several ids with commas", set.Arg(0))
	}
	loaded, err := loadWithKeyLog(ctx, set, stderr)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	c := &command{opts: loaded.Opts, log: loaded.Log, stdin: stdin, out: stdout, terminal: stdout}
	if err := bind.Decode(loaded.Opts, &c.settings); err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	if c.keys = (pki.Registry{Dir: c.PKIDir}); c.Quiet {
		c.out = io.Discard
	}
	if err = c.run(chosen); errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w: run this as the master's user, or as root", err)
	}
	if err != nil {
		return set.Fail(1, err)
	}
	return 0
}

type command struct {
	settings
	opts          *value.Dict
	keys          pki.Registry
	log           *slog.Logger
	stdin         io.Reader
	out, terminal io.Writer // they differ under --quiet
}

func (c *command) run(r request) error {
	switch r.action {
	case accept, reject, remove:
		return c.change(r)
	case show, finger:
		return c.describe(r)
	case generate:
		return c.generate(r.subject)
	}
	states, err := statesNamed(r.subject)
	if err != nil {
		return err
	}
	groups, err := c.find(states, everything)
	if err != nil {
		return err
	}
	return c.print(c.out, groups)
}

// statesNamed reads the argument of --list, of which the first letters are enough.
func statesNamed(name string) ([]pki.State, error) {
	begins := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case name == "", name == everything, begins("all"):
		return pki.States(), nil
	case begins("acc"):
		return []pki.State{pki.Accepted}, nil
	case begins("pre"), begins("un"):
		return []pki.State{pki.Pending}, nil
	case begins("rej"):
		return []pki.State{pki.Rejected}, nil
	case begins("den"):
		return []pki.State{pki.Denied}, nil
	}
	return nil, fmt.Errorf("'%s' is not a state of keys: use accepted, unaccepted, rejected, denied or all", name)
}

// A group is some of the keys in one state.
type group struct {
	state pki.State
	ids   []string
}

func (g group) isEmpty() bool { return len(g.ids) == 0 }

// find returns a group for each state, with the ids that match any of the globs.
func (c *command) find(states []pki.State, globs string) ([]group, error) {
	groups := make([]group, len(states))
	for i, state := range states {
		ids, err := c.keys.List(state)
		if err != nil {
			return nil, err
		}
		groups[i] = group{state, slices.DeleteFunc(ids, func(id string) bool { return !matches(globs, id) })}
	}
	return groups, nil
}

func matches(globs, id string) bool {
	return globs == id || slices.ContainsFunc(strings.Split(globs, ","), func(glob string) bool { return pyre.Fnmatch(glob, id) })
}

func (c *command) print(w io.Writer, groups []group) error {
	data := value.NewDict(len(groups))
	for _, g := range groups {
		data.Set(string(g.state), value.Strings(g.ids))
	}
	return output.Write(w, "key", data, c.opts)
}

// describe prints keys, or their fingerprints. The latter include those of the master's own pair.
func (c *command) describe(r request) error {
	groups, err := c.find(pki.States(), r.subject)
	if err != nil {
		return err
	}
	if r.action == finger {
		groups = append(groups, c.ownKeys(r.subject))
	}
	data := value.NewDict(len(groups))
	for _, g := range slices.DeleteFunc(groups, group.isEmpty) {
		details := value.NewDict(len(g.ids))
		for _, id := range g.ids {
			detail, err := c.detail(r.action, g.state, id)
			if err != nil {
				return err
			}
			details.Set(id, detail)
		}
		data.Set(string(g.state), details)
	}
	return output.Write(c.out, "key", data, c.opts)
}

// local stands in for the state of the master's own keys.
const local pki.State = "local"

func (c *command) ownKeys(globs string) group {
	own := group{state: local}
	for _, name := range []string{pki.MasterPair + ".pem", pki.MasterPair + ".pub"} {
		if _, err := os.Stat(filepath.Join(c.PKIDir, name)); err == nil && matches(globs, name) {
			own.ids = append(own.ids, name)
		}
	}
	return own
}

func (c *command) detail(a action, state pki.State, id string) (string, error) {
	if state == local {
		state = "" // they lie in pki_dir itself
	}
	text, err := c.keys.Read(state, id)
	if err != nil || a == show {
		return text, err
	}
	if text, err = pki.Fingerprint(text, c.HashType); err != nil {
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
