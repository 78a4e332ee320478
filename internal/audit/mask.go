package audit

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// Arguments writes a call's arguments for a Record, with those masked that are secret by their name or by their function's.
func Arguments(function string, args bind.Args) string {
	takesSecrets := mentions(function, "password", "passwd", "secret", "token", "encrypt", "decrypt", "user_create", "add_user",
		"sdb.set", "vault.", "pillar_roots.write", "config.apply", "config.update_config")
	var words []string
	for _, arg := range args.Positional {
		words = append(words, value.Repr(masked(arg, takesSecrets)))
	}
	for name, arg := range args.Keywords.All() {
		words = append(words, value.Str(name)+"="+value.Repr(masked(arg, takesSecrets || isSecretName(name))))
	}
	return strings.Join(words, ", ")
}

func isSecretName(name value.Value) bool {
	text := strings.ToLower(value.Str(name))
	return mentions(text, "pass", "secret", "token", "credential", "private", "signature") ||
		strings.HasSuffix(text, "pw") || text != "key" && strings.HasSuffix(text, "key")
}

func mentions(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func masked(v value.Value, isSecret bool) value.Value {
	if isSecret {
		return secret.Mask
	}
	if dict, ok := v.(*value.Dict); ok {
		copied := value.NewDict(dict.Len())
		for name, item := range dict.All() {
			copied.Set(name, masked(item, isSecretName(name)))
		}
		return copied
	}
	items, ok := value.Sequence(v)
	if !ok {
		return v
	}
	copied := value.NewList()
	for _, item := range items {
		copied.Append(masked(item, false))
	}
	return copied
}
