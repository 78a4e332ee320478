package kube

import (
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// lastApplied is where kubectl apply keeps a copy of the whole object, a Secret's values included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

func isSecret(object *value.Dict) bool {
	return object.Text("kind") == "Secret" && object.Text("apiVersion") == "v1"
}

// SecretValues returns those of a Secret's data, both in base64 and plain.
func SecretValues(object *value.Dict) (texts []string) {
	for _, key := range object.Dict("data").Names() {
		encoded := object.Dict("data").Text(key)
		plain, _ := decode(encoded) // foldSecret or the server has checked it
		texts = append(texts, encoded, string(plain))
	}
	return texts
}

func (w Write) secrets() *secret.Set {
	all := new(secret.Set)
	if w.Resource == Builtin("Secret") {
		for _, text := range SecretValues(w.Body) {
			all.Add(text)
		}
	}
	return all
}

// Masked returns a copy of an object without a Secret's values. Those that differ from former's say so; former may be nil.
func Masked(object, former *value.Dict) *value.Dict {
	if !isSecret(object) {
		return object
	}
	masked := object.Copy()
	for _, key := range masked.Dict("data").Names() {
		mask := secret.Mask
		if before := former.Dict("data"); before.Has(key) && before.Get(key) != masked.Dict("data").Get(key) {
			mask += " (changed)"
		}
		masked.Dict("data").Set(key, mask)
	}
	// OpenShift copies a token into an annotation, too.
	for _, name := range []string{lastApplied, "openshift.io/token-secret.value"} {
		if annotations := masked.Dict("metadata").Dict("annotations"); annotations.Has(name) {
			annotations.Set(name, secret.Mask)
		}
	}
	return masked
}

// Diff compares two forms of an object, of which the first may be nil. It leaves out what the server keeps for itself.
func Diff(before, after *value.Dict) (string, error) {
	var texts [2]string
	sameStatus := value.Equal(before.Get("status"), after.Get("status"))
	for i, object := range []*value.Dict{Masked(before, nil), Masked(after, before)} {
		if object == nil {
			continue
		}
		var err error
		if texts[i], err = yaml.Dump(essence(object, !sameStatus), yaml.Style{Flow: yaml.FlowNever, Sort: yaml.SortAll, Width: -1, AllowUnicode: true}); err != nil {
			return "", err
		}
	}
	return files.DiffText(texts[0], texts[1]), nil
}

func essence(object *value.Dict, withStatus bool) *value.Dict {
	if object = object.Copy(); !withStatus {
		object.Delete("status")
	}
	about := object.Dict("metadata").Clone()
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		about.Delete(field)
	}
	annotations := about.Dict("annotations").Clone()
	annotations.Delete(lastApplied)
	if about.Set("annotations", annotations); annotations.Len() == 0 {
		about.Delete("annotations")
	}
	object.Set("metadata", about)
	return object
}
