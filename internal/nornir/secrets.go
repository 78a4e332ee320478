package nornir

import (
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Secrets returns what the proxy logs in with. The slice must not be changed.
func (d *Devices) Secrets() []string { return d.current.Load().secrets }

// findSecrets passes over other data, which is the templates' own, and may be meant to be seen.
func (s *snapshot) findSecrets() []string {
	found := secrets{s.settings.Passphrase: true}
	found.search(value.Tuple(s.settings.runner.Credentials))
	for _, e := range slices.Concat(s.inventory.hosts, slices.Collect(maps.Values(s.inventory.groups)), []*element{s.inventory.defaults}) {
		found[orZero(e.Password)] = true
		found.search(value.Tuple{e.Connections, e.Data.Get("jumphost"), e.Data.Get("credentials")})
	}
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}

type secrets map[string]bool

func (s secrets) search(v value.Value) {
	items, _ := value.Sequence(v)
	for _, item := range items {
		s.search(item)
	}
	settings, _ := v.(*value.Dict)
	for key, item := range settings.All() {
		switch pair, _ := value.Sequence(item); item.(type) {
		case string, int, float64:
			if namesSecret(value.Str(key)) {
				s[value.Str(item)] = true
			}
		default:
			if value.Equal(key, "auth") && len(pair) == 2 { // HTTP's name and password
				s[value.Str(pair[1])] = true
			}
			s.search(item)
		}
	}
}

// namesSecret tells the keys under which the Python libraries and HTTP's headers take one.
func namesSecret(key string) bool {
	endings := []string{"password", "passwd", "passphrase", "secret", "community", "token", "authorization", "api-key", "api_key", "auth_secondary"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(key), ending) })
}
