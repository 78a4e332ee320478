package key

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/cli/prompt"
	"github.com/brine-project/brine/internal/keyring"
	"github.com/brine-project/brine/internal/pki"
)

func (a action) done() string { return strings.TrimSuffix(string(a), "e") + "ed" }

// change accepts, rejects or deletes exactly the keys that it has shown.
func (c *command) change(ctx context.Context, r request) error {
	sources := keyring.Action(r.action).Sources(keyring.Include{
		Accepted: c.IncludeAll || c.IncludeAccepted, Rejected: c.IncludeAll || c.IncludeRejected, Denied: c.IncludeDenied,
	})
	groups, err := c.find(sources, r.subject)
	if err != nil {
		return err
	}
	if groups = slices.DeleteFunc(groups, isEmpty); len(groups) == 0 {
		kind := "keys that can be " + r.action.done()
		if len(sources) == 1 {
			kind = "unaccepted keys" // scripts search for this
		}
		fmt.Fprintf(c.out, "The key glob '%s' does not match any %s.\n", r.subject, kind)
		return nil
	}
	if agreed, err := c.confirm(ctx, r.action, groups); !agreed {
		return err
	}
	var failures error
	for _, g := range groups {
		for _, id := range g.IDs {
			failures = errors.Join(failures, c.apply(r.action, g.State, id))
		}
	}
	return failures
}

func (c *command) confirm(ctx context.Context, a action, groups []keyring.Group) (bool, error) {
	w := c.terminal
	if c.Yes {
		w = c.out
	}
	fmt.Fprintf(w, "The following keys are going to be %s:\n", a.done())
	if err := c.print(w, groups); err != nil || c.Yes {
		return err == nil, err
	}
	choices := "[n/Y]"
	if a == remove {
		choices = "[N/y]"
	}
	agreed, err := prompt.Prompter{In: c.stdin, Out: w}.Confirm(ctx, "Proceed? "+choices+" ", a != remove)
	if err != nil {
		err = fmt.Errorf("%w, so nothing has changed", err)
	}
	if errors.Is(err, prompt.ErrNoAnswer) {
		err = fmt.Errorf("%w: give -y to go on without one", err)
	}
	return agreed, err
}

func (c *command) apply(a action, from pki.State, id string) error {
	if err := c.move(a, from, id); err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Key for minion %s %s.\n", id, a.done())
	c.log.Info("A key was "+a.done(), "id", id, "user", c.user)
	return nil
}

func (c *command) move(a action, from pki.State, id string) error {
	if c.wheel != nil {
		return c.wheel.move(a, from, id)
	}
	return c.ring.Change(keyring.Action(a), from, id, c.user)
}
