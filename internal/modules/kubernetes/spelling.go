package kubernetes

import (
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/value"
)

// pythonic spells an object's fields as Python's client does: cluster_ip for clusterIP.
func pythonic(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		list := value.NewList()
		for _, item := range v.Items {
			list.Append(pythonic(item))
		}
		return list
	case *value.Dict:
		fields := value.NewDict(v.Len())
		for _, name := range v.Names() {
			if content := v.Get(name); hasUsersKeys(name, kube.AsDict(content)) {
				fields.Set(snake(name), content)
			} else {
				fields.Set(snake(name), pythonic(content))
			}
		}
		return fields
	}
	return v
}

func hasUsersKeys(field string, content *value.Dict) bool {
	if field == "selector" { // a Service's is labels, and a Deployment's has fields
		return !content.Has("matchLabels") && !content.Has("matchExpressions")
	}
	return content != nil && slices.Contains([]string{"labels", "annotations", "data", "binaryData", "matchLabels", "nodeSelector",
		"limits", "requests", "capacity", "allocatable", "overhead", "volumeAttributes", "options", "fieldsV1"}, field)
}

func snake(name string) string {
	var spelt strings.Builder
	for i, r := range name {
		startsWord := i > 0 && (!unicode.IsUpper(rune(name[i-1])) || i+1 < len(name) && unicode.IsLower(rune(name[i+1])))
		if unicode.IsUpper(r) && startsWord {
			spelt.WriteByte('_')
		}
		spelt.WriteRune(unicode.ToLower(r))
	}
	return spelt.String()
}

// camel spells the keys of one mapping as the API does. Salt takes Python's spelling there, and the API's beneath.
func camel(fields *value.Dict) *value.Dict {
	acronyms := map[string]string{"ip": "IP", "ips": "IPs", "pid": "PID", "ipc": "IPC", "fqdn": "FQDN"}
	spelt := value.NewDict(fields.Len())
	for e := range fields.Copy().Entries() {
		words := strings.Split(value.Str(e.Key), "_")
		for i, word := range words[1:] {
			if words[i+1] = acronyms[word]; words[i+1] == "" && word != "" {
				words[i+1] = strings.ToUpper(word[:1]) + word[1:]
			}
		}
		e.Key = strings.Join(words, "")
		spelt.Put(e)
	}
	return spelt
}
