package kube

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// ReadDocuments reads YAML. No error quotes the text.
func ReadDocuments(source *diag.Source, limits yaml.Limits) ([]value.Value, error) {
	documents, err := yaml.LoadStream(source.Text, source, limits)
	return documents, Unquoted(err)
}

// Objects checks documents, and returns copies of the objects in them. It skips empty ones, and unpacks lists.
func Objects(documents []value.Value) (objects []*value.Dict, _ error) {
	for _, document := range documents {
		object := AsDict(document)
		inner, listed := value.Sequence(document)
		if strings.HasSuffix(object.Text("kind"), "List") && object.Has("items") && object.Dict("metadata").Text("name") == "" {
			inner, listed = value.Listed(object.Get("items")), true
		}
		switch {
		case document == nil:
		case listed:
			more, err := Objects(inner)
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		case object.Len() == 0:
			return nil, errors.New("a document must be a mapping with apiVersion, kind and metadata, and one is " + value.Describe(document))
		default:
			object = object.Copy()
			if err := errors.Join(checkIdentity(object), foldSecret(object)); err != nil {
				return nil, err
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// PosOf returns where an object's document begins.
func PosOf(object *value.Dict) diag.Pos {
	for e := range object.Entries() {
		return e.Pos.Unquoted()
	}
	return diag.Pos{}
}

func checkIdentity(object *value.Dict) error {
	for _, field := range []string{"apiVersion", "kind", "metadata.name"} {
		if text, _ := value.Traverse(object, field, "."); text == nil || text == "" || value.TypeName(text) != "str" {
			return diag.Errorf(diag.Argument, PosOf(object), "the document needs a text as its %s", field)
		}
	}
	if namespace := object.Dict("metadata").Get("namespace"); namespace != nil && value.TypeName(namespace) != "str" {
		return diag.Errorf(diag.Argument, object.Dict("metadata").Pos("namespace").Unquoted(), "the namespace must be a text").WithHint("put it in quotes")
	}
	return nil
}

// foldSecret moves a Secret's stringData into its data, as the server would never remove a key that had left the former.
func foldSecret(object *value.Dict) error {
	if !isSecret(object) {
		return nil
	}
	data := value.NewDict(0)
	for _, section := range []string{"data", "stringData"} {
		given, _ := object.Delete(section)
		if given != nil && AsDict(given) == nil {
			return diag.Errorf(diag.Argument, PosOf(object), "a Secret's %s must be a mapping", section)
		}
		for e := range AsDict(given).Entries() {
			text, isText := e.Value.(string)
			plain, err := decode(text)
			if section == "stringData" {
				plain, err = []byte(text), nil
			}
			if !isText {
				return diag.Errorf(diag.Argument, e.Pos.Unquoted(), "the Secret's %v must be a text, not %s", e.Key, value.Describe(e.Value)).WithHint("put it in quotes")
			} else if err != nil {
				return diag.Errorf(diag.Argument, e.Pos.Unquoted(), "the Secret's %v is not base64", e.Key).WithHint("plain text belongs under stringData")
			}
			data.Set(value.Str(e.Key), base64.StdEncoding.EncodeToString(plain))
		}
	}
	if data.Len() > 0 {
		object.Set("data", data)
	}
	return nil
}
