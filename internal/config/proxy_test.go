package config_test

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
)

func TestEachProxyHasItsOwnPaths(t *testing.T) {
	loaded, err := config.Load(config.Proxy, t.TempDir(), value.DictOf("id", "sw1"))
	if err != nil {
		t.Fatal(err)
	}
	for option, want := range map[string]string{
		"pki_dir": "/etc/salt/pki/proxy", "sock_dir": "/var/run/salt/proxy", "log_file": "/var/log/salt/proxy",
		"cachedir": "/var/cache/salt/proxy/sw1", "extension_modules": "/var/cache/salt/proxy/extmods/sw1",
		"pidfile": "/var/run/salt/sw1/salt-minion.pid", "default_include": "proxy.d/sw1/*.conf", "__role": "minion",
	} {
		if got := loaded.Opts.Text(option); got != want {
			t.Errorf("%s is %s, want %s", option, got, want)
		}
	}
}

func TestAPathIsNotMadeOfABadIDOrOption(t *testing.T) {
	for want, overrides := range map[string]*value.Dict{
		"../up":                  value.DictOf("id", "../up"),
		"cannot name 'sock_dir'": value.DictOf("id", "sw1", "append_minionid_config_dirs", value.NewList("sock_dir")),
	} {
		if _, err := config.Load(config.Proxy, t.TempDir(), overrides); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
