package config

import (
	"path/filepath"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// builtIn returns the settings that Salt's config module knows when no source has them.
func builtIn() *value.Dict {
	return value.DictOf(
		"aliases.file", "/etc/aliases", "hosts.file", filepath.Join(files.Etc(), "hosts"), "ca.cert_base_path", "/etc/pki", "test.foo", "unconfigured",
		"docker.exec_driver", "docker-exec", "virt", value.DictOf("tunnel", false, "images", "/srv/salt-images"),
		"ldap.uri", "", "ldap.server", "localhost", "ldap.port", "389", "ldap.tls", false, "ldap.no_verify", false,
		"ldap.anonymous", true, "ldap.scope", 2, "ldap.attrs", nil, "ldap.binddn", "", "ldap.bindpw", "",
		"mongo.db", "salt", "mongo.port", 27017, "mongo.user", "", "mongo.password", "",
		"redis.db", "0", "redis.host", "salt", "redis.port", 6379,
	)
}
