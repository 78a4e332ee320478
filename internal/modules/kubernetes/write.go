package kubernetes

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/value"
)

func writers(c *Clusters) []*fn.Function {
	all := []*fn.Function{
		declare(c, "create_namespace", Session.createNamespace, "Make a namespace.", "shop"),
		declare(c, "delete_namespace", func(s Session, ctx context.Context, a NameArgs) (value.Value, error) {
			return Shown(s.Delete(ctx, kube.Builtin("Namespace").In("", a.Name)))
		}, "Delete a namespace, with all that is in it.", "shop"),
		declare(c, "replace_deployment", Session.replaceDeployment, "Replace a Deployment.", "web source=salt://web.yaml namespace=shop"),
		declare(c, "replace_service", Session.replaceService, "Replace a Service.", "web source=salt://web.yaml namespace=shop"),
	}
	for _, kind := range []string{"Deployment", "Service", "Pod", "ConfigMap", "Secret"} {
		all = append(all, declare(c, "delete_"+strings.ToLower(kind), func(s Session, ctx context.Context, a ObjectArgs) (value.Value, error) {
			return Shown(s.Delete(ctx, kube.Builtin(kind).In(a.Namespace, a.Name)))
		}, "Delete a "+kind+".", "web shop"))
	}
	for _, kind := range []string{"Deployment", "Service", "Pod"} {
		all = append(all, declare(c, "create_"+strings.ToLower(kind), func(s Session, ctx context.Context, a createArgs) (value.Value, error) {
			w, err := s.Specified(ctx, kind, a.SpecArgs, a.Saltenv)
			return s.carryOut(ctx, kube.Create, w, err)
		}, "Make a "+kind+".", "web shop source=salt://web.yaml"))
	}
	for _, kind := range []string{"ConfigMap", "Secret"} {
		all = append(all, declare(c, "create_"+strings.ToLower(kind), func(s Session, ctx context.Context, a createDataArgs) (value.Value, error) {
			w, err := s.Holding(ctx, kind, a.DataArgs, a.Saltenv)
			return s.carryOut(ctx, kube.Create, w, err)
		}, "Make a "+kind+".", "web shop source=salt://data.yaml"))
		all = append(all, declare(c, "replace_"+strings.ToLower(kind), func(s Session, ctx context.Context, a replaceDataArgs) (value.Value, error) {
			w, err := s.Holding(ctx, kind, DataArgs{ObjectArgs{a.NameArgs, a.Namespace}, a.dataArgs}, a.Saltenv)
			return s.carryOut(ctx, kube.Replace, w, err)
		}, "Replace a "+kind+".", "web source=salt://data.yaml namespace=shop"))
	}
	return all
}

func (s Session) carryOut(ctx context.Context, manner kube.Manner, w kube.Write, err error) (value.Value, error) {
	if err != nil {
		return nil, err
	}
	w.Manner = manner
	reply, err := s.Write(ctx, w, false)
	return Shown(reply.Object, err)
}

// Bare is the write of an object that has only a name.
func Bare(ref kube.Ref) kube.Write {
	about := value.DictOf("name", ref.Name)
	if ref.Namespaced {
		about.Set("namespace", ref.Namespace)
	}
	return kube.Write{Ref: ref, Body: value.DictOf("apiVersion", ref.APIVersion, "kind", ref.Kind, "metadata", about)}
}

func (s Session) createNamespace(ctx context.Context, a NameArgs) (value.Value, error) {
	return s.carryOut(ctx, kube.Create, Bare(kube.Builtin("Namespace").In("", a.Name)), nil)
}

type fileArgs struct {
	Source   string `arg:"source" doc:"A YAML file to read them from instead."`
	Template string `arg:"template" doc:"The engine that renders the file, such as jinja."`
}

func (s Session) readOne(ctx context.Context, a fileArgs, saltenv string) (*value.Dict, error) {
	documents, err := s.Read(ctx, File{Source: a.Source, Template: a.Template, Saltenv: saltenv})
	documents = slices.DeleteFunc(documents, func(v value.Value) bool { return v == nil })
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 || kube.AsDict(documents[0]) == nil {
		return nil, fmt.Errorf("%s must hold one mapping; for several documents, use kubernetes.manifest_present", a.Source)
	}
	return kube.AsDict(documents[0]), nil
}

type specArgs struct {
	Metadata *value.Dict `arg:"metadata" doc:"Its metadata."`
	Spec     *value.Dict `arg:"spec" doc:"Its spec."`
	fileArgs
}

// SpecArgs describe an object that has a spec.
type SpecArgs struct {
	ObjectArgs
	specArgs
}

type saltenvArgs struct {
	Saltenv string `arg:"saltenv" default:"base" doc:"The environment of the file."`
}

