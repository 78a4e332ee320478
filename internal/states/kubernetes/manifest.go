package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/kube"
	module "github.com/brine-project/brine/internal/modules/kubernetes"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func (w wiring) manifests() []*state.Function {
	return []*state.Function{
		declare(w, "manifest_present", (*cluster).planManifest, "Apply objects of any kind, on the server's side.", "shop", "source: salt://shop.yaml", "template: jinja"),
		declare(w, "manifest_absent", (*cluster).planNoManifest, "Delete the objects of a manifest, last first.", "shop", "source: salt://shop.yaml"),
	}
}

type manifestArgs struct {
	Name      string      `arg:"name,required" doc:"The manifest's source, unless source or manifest is given."`
	Source    string      `arg:"source" doc:"A file of YAML documents or JSON: a path, or a salt:// or web address."`
	Manifest  value.Value `arg:"manifest" doc:"In place of a file: an object, a list of objects, or a text of documents."`
	Namespace string      `arg:"namespace" doc:"For objects that name none. By default, that of the login."`
	Template  string      `arg:"template" doc:"The engine that renders the file, such as jinja."`
	Variables *value.Dict `arg:"defaults" doc:"Variables for the template."`
	Hash      string      `arg:"source_hash" doc:"The file's digest, which one on the web needs."`
	module.LoginArgs
}

func (c *cluster) objects(ctx context.Context, a manifestArgs) ([]*value.Dict, error) {
	documents, err := []value.Value{a.Manifest}, error(nil)
	switch text, isText := a.Manifest.(string); {
	case a.Manifest == nil:
		documents, err = c.Read(ctx, module.File{Source: cmp.Or(a.Source, a.Name), Hash: a.Hash, Template: a.Template, Saltenv: c.saltenv, Variables: a.Variables})
	case a.Source+a.Template+a.Hash != "" || a.Variables != nil:
		err = errors.New("'manifest' cannot be used in combination with 'source', 'source_hash', 'template' or 'defaults'")
	case isText:
		documents, err = kube.ReadDocuments(&diag.Source{Name: "manifest", Text: text}, yaml.Limits{})
	}
	if err != nil {
		return nil, err
	}
	return kube.Objects(documents)
}

// locate finds where an object belongs. Its kind may be one that a pending write defines.
func (c *cluster) locate(ctx context.Context, object *value.Dict, namespace string) (kube.Ref, error) {
	apiVersion, kind, about := object.Text("apiVersion"), object.Text("kind"), object.Dict("metadata")
	resource, err := c.Discover(ctx, apiVersion, kind)
	for _, w := range c.pending {
		for _, defined := range kube.Defined(w.Body) {
			if defined.APIVersion == apiVersion && defined.Kind == kind {
				resource, err = defined, nil
			}
		}
	}
	return resource.In(cmp.Or(about.Text("namespace"), namespace, c.Namespace), about.Text("name")), err
}

type applyArgs struct {
	manifestArgs
	Force bool `arg:"force_conflicts" default:"true" doc:"Take back fields that something else has changed. When false, that is a failure."`
}

func (c *cluster) planManifest(ctx context.Context, a applyArgs) (state.Plan, error) {
	objects, err := c.objects(ctx, a.manifestArgs)
	if err != nil {
		return state.Plan{}, err
	}
	plan, seen := state.Settled("The manifest's objects (%d) are as declared", len(objects)), map[kube.Ref]bool{}
	if len(objects) == 0 { // which a template may mean
		plan.Warnings = []string{"The manifest holds no objects."}
	}
	for _, object := range objects {
		ref, err := c.locate(ctx, object, a.Namespace)
		if _, unknown := errors.AsType[*kube.UnknownKindError](err); unknown {
			return state.Plan{}, state.Missing("%v", diag.At(diag.Execution, kube.PosOf(object), err))
		} else if err != nil {
			return state.Plan{}, err
		}
		w := kube.Write{Ref: ref, Body: object}
		if seen[ref] {
			return state.Plan{}, failure(w, errors.New("the manifest has it twice, and each would undo the other"))
		}
		if seen[ref] = true; !a.Force {
			w.Manner = kube.ApplyGently
		}
		report := func(diff string) *value.Dict { return value.DictOf(ref.String(), value.DictOf("diff", diff)) }
		if err := c.planWrite(ctx, &plan, w, report); err != nil {
			return state.Plan{}, err
		}
	}
	return plan, nil
}

func (c *cluster) planNoManifest(ctx context.Context, a manifestArgs) (state.Plan, error) {
	objects, err := c.objects(ctx, a)
	plan := state.Settled("The manifest's objects (%d) do not exist", len(objects))
	for _, object := range slices.Backward(objects) {
		ref, err := c.locate(ctx, object, a.Namespace)
		if unknown, ok := errors.AsType[*kube.UnknownKindError](err); ok {
			if !slices.ContainsFunc(objects, func(other *value.Dict) bool { return defines(other, unknown.Kind) }) {
				plan.Warnings = append(plan.Warnings, err.Error())
			}
			continue
		} else if err == nil {
			err = c.planDeletion(ctx, &plan, ref, ref.String())
		}
		if err != nil {
			return state.Plan{}, err
		}
	}
	return plan, err
}

func defines(object *value.Dict, kind string) bool {
	return slices.ContainsFunc(kube.Defined(object), func(r kube.Resource) bool { return r.Kind == kind })
}
