package kubernetes

import (
	"context"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/value"
)

func readers(c *Clusters) []*fn.Function {
	all := []*fn.Function{
		declare(c, "namespaces", clusterLister("Namespace"), "Name the namespaces.", ""),
		declare(c, "show_namespace", clusterShower("Namespace"), "Describe a namespace, or return None.", "shop"),
		declare(c, "show_secret", Session.showSecret, "Describe a Secret, or return None. Its values are masked, except inside a state run.", "login shop"),
	}
	for _, kind := range []string{"Deployment", "Service", "Pod", "ConfigMap", "Secret"} {
		resource, lower := kube.Builtin(kind), strings.ToLower(kind)
		all = append(all, declare(c, resource.Plural, func(s Session, ctx context.Context, a listArgs) ([]string, error) {
			return s.names(ctx, resource.In(a.Namespace, ""))
		}, "Name a namespace's "+kind+"s.", "shop"))
		if kind != "Secret" {
			all = append(all, declare(c, "show_"+lower, func(s Session, ctx context.Context, a ObjectArgs) (value.Value, error) {
				return Shown(s.Get(ctx, resource.In(a.Namespace, a.Name)))
			}, "Describe a "+kind+", or return None.", "web shop"))
		}
	}
	return all
}

type listArgs struct {
	Namespace string `arg:"namespace" default:"default" doc:"The namespace."`
	LoginArgs
}

// NameArgs name an object that is in no namespace.
type NameArgs struct {
	Name string `arg:"name,required" doc:"Its name."`
	LoginArgs
}

// ObjectArgs name an object.
type ObjectArgs struct {
	NameArgs
	Namespace string `arg:"namespace" default:"default" doc:"Its namespace."`
}

func (s Session) names(ctx context.Context, all kube.Ref) (names []string, _ error) {
	objects, _, err := s.List(ctx, all, "")
	for _, object := range objects {
		names = append(names, object.Dict("metadata").Text("name"))
	}
	return names, err
}

func clusterLister(kind string) func(Session, context.Context, LoginArgs) ([]string, error) {
	return func(s Session, ctx context.Context, _ LoginArgs) ([]string, error) {
		return s.names(ctx, kube.Builtin(kind).In("", ""))
	}
}

func clusterShower(kind string) func(Session, context.Context, NameArgs) (value.Value, error) {
	return func(s Session, ctx context.Context, a NameArgs) (value.Value, error) {
		return Shown(s.Get(ctx, kube.Builtin(kind).In("", a.Name)))
	}
}

// Shown gives an object as Salt does, in the spelling of Python's client, and nil as None.
func Shown(object *value.Dict, err error) (value.Value, error) {
	if object == nil {
		return nil, err
	}
	return pythonic(kube.Masked(object, nil)), err
}

type showSecretArgs struct {
	ObjectArgs
	Decode bool `arg:"decode" doc:"Give the values plain, not in base64."`
}

// showSecret gives values only to a state run, which masks them in its results and log.
func (s Session) showSecret(ctx context.Context, a showSecretArgs) (value.Value, error) {
	object, err := s.Get(ctx, kube.Builtin("Secret").In(a.Namespace, a.Name))
	shown, err := Shown(object, err)
	if shown == nil || !strings.HasPrefix(s.job.Publication.Text("fun"), "state.") {
		return shown, err
	}
	for _, text := range kube.SecretValues(object) {
		s.clusters.NoteSecret(text)
	}
	data := object.Dict("data").Clone()
	for _, key := range data.Names() {
		if plain, _ := base64.StdEncoding.DecodeString(data.Text(key)); a.Decode && utf8.Valid(plain) {
			data.Set(key, string(plain))
		} else if a.Decode {
			data.Set(key, value.Bytes(plain))
		}
	}
	kube.AsDict(shown).Set("data", data)
	return shown, nil
}
