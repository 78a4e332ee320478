package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// probation is how long a replacement must run before the container that it replaces is given up.
const probation = time.Second

// A Replacement puts a new container in the place of an old one.
type Replacement struct {
	Old         *value.Dict
	Spec        *Spec
	Start       bool
	StopSeconds *int
}

// Replace returns the new container's id. The old one is stopped only once the daemon has made the new one, and
// removed only once that runs. If anything fails before then, it gets its name and its state back.
func (c *Client) Replace(ctx context.Context, r Replacement) (id string, err error) {
	name, suffix := NameOf(r.Old), strings.ToLower(rand.Text()[:8])
	made, err := c.Create(ctx, name+"-new-"+suffix, r.Spec, true)
	if err != nil {
		return "", fmt.Errorf("%w. The old container is untouched", err)
	}
	id = made.Text("Id")
	ctx = context.WithoutCancel(ctx) // a job that is stopped now must not leave the host with neither
	if err := c.swap(ctx, r, id, name+"-old-"+suffix); err != nil {
		if failure := errors.Join(c.Remove(ctx, id, true), c.restore(ctx, r.Old)); failure != nil {
			return "", fmt.Errorf("%w. The old container could not be put back: %w", err, failure)
		}
		return "", fmt.Errorf("%w. The old container was put back", err)
	}
	return id, c.Remove(ctx, r.Old.Text("Id"), false)
}

func (c *Client) swap(ctx context.Context, r Replacement, id, aside string) error {
	if err := c.Act(ctx, r.Old.Text("Id"), "rename", Query("name", aside)); err != nil {
		return err
	}
	if err := c.Act(ctx, id, "rename", Query("name", NameOf(r.Old))); err != nil {
		return err
	}
	if err := c.Stop(ctx, r.Old, r.StopSeconds); err != nil || !r.Start {
		return err
	}
	if err := c.Act(ctx, id, "start", nil); err != nil {
		return err
	}
	time.Sleep(probation)
	return c.CheckRunning(ctx, id)
}

// CheckRunning says why a container that was just started does not run, if it does not.
func (c *Client) CheckRunning(ctx context.Context, id string) error {
	container, err := c.Find(ctx, Container, id)
	state := container.Dict("State")
	switch {
	case err != nil:
		return err
	case container == nil:
		return errors.New("the container is not running: it has ended, and removed itself")
	case StateOf(container) == Running && state.Get("Restarting") != true && !value.Truthy(container.Get("RestartCount")):
		return nil
	}
	last, _ := c.Logs(ctx, container, Query("stdout", true, "stderr", true, "tail", 5)) // not every driver keeps them
	return fmt.Errorf("the container is not running: it ended with status %v, having written %q", state.Get("ExitCode"), strings.TrimSpace(last))
}

func (c *Client) restore(ctx context.Context, old *value.Dict) error {
	id := old.Text("Id")
	now, err := c.Inspect(ctx, Container, id)
	if err == nil && NameOf(now) != NameOf(old) {
		err = c.Act(ctx, id, "rename", Query("name", NameOf(old)))
	}
	if err == nil && StateOf(old) != Stopped && StateOf(now) == Stopped {
		err = c.Act(ctx, id, "start", nil)
	}
	if err == nil && StateOf(old) == Paused && StateOf(now) != Paused {
		err = c.Act(ctx, id, "pause", nil)
	}
	return err
}