type createArgs struct {
	SpecArgs
	saltenvArgs
}

// Specified returns the write of a Deployment, a Service or a Pod. As in Salt, the arguments name it, whatever its metadata says.
func (s Session) Specified(ctx context.Context, kind string, a SpecArgs, saltenv string) (kube.Write, error) {
	w := Bare(kube.Builtin(kind).In(a.Namespace, a.Name))
	if a.Source != "" {
		if a.Metadata.Len()+a.Spec.Len() > 0 {
			return w, errors.New("'source' cannot be used in combination with 'metadata' or 'spec'")
		}
		object, err := s.readOne(ctx, a.fileArgs, saltenv)
		if err != nil || object.Text("kind") != kind {
			return w, cmp.Or(err, fmt.Errorf("%s should define only a %s object", a.Source, kind))
		}
		a.Metadata, a.Spec = object.Dict("metadata"), object.Dict("spec")
	}
	about, spec := camel(a.Metadata), camel(a.Spec)
	about.Update(w.Body.Dict("metadata"))
	if kind == "Deployment" && !spec.Has("selector") { // the API that Salt's trees were written for did this itself
		spec.Set("selector", value.DictOf("matchLabels", spec.Dict("template").Dict("metadata").Dict("labels").Clone()))
	}
	if kind == "Service" && spec.Has("ports") {
		spec.Set("ports", servicePorts(spec.Get("ports")))
	}
	w.Body.Update(value.DictOf("metadata", about, "spec", spec))
	return w, nil
}

// replacingArgs come last in Salt's functions that replace an object.
type replacingArgs struct {
	saltenvArgs
	Namespace string `arg:"namespace" default:"default" doc:"Its namespace."`
}

type replaceDeploymentArgs struct {
	NameArgs
	specArgs
	replacingArgs
}

func (s Session) replaceDeployment(ctx context.Context, a replaceDeploymentArgs) (value.Value, error) {
	w, err := s.Specified(ctx, "Deployment", SpecArgs{ObjectArgs{a.NameArgs, a.Namespace}, a.specArgs}, a.Saltenv)
	return s.carryOut(ctx, kube.Replace, w, err)
}

type replaceServiceArgs struct {
	NameArgs
	specArgs
	Old *value.Dict `arg:"old_service" doc:"The Service as show_service gave it. If it has changed since, the server refuses."`
	replacingArgs
}

// replaceService leaves it to the server to keep the Service's address.
func (s Session) replaceService(ctx context.Context, a replaceServiceArgs) (value.Value, error) {
	w, err := s.Specified(ctx, "Service", SpecArgs{ObjectArgs{a.NameArgs, a.Namespace}, a.specArgs}, a.Saltenv)
	if version := a.Old.Dict("metadata").Get("resource_version"); version != nil {
		w.Body.Dict("metadata").Set("resourceVersion", value.Str(version))
	}
	return s.carryOut(ctx, kube.Replace, w, err)
}

func servicePorts(given value.Value) *value.List {
	ports := value.NewList()
	for _, port := range value.Listed(given) {
		ports.Append(camel(cmp.Or(kube.AsDict(port), value.DictOf("port", port))))
	}
	return ports
}

type dataArgs struct {
	Data *value.Dict `arg:"data" doc:"Its keys and values, in plain text."`
	fileArgs
}

// DataArgs describe a ConfigMap or a Secret.
type DataArgs struct {
	ObjectArgs
	dataArgs
}

type createDataArgs struct {
	DataArgs
	saltenvArgs
}

type replaceDataArgs struct {
	NameArgs
	dataArgs
	replacingArgs
}

// Holding returns the write of a ConfigMap or a Secret.
func (s Session) Holding(ctx context.Context, kind string, a DataArgs, saltenv string) (w kube.Write, err error) {
	w = Bare(kube.Builtin(kind).In(a.Namespace, a.Name))
	if a.Source != "" && a.Data.Len() > 0 {
		return w, errors.New("'source' cannot be used in combination with 'data'")
	} else if a.Source != "" {
		a.Data, err = s.readOne(ctx, a.fileArgs, saltenv)
	}
	if a.Data.Text("kind") == kind && a.Data.Dict("metadata") != nil {
		return w, fmt.Errorf("%s must hold only keys and values; for a whole %s, use kubernetes.manifest_present", a.Source, kind)
	}
	data := value.NewDict(a.Data.Len())
	for key, content := range a.Data.All() {
		text := value.Str(content)
		if binary, ok := content.(value.Bytes); ok {
			text = string(binary)
		}
		if kind == "Secret" {
			text = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data.Set(value.Str(key), text)
	}
	w.Body.Set("data", data)
	return w, err
}
