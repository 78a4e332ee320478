package pillar

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// NotesKey holds what only the compiler can know about a pillar, so that it travels with the data.
const NotesKey = "__brine_notes__"

// Notes is what stands under NotesKey.
type Notes struct {
	Secrets []string
	// History has {value, source} for each place that set Request.Explain, the last one first.
	History []value.Value
	// Judged says that the master has a policy, to which states must be put before they run.
	Judged bool
}

// WithoutNotes returns the pillar proper, and its notes. The pillar given is not changed.
func WithoutNotes(pillar *value.Dict) (*value.Dict, Notes) {
	attached := pillar.Dict(NotesKey)
	if attached == nil {
		return pillar, Notes{}
	}
	notes := Notes{History: value.Listed(attached.Get("history")), Judged: attached.Get("judged") == true}
	for _, secret := range value.Listed(attached.Get("secrets")) {
		notes.Secrets = append(notes.Secrets, value.Str(secret))
	}
	pillar = pillar.Clone()
	pillar.Delete(NotesKey)
	return pillar, notes
}

// Judged returns a copy of a pillar whose notes say so.
func Judged(noted *value.Dict) *value.Dict {
	notes := noted.Dict(NotesKey).Clone()
	notes.Set("judged", true)
	noted = noted.Clone()
	noted.Set(NotesKey, notes)
	return noted
}

func (n Notes) attach(pillar *value.Dict) {
	if len(n.Secrets)+len(n.History) > 0 {
		pillar.Set(NotesKey, value.DictOf("secrets", value.Strings(n.Secrets), "history", value.NewList(n.History...)))
	}
}

// trace records what one layer says about the key that is to be explained.
func (n *Notes) trace(path string, layer *value.Dict, origin string) {
	if path == "" {
		return
	}
	var pos diag.Pos
	var v value.Value = layer
	for key := range strings.SplitSeq(path, ":") {
		if parent, ok := v.(*value.Dict); ok {
			pos = parent.Pos(key).Or(pos)
		}
		var found bool
		if v, found = value.Child(v, key); !found {
			return
		}
	}
	if pos.Column = 0; pos.Known() {
		origin = pos.String()
	}
	n.History = slices.Insert(n.History, 0, value.Value(value.DictOf("value", value.Copy(v), "source", origin)))
}

// Secrets returns the text of every value at or below a key path that one of the globs matches.
func Secrets(pillar *value.Dict, globs []string) []string {
	if len(globs) == 0 {
		return nil
	}
	var secrets []string
	var visit func(v value.Value, path string, secret bool)
	visit = func(v value.Value, path string, secret bool) {
		secret = secret || path != "" && slices.ContainsFunc(globs, func(glob string) bool { return pyre.Fnmatch(glob, path[1:]) })
		switch v := v.(type) {
		case nil, bool:
		case *value.Dict:
			for key, item := range v.All() {
				visit(item, path+":"+value.Str(key), secret)
			}
		case *value.List:
			for i, item := range v.Items {
				visit(item, path+":"+value.Str(i), secret)
			}
		default:
			if bytes, ok := v.(value.Bytes); ok {
				v = string(bytes)
			}
			if secret {
				secrets = append(secrets, value.Str(v))
			}
		}
	}
	visit(pillar, "", false)
	return secrets
}
