//go:build !windows

package config

import "github.com/brine-project/brine/internal/value"

func systemDir() string { return "/etc/salt" }

// adaptDefaults has nothing to do, as the table's are those of Unix.
func adaptDefaults(Role, *value.Dict) {}
