package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// fieldManager is the name under which the server records the fields that Brine has set.
const fieldManager = "brine"

// A Resource is where the server keeps the objects of one kind.
type Resource struct {
	APIVersion, Kind, Plural string
	Namespaced               bool
}

// Builtin returns the resource of a kind that every cluster has, and whose plural is regular.
func Builtin(kind string) Resource {
	r := Resource{"v1", kind, strings.ToLower(kind) + "s", kind != "Node" && kind != "Namespace"}
	if kind == "Deployment" {
		r.APIVersion = "apps/v1"
	}
	return r
}

func groupPath(apiVersion string) string {
	if group, version, named := strings.Cut(apiVersion, "/"); named {
		return "/apis/" + url.PathEscape(group) + "/" + url.PathEscape(version)
	}
	return "/api/" + url.PathEscape(apiVersion)
}

// An UnknownKindError says that the server has no such kind, or not yet.
type UnknownKindError struct{ APIVersion, Kind, Nearest string }

func (e *UnknownKindError) Error() string {
	problem := fmt.Sprintf("the cluster has no kind %s in %s", e.Kind, e.APIVersion)
	if e.Nearest != "" {
		return problem + ": did you mean " + e.Nearest + "?"
	}
	return problem + ": check the apiVersion, or apply its CustomResourceDefinition first"
}

// Discover finds the resource of a kind. Only what was found is remembered.
func (c *Client) Discover(ctx context.Context, apiVersion, kind string) (Resource, error) {
	known, _ := c.discovered.Load(apiVersion)
	if r, err := resourceIn(AsDict(known), apiVersion, kind); err == nil {
		return r, nil
	}
	group, err := c.get(ctx, groupPath(apiVersion))
	if err != nil {
		return Resource{}, err
	}
	c.discovered.Store(apiVersion, group)
	return resourceIn(group, apiVersion, kind)
}

func resourceIn(group *value.Dict, apiVersion, kind string) (Resource, error) {
	var kinds []string
	for _, item := range value.Listed(group.Get("resources")) {
		if r := AsDict(item); !strings.Contains(r.Text("name"), "/") {
			if kinds = append(kinds, r.Text("kind")); r.Text("kind") == kind {
				return Resource{apiVersion, kind, r.Text("name"), r.Get("namespaced") == true}, nil
			}
		}
	}
	return Resource{}, &UnknownKindError{apiVersion, kind, diag.Nearest(kind, kinds)}
}

// A Ref names one object or, without a Name, all of a namespace's.
type Ref struct {
	Resource
	Namespace, Name string
}

// In names an object, if its kind has namespaces in that one.
func (r Resource) In(namespace, name string) Ref {
	if !r.Namespaced {
		namespace = ""
	}
	return Ref{r, namespace, name}
}

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func (r Ref) collection() string {
	if r.Namespace == "" {
		return groupPath(r.APIVersion) + "/" + r.Plural
	}
	return groupPath(r.APIVersion) + "/namespaces/" + url.PathEscape(r.Namespace) + "/" + r.Plural
}

// path refuses a name that would lead elsewhere, above all to the whole collection.
func (r Ref) path() (string, error) {
	if strings.Trim(r.Name, ".") == "" || strings.Contains(r.Namespace+r.Name, "/") || r.Namespaced && strings.Trim(r.Namespace, ".") == "" {
		return "", fmt.Errorf("%s is not the name of one object", r)
	}
	return r.collection() + "/" + url.PathEscape(r.Name), nil
}

// Get returns an object, or nil if there is none.
func (c *Client) Get(ctx context.Context, ref Ref) (*value.Dict, error) {
	path, err := ref.path()
	if err != nil {
		return nil, err
	}
	return c.get(ctx, path)
}

// List returns the objects that a label selector matches, and the version of that list.
func (c *Client) List(ctx context.Context, all Ref, selector string) (objects []*value.Dict, version string, _ error) {
	query := url.Values{"labelSelector": {selector}, "limit": {strconv.Itoa(pageSize)}}
	for {
		page, err := c.do(ctx, request{method: http.MethodGet, path: all.collection(), query: query})
		if HasStatus(err, http.StatusGone) && query.Has("continue") && query.Has("limit") { // the pages have expired, as one whole reply cannot
			objects, query = nil, url.Values{"labelSelector": {selector}}
			continue
		} else if err != nil {
			return nil, "", err
		}
		for _, item := range value.Listed(page.Object.Get("items")) {
			objects = append(objects, AsDict(item))
		}
		about := page.Object.Dict("metadata")
		if query.Set("continue", about.Text("continue")); about.Text("continue") == "" {
			return objects, about.Text("resourceVersion"), nil
		}
	}
}

