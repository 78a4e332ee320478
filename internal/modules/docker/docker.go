// Package docker is the execution module for Docker's containers, images, networks and volumes.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/modules/config"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

const usualAddress = "unix:///var/run/docker.sock"

// A Daemon is the Docker of one job, which it reaches when it is first needed.
type Daemon struct {
	Sources *source.Fetcher
	// NoteSecret keeps a password out of the job's results and log.
	NoteSecret func(string)

	client atomic.Pointer[docker.Client]
}

// Client reaches the daemon that the settings docker.url and docker.version, or else DOCKER_HOST, describe.
func (d *Daemon) Client(ctx context.Context, job *fn.Job) (*docker.Client, error) {
	if known := d.client.Load(); known != nil {
		return known, nil
	}
	var address, version, machine string
	for key, setting := range map[string]*string{"docker.url": &address, "docker.version": &version, "docker.machine": &machine} {
		var err error
		if *setting, err = config.Text(ctx, job, key); err != nil {
			return nil, err
		}
	}
	if machine != "" {
		return nil, errors.New("the setting docker.machine is not supported: set docker.url in its place")
	}
	inEnvironment, _ := scope.Of(ctx).Env.Lookup("DOCKER_HOST")
	client, err := docker.Connect(ctx, cmp.Or(address, inEnvironment, usualAddress), version)
	if err != nil {
		return nil, err
	}
	client.Logins = func(ctx context.Context) (*value.Dict, error) { return d.logins(ctx, job) }
	d.client.Store(client)
	return client, nil
}

// logins joins the settings docker-registries and NAME-docker-registries.
func (d *Daemon) logins(ctx context.Context, job *fn.Job) (*value.Dict, error) {
	found, err := job.Call(ctx, "config.option", bind.Args{Keywords: value.DictOf("value", "*docker-registries", "wildcard", true)})
	all := value.NewDict(0)
	for _, key := range docker.AsDict(found).Names() {
		if key != "docker-registries" && !strings.HasSuffix(key, "-docker-registries") {
			continue
		}
		registries := docker.AsDict(found).Dict(key)
		if registries == nil {
			return nil, fmt.Errorf("%s must be a mapping from registries to a username and a password", key)
		}
		for registry, login := range registries.All() {
			d.NoteSecret(docker.AsDict(login).Text("password"))
			all.Set(registry, login)
		}
	}
	return all, err
}

// A Session is what a function has to work with.
type Session struct {
	*docker.Client
	Job     *fn.Job
	sources *source.Fetcher
}

// Session reaches the daemon for a job.
func (d *Daemon) Session(ctx context.Context, job *fn.Job) (Session, error) {
	client, err := d.Client(ctx, job)
	return Session{client, job, d.Sources}, err
}

// Reading calls use with the content of a local file, or of one that the file server or the web has.
func (s Session) Reading(ctx context.Context, url, saltenv string, use func(*io.SectionReader) error) error {
	content, err := s.sources.Content(ctx, s.Job, source.Ref{URL: url, Saltenv: cmp.Or(saltenv, s.Job.Opts().Text("saltenv"), "base"), SkipVerify: true})
	if err != nil {
		return err
	}
	reader, done, err := content.Reader()
	if err != nil {
		return err
	}
	return errors.Join(use(reader), done())
}

func acting[A, R any](d *Daemon, name string, body func(Session, context.Context, A) (R, error), summary, arguments string) *fn.Function {
	return fn.Acting(name, func(ctx context.Context, job *fn.Job, a A) (none R, _ error) {
		s, err := d.Session(ctx, job)
		if err != nil {
			return none, err
		}
		return body(s, ctx, a)
	}, fn.Docs("docker")(summary, strings.TrimSpace(name+" "+arguments)))
}

func looking[A, R any](d *Daemon, name string, body func(Session, context.Context, A) (R, error), summary, arguments string) *fn.Function {
	f := acting(d, name, body, summary, arguments)
	f.ReadOnly = true
	return f
}

// New returns the module's functions.
func New(d *Daemon) []*fn.Function {
	return slices.Concat(queries(d), lifeCycle(d), commands(d), images(d), networks(d), volumes(d))
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"Its name or id."`
}
