// Package kubernetes is the execution module for the objects of a Kubernetes or OpenShift cluster.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/modules/config"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Clusters are those that one job talks to.
type Clusters struct {
	Sources *source.Fetcher
	// NoteSecret keeps a text out of the job's state results and log.
	NoteSecret func(string)

	clients sync.Map // by kube.Login
}

// A Session is what a function has to work with.
type Session struct {
	*kube.Client
	job      *fn.Job
	clusters *Clusters
}

// LoginArgs are those of every function and state.
type LoginArgs struct{ kube.Login }

// LoginOf lets a generic function find the login among any arguments.
func (a LoginArgs) LoginOf() kube.Login { return a.Login }

// WithLogin is a struct of arguments that embeds LoginArgs.
type WithLogin interface{ LoginOf() kube.Login }

// Session completes a login from the settings, and opens it.
func (c *Clusters) Session(ctx context.Context, job *fn.Job, login kube.Login) (Session, error) {
	settings := map[string]string{}
	for _, name := range []string{"kubeconfig", "kubeconfig-data", "context", "api_url"} {
		var err error
		if settings[name], err = config.Text(ctx, job, "kubernetes."+name); err != nil {
			return Session{}, err
		}
	}
	login.Context, login.Kubeconfig = cmp.Or(login.Context, settings["context"]), cmp.Or(login.Kubeconfig, settings["kubeconfig"])
	if login.Kubeconfig == "" {
		login.Data = cmp.Or(login.Data, settings["kubeconfig-data"])
	}
	if c.NoteSecret(login.Data); login.Kubeconfig+login.Data == "" && settings["api_url"] != "" {
		return Session{}, errors.New("the setting kubernetes.api_url is not supported: write a kubeconfig, and set kubernetes.kubeconfig")
	}
	open, _ := c.clients.LoadOrStore(login, sync.OnceValues(func() (*kube.Client, error) { return kube.Open(ctx, login) }))
	client, err := open.(func() (*kube.Client, error))()
	if err != nil {
		c.clients.Delete(login) // a later state may write the kubeconfig
	}
	return Session{client, job, c}, err
}

// A File is a manifest on the file server, the web or the host.
type File struct {
	Source, Hash, Template, Saltenv string
	Variables                       *value.Dict
}

// Read renders a file, and returns its documents.
func (s Session) Read(ctx context.Context, f File) ([]value.Value, error) {
	ref := source.Ref{URL: f.Source, Hash: f.Hash, Saltenv: cmp.Or(f.Saltenv, "base")}
	content, _, err := s.clusters.Sources.Verified(ctx, s.job, ref)
	if err != nil {
		return nil, err
	}
	data, err := content.Bytes()
	if err != nil {
		return nil, err
	}
	text, err := diag.NewSource(ref.String(), data)
	if err == nil && f.Template != "" {
		rendered := &diag.Source{Name: text.Name + " (as rendered)"}
		rendered.Text, err = s.clusters.Sources.RenderText(ctx, s.job, text, ref.Saltenv, source.Template{Engine: f.Template, Variables: f.Variables})
		text = rendered
	}
	if err != nil {
		return nil, kube.Unquoted(err)
	}
	if strings.HasSuffix(f.Source, ".json") { // YAML lacks its escapes for characters past U+FFFF
		document, err := json.Load(text.Text, text)
		return []value.Value{document}, kube.Unquoted(err)
	}
	return kube.ReadDocuments(text, yaml.LimitsFrom(s.job.Opts()))
}

// None is read-only, since a kubeconfig may name a program to run.
func declare[A WithLogin, R any](c *Clusters, name string, body func(Session, context.Context, A) (R, error), summary, arguments string) *fn.Function {
	return fn.Acting(name, func(ctx context.Context, job *fn.Job, a A) (none R, _ error) {
		s, err := c.Session(ctx, job, a.LoginOf())
		if err != nil {
			return none, err
		}
		return body(s, ctx, a)
	}, fn.Docs("kubernetes")(summary, strings.TrimSpace(name+" "+arguments)))
}

// New returns the module's functions.
func New(c *Clusters) []*fn.Function {
	return slices.Concat(nodes(c), readers(c), writers(c), []*fn.Function{
		declare(c, "ping", Session.ping, "Report whether the cluster answers, and takes the login.", ""),
	})
}

func (s Session) ping(ctx context.Context, _ LoginArgs) (bool, error) {
	_, err := s.Discover(ctx, "v1", "Pod")
	if err != nil {
		s.job.Log.Warn("The cluster does not answer", "server", s.Server, "error", err)
	}
	return err == nil, nil
}