// Delete returns the server's status, or the object if that takes time to go, or nil if there was none. What it owns goes after it.
func (c *Client) Delete(ctx context.Context, ref Ref) (*value.Dict, error) {
	path, err := ref.path()
	if err != nil {
		return nil, err
	}
	reply, err := c.do(ctx, request{method: http.MethodDelete, path: path, query: url.Values{"propagationPolicy": {"Background"}}})
	if HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return reply.Object, err
}

// A Manner is a way to write an object.
type Manner uint8

// The manners.
const (
	Apply       Manner = iota // on the server's side, taking over fields that others have set
	ApplyGently               // failing for those
	Merge                     // a JSON merge patch
	Create
	Replace
)

// A Write is a change to one object.
type Write struct {
	Ref
	Manner Manner
	Body   *value.Dict
}

// Write returns the object as it then is or, in a dry run, would be. No error or warning holds a Secret's values.
func (c *Client) Write(ctx context.Context, w Write, dryRun bool) (Reply, error) {
	path, err := w.path()
	body, bodyErr := json.Dump(w.Body, json.Style{})
	if err := cmp.Or(err, bodyErr); err != nil {
		return Reply{}, err
	}
	r := request{method: http.MethodPatch, path: path, body: body, query: url.Values{"fieldManager": {fieldManager}, "fieldValidation": {"Strict"}}}
	switch w.Manner {
	case Apply, ApplyGently:
		r.contentType = "application/apply-patch+yaml"
		r.query.Set("force", strconv.FormatBool(w.Manner == Apply))
	case Merge:
		r.contentType = "application/merge-patch+json"
	case Create:
		r.method, r.path = http.MethodPost, w.collection()
	case Replace:
		r.method = http.MethodPut
	}
	if dryRun {
		r.query.Set("dryRun", "All")
	}
	reply, err := c.do(ctx, r)
	secrets := w.secrets()
	if refusal, ok := errors.AsType[*Error](err); ok {
		refusal.Message = secrets.Text(refusal.Message)
	}
	for i, warning := range reply.Warnings {
		reply.Warnings[i] = secrets.Text(warning)
	}
	if err == nil && !dryRun {
		err = c.awaitKinds(ctx, w.Body)
	}
	return reply, err
}

// Defined returns the resources that an object defines, if it is a CustomResourceDefinition.
func Defined(object *value.Dict) (resources []Resource) {
	if object.Text("kind") != "CustomResourceDefinition" {
		return nil
	}
	spec := object.Dict("spec")
	for _, version := range value.Listed(spec.Get("versions")) {
		if AsDict(version).Get("served") == true {
			resources = append(resources, Resource{spec.Text("group") + "/" + AsDict(version).Text("name"),
				spec.Dict("names").Text("kind"), spec.Dict("names").Text("plural"), spec.Text("scope") == "Namespaced"})
		}
	}
	return resources
}

// awaitKinds waits until the server offers the kinds that an object defines, so that the next may be of one.
func (c *Client) awaitKinds(ctx context.Context, object *value.Dict) error {
	deadline := time.Now().Add(requestTimeout)
	for _, r := range Defined(object) {
		for {
			_, err := c.Discover(ctx, r.APIVersion, r.Kind)
			if err == nil {
				break
			}
			if time.Now().After(deadline) || !pause(ctx, 100*time.Millisecond) {
				return fmt.Errorf("the definition is stored, but not in force; see its status: %w", err)
			}
		}
	}
	return nil
}

// Foresee returns an object as it is, or nil, and as the server says that a write would leave it.
func (c *Client) Foresee(ctx context.Context, w Write) (live *value.Dict, after Reply, err error) {
	for range 3 { // what a controller changes between the two is not this write's doing
		if live, err = c.Get(ctx, w.Ref); err != nil {
			break
		}
		if after, err = c.Write(ctx, w, true); err != nil || live == nil || versionOf(live) == versionOf(after.Object) {
			break
		}
	}
	return live, after, err
}

func versionOf(object *value.Dict) string { return object.Dict("metadata").Text("resourceVersion") }

// Leaving reports whether an object has been deleted, and waits to go.
func Leaving(object *value.Dict) bool { return object.Dict("metadata").Get("deletionTimestamp") != nil }
