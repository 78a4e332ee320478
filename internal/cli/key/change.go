package key

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

func (a action) done() string { return strings.TrimSuffix(string(a), "e") + "ed" }

// sources returns the states from which an action takes keys.
func (c *command) sources(a action) []pki.State {
	if a == remove {
		return pki.States()
	}
	states := []pki.State{pki.Pending}
	if a == reject && (c.IncludeAll || c.IncludeAccepted) {
		states = append(states, pki.Accepted)
	}
	if a == accept && (c.IncludeAll || c.IncludeRejected) {
		states = append(states, pki.Rejected)
	}
	if c.IncludeDenied {
		states = append(states, pki.Denied)
	}
	return states
}

// change accepts, rejects or deletes exactly the keys that it has shown.
func (c *command) change(r request) error {
	groups, err := c.find(c.sources(r.action), r.subject)
	if err != nil {
		return err
	}
	if groups = slices.DeleteFunc(groups, group.isEmpty); len(groups) == 0 {
		kind := "keys that can be " + r.action.done()
		if len(c.sources(r.action)) == 1 {
			kind = "unaccepted keys" // scripts search for this
		}
		fmt.Fprintf(c.out, "The key glob '%s' does not match any %s.\n", r.subject, kind)
		return nil
	}
	if agreed, err := c.confirm(r.action, groups); !agreed {
		return err
	}
	var failures error
	for _, g := range groups {
		for _, id := range g.ids {
			failures = errors.Join(failures, c.apply(r.action, g.state, id))
		}
	}
	return failures
}

func (c *command) confirm(a action, groups []group) (bool, error) {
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
	fmt.Fprintf(w, "Proceed? %s ", choices)
	line, err := bufio.NewReader(c.stdin).ReadString('\n')
	if err != nil && line == "" {
		return false, errors.New("there was no answer, so nothing has changed: give -y to go on without one")
	}
	answer := strings.ToLower(strings.TrimSpace(line))
	return strings.HasPrefix(answer, "y") || answer == "" && a != remove, nil
}

func (c *command) apply(a action, from pki.State, id string) error {
	_, notAccepted := c.keys.Stat(pki.Accepted, id)
	if err := c.move(a, from, id); err != nil {
		return err
	}
	// Whoever had the accepted key under this id knows the shared one.
	if c.Rotate && notAccepted == nil && (from == pki.Accepted || a == accept) {
		if err := pki.RequestRotation(c.CacheDir); err != nil {
			return err
		}
	}
	fmt.Fprintf(c.out, "Key for minion %s %s.\n", id, a.done())
	c.log.Info("A key was "+a.done(), "id", id, "user", pki.CurrentUser())
	if err := event.Send(event.MasterSockets(c.SockDir), pki.KeyEventTag, value.DictOf("result", true, "act", string(a), "id", id)); err != nil {
		c.log.Debug("No master was told", "reason", err)
	}
	return nil
}

func (c *command) move(a action, from pki.State, id string) error {
	if a == remove {
		return c.keys.Delete(from, id)
	}
	if err := c.keys.Prepare(); err != nil {
		return err
	}
	if a == reject {
		return c.keys.Move(id, from, pki.Rejected)
	}
	text, err := c.keys.Read(from, id)
	if err != nil {
		return err
	}
	if _, err := pki.ParsePublic(text); err != nil {
		return fmt.Errorf("the key of %s cannot be accepted: %w", id, err)
	}
	return c.keys.Move(id, from, pki.Accepted)
}
