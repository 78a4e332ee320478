// Package vault reads and writes secrets in HashiCorp Vault over its HTTP API,
// and makes the tokens that are limited to one minion.
package vault

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// defaultTTL is how long a minion's token lasts unless the configuration says.
const defaultTTL = "10m"

// config is the option vault, by the names of Salt 3006.
type config struct {
	URL       string      `arg:"url"`
	Verify    value.Value `arg:"verify"`
	Namespace string      `arg:"namespace"`

	Method   string `arg:"method" default:"token"`
	Token    string `arg:"token"`
	RoleID   string `arg:"role_id"`
	SecretID string `arg:"secret_id"`
	Mount    string `arg:"approle_mount" default:"approle"`

	Type          string   `arg:"type" default:"token"`
	Role          string   `arg:"role_name"`
	Policies      []string `arg:"policies"`
	TTL           string   `arg:"ttl"`
	Uses          int      `arg:"uses" default:"1"`
	AllowOverride bool     `arg:"allow_minion_override"`
}

// flatten gives every setting its name in config, whether it is written as for Salt 3006 or for 3007.
func flatten(option *value.Dict) *value.Dict {
	flat := option.Clone()
	flat.Update(option.Dict("server"))
	flat.Update(option.Dict("auth"))
	if option.Dict("policies") != nil {
		flat.Delete("policies")
	}
	for _, renamed := range [][2]string{
		{"policies", "policies:assign"}, {"type", "issue:type"}, {"role_name", "issue:token:role_name"},
		{"ttl", "issue:token:params:explicit_max_ttl"}, {"uses", "issue:token:params:num_uses"},
		{"ttl", "issue_params:explicit_max_ttl"}, {"uses", "issue_params:num_uses"},
		{"allow_minion_override", "issue:allow_minion_override_params"},
	} {
		if v, ok := value.Traverse(option, renamed[1], ":"); ok && !flat.Has(renamed[0]) {
			flat.Set(renamed[0], v)
		}
	}
	if !flat.Has("policies") {
		own := "saltstack/minion/{minion}"
		if option.Has("server") {
			own = "saltstack/{minion}" // 3007's default
		}
		flat.Set("policies", value.NewList(own, "saltstack/minions"))
	}
	return flat
}

func readConfig(opts *value.Dict) (c config, err error) {
	if err := bind.Decode(flatten(opts.Dict("vault")), &c); err != nil {
		return c, fmt.Errorf("the option vault: %w", err)
	}
	c.TTL = cmp.Or(c.TTL, defaultTTL)
	switch {
	case c.URL == "":
		return c, errors.New("the option vault needs url, or server:url")
	case c.Method != "token" && c.Method != "approle":
		return c, fmt.Errorf("vault:auth:method may be token or approle, but not '%s'", c.Method)
	case c.Method == "token" && c.Token == "":
		return c, errors.New("the option vault needs auth:token")
	case c.Method == "approle" && c.RoleID == "":
		return c, errors.New("the option vault needs auth:role_id")
	case c.Type != "token":
		return c, fmt.Errorf("vault:issue:type must be token: Brine does not issue '%s'", c.Type)
	}
	return c, nil
}
