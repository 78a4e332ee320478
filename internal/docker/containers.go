package docker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// The states of a container, in Salt's words.
const (
	Running = "running"
	Paused  = "paused"
	Stopped = "stopped"
)

// StateOf returns the state of a described container, or "" for nil.
func StateOf(container *value.Dict) string {
	switch state := container.Dict("State"); {
	case container == nil:
		return ""
	case state.Get("Paused") == true:
		return Paused
	case state.Get("Running") == true:
		return Running
	}
	return Stopped
}

// Create makes a container on its networks, and returns the daemon's {Id, Warnings}. name may be "".
// withRecord is for one that Differences will be asked about.
func (c *Client) Create(ctx context.Context, name string, s *Spec, withRecord bool) (*value.Dict, error) {
	able, err := c.meeting(s.needs()...)
	if err != nil {
		return nil, err
	}
	body := s.body(withRecord)
	if able.version >= endpointsOnlyAPI {
		moveMACAddress(body)
	}
	made, err := able.Post(ctx, "/containers/create", Query("name", name, "platform", s.Platform), body)
	if err != nil || s.Networks == nil {
		return made, err
	}
	container, err := c.Inspect(ctx, Container, made.Text("Id"))
	if err == nil {
		err = c.Rewire(ctx, container, s)
	}
	if err != nil {
		return nil, errors.Join(err, c.Remove(context.WithoutCancel(ctx), made.Text("Id"), true))
	}
	return made, nil
}

// Act has a container start, pause, unpause or the like.
func (c *Client) Act(ctx context.Context, name, action string, query url.Values) error {
	_, err := c.Post(ctx, Container.Path(name, "/"+action), query, nil)
	return err
}

// Halt is Act for stop and restart, which give the container some seconds to end: by default, its own stop_timeout.
func (c *Client) Halt(ctx context.Context, container *value.Dict, action string, seconds *int) error {
	grace, known := container.Dict("Config").Get("StopTimeout").(int)
	if seconds != nil {
		grace = *seconds
	} else if !known {
		grace = 10
	}
	return c.Within(c.timeout+time.Duration(max(grace, 0))*time.Second).Act(ctx, container.Text("Id"), action, url.Values{"t": {strconv.Itoa(grace)}})
}

// Stop stops a container, whether it runs or is paused.
func (c *Client) Stop(ctx context.Context, container *value.Dict, seconds *int) error {
	if StateOf(container) == Paused {
		if err := c.Act(ctx, container.Text("Id"), "unpause", nil); err != nil {
			return err
		}
	}
	return c.Halt(ctx, container, "stop", seconds)
}

// Remove kills and removes a container, which may be removing itself. With volumes, its anonymous ones go too.
func (c *Client) Remove(ctx context.Context, id string, volumes bool) error {
	_, err := c.Delete(ctx, Container, id, Query("force", true, "v", volumes))
	if HasStatus(err, http.StatusConflict) && strings.Contains(err.Error(), "already in progress") {
		_, err = c.Post(ctx, Container.Path(id, "/wait"), Query("condition", "removed"), nil)
	}
	if HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// Wait returns the exit status of a container, once it has one.
func (c *Client) Wait(ctx context.Context, name string) (int, error) {
	reply, err := c.Await(ctx, Request{Method: http.MethodPost, Path: Container.Path(name, "/wait")})
	status, _ := AsDict(reply).Get("StatusCode").(int)
	return status, err
}

// Logs returns what a container has written, as the query selects it.
func (c *Client) Logs(ctx context.Context, container *value.Dict, query url.Values) (string, error) {
	body, err := c.Open(ctx, Request{Method: http.MethodGet, Path: Container.Path(container.Text("Id"), "/logs"), Query: query})
	if err != nil {
		return "", err
	}
	defer body.Close()
	var all strings.Builder
	err = copyOutput(body, container.Dict("Config").Get("Tty") == true, &all, &all)
	return all.String(), err
}

// A Run is a container that is made to run once.
type Run struct {
	Name       string
	Spec       *Spec
	Background bool
	Replace    bool // a stopped container of that name
	Force      bool // even a running one
}

// Run returns {Id, Name, Warnings, Time_Elapsed} and, unless the run is in the background, Logs and ExitCode.
func (c *Client) Run(ctx context.Context, r Run) (_ *value.Dict, err error) {
	began := time.Now()
	if err := c.makeWay(ctx, r); err != nil {
		return nil, err
	}
	spec := *r.Spec
	spec.fields = spec.fields.Clone()
	removes := !r.Background && spec.TakeAutoRemove() // or its output would go with it
	result, err := c.Create(ctx, r.Name, &spec, false)
	if err != nil {
		return nil, err
	}
	id := result.Text("Id")
	if removes {
		defer func() { err = errors.Join(err, c.Remove(context.WithoutCancel(ctx), id, true)) }()
	}
	container, err := c.Inspect(ctx, Container, id)
	if err == nil {
		result.Set("Name", NameOf(container))
		err = c.Act(ctx, id, "start", nil)
	}
	if err == nil && !r.Background {
		status, waitErr := c.Wait(ctx, id)
		logs, logsErr := c.Logs(ctx, container, Query("stdout", true, "stderr", true))
		if result.Update(value.DictOf("Logs", logs, "ExitCode", status)); logsErr != nil {
			result.Set("Warnings", value.NewList(append(value.Listed(result.Get("Warnings")), "Its output cannot be read: "+logsErr.Error())...))
		}
		err = waitErr
	}
	result.Set("Time_Elapsed", time.Since(began).Seconds())
	return result, err
}

func (c *Client) makeWay(ctx context.Context, r Run) error {
	if r.Name == "" {
		return nil
	}
	old, err := c.Find(ctx, Container, r.Name)
	switch {
	case old == nil:
		return err
	case !r.Replace:
		return fmt.Errorf("the container '%s' exists: run with replace=True to remove it", r.Name)
	case StateOf(old) != Stopped && !r.Force:
		return fmt.Errorf("the container '%s' exists and is running: run with replace=True and force=True to remove it", r.Name)
	}
	return c.Remove(ctx, old.Text("Id"), false)
}
