package docker

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func load(t *testing.T, text string) *value.Dict {
	t.Helper()
	v, err := yaml.Load(text, nil, yaml.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return AsDict(v)
}

func TestEveryFormOfASettingGivesOneRequest(t *testing.T) {
	for want, forms := range map[string][]string{
		`"Env": ["A=1", "B=x=y"]`: {"env: A=1, B=x=y", "environment: [A=1, B=x=y]", "environment: {A: 1, B: x=y}", "environment: [{A: 1}, B=x=y]"},
		`"Cmd": ["a", "b, c"]`:    {`command: a "b, c"`, `cmd: [a, "b, c"]`},
		`"Binds": ["/a:/b:ro"]`:   {"binds: /a:/b:ro", "binds: {/a: {bind: /b, ro: true}}", "binds: [{/a: {bind: /b, mode: ro}}]"},
		`"Memory": 1610612736`:    {"memory: 1.5g", "mem_limit: 1536MB", "mem_limit: 1610612736"},
		`"Entrypoint": [""]`:      {"entrypoint: ''", "entrypoint: []"},
		`"Name": "no"`:            {"restart: no", "restart_policy: 'no'", "restart_policy: {Name: 'no'}"},
		`"Domainname": "a.b"`:     {"domainname: a.b", "domainname: [a.b]"},
		`"Privileged": true`:      {"privileged: 1", "host_config: {Privileged: true}"},
		`"Tmpfs": {"/t": "a,b"}`:  {"tmpfs: {/t: 'a,b'}", "tmpfs: '/t:a,b'"},

		`"ExposedPorts": {"1/udp": {}, "2/udp": {}}`:              {"ports: 1-2/UDP", "expose: [[1, udp], 2/udp]", "publish: ['1-2/udp']"},
		`{"80/tcp": [{"HostIp": "::1", "HostPort": "81"}]}`:       {"publish: '[::1]:81:80'", "port_bindings: {80: ['::1', 81]}", "port_bindings: {80/tcp: [{HostIp: '::1', HostPort: 81}]}"},
		`"HostPort": "81"}, {"HostIp": "", "HostPort": "82"}]`:    {"publish: 81:80,82:80", "port_bindings: {80: [81, 82]}", "publish: [{80: 81}, '82:80']"},
		`{"80/tcp": [{"HostIp": "", "HostPort": ""}]}`:            {"publish: 80", "port_bindings: {80: null}"},
		`[{"Hard": 2, "Name": "nofile", "Soft": 1}]`:              {"ulimit: nofile=1:2", "ulimits: [{name: nofile, soft: 1, hard: 2}]"},
		`"BlkioDeviceReadBps": [{"Path": "/d", "Rate": 1048576}]`: {"device_read_bps: /d:1mb"},
	} {
		for _, form := range forms {
			spec, err := NewSpec("image", nil, load(t, form), Reading{ValidateIPs: true})
			if err != nil {
				t.Errorf("%s: %v", form, err)
			} else if got := jsonOf(spec.body(false)); !strings.Contains(got, want) {
				t.Errorf("%s gave %s, want %s", form, got, want)
			}
		}
	}
}

func TestABadSettingIsRefusedWithoutItsSecret(t *testing.T) {
	for form, want := range map[string]string{
		"environment: [A=1, hunter2]":           "item (number 2) that is not a key=value pair",
		"publish: ['1-2:3']":                    "not as many",
		"publish: ['9-1']":                      "neither a port nor a range",
		"mem_limit: lots":                       "number of bytes",
		"mem_limit: nan":                        "number of bytes",
		"volumes: [relative]":                   "absolute path",
		"restart_policy: always,no":             "one policy",
		"healthcheck: {intervall: 1}":           "has the key Intervall",
		"{publish: 80, publish_all_ports: yes}": "cannot be used when",
	} {
		if _, err := NewSpec("image", nil, load(t, form), Reading{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want %q", form, err, want)
		}
	}
}

func TestADifferenceShowsNoPassword(t *testing.T) {
	spec, err := NewSpec("image", nil, load(t, "environment: [MODE=live, DB_PASSWORD=hunter2, api_token=fresh]"), Reading{})
	if err != nil {
		t.Fatal(err)
	}
	got := jsonOf(spec.Differences(load(t, "Config: {Env: [MODE=test, DB_PASSWORD=hunter2, api_token=stale]}"), nil))
	if want := `{"Config": {"Env": {"new": ["MODE=live", "DB_PASSWORD=**********", "api_token=********** (changed)"], ` +
		`"old": ["MODE=test", "DB_PASSWORD=**********", "api_token=**********"]}}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDockersOwnNetworkKeepsItsContainers(t *testing.T) {
	var unconnected Client // any request would panic
	err := unconnected.RecreateNetwork(t.Context(), load(t, "Name: bridge"), []Member{{ID: "web"}}, NetworkSpec{})
	if err == nil || !strings.Contains(err.Error(), "Docker's own") {
		t.Errorf("got %v", err)
	}
}

func TestReferences(t *testing.T) {
	for image, want := range map[string][3]string{
		"nginx":                    {hub, "nginx", "latest"},
		"docker.io/me/shop:2":      {hub, "docker.io/me/shop", "2"},
		"localhost/shop":           {"localhost", "localhost/shop", "latest"},
		"host:5000/shop":           {"host:5000", "host:5000/shop", "latest"},
		"a.example/b:2@sha256:abc": {"a.example", "a.example/b", "sha256:abc"},
	} {
		if repository, tag := splitTag(image); [3]string{registryOf(image), repository, tag} != want {
			t.Errorf("%s is %s, %s and %s, want %s", image, registryOf(image), repository, tag, want)
		}
	}
}

// The examples of Docker's manual.
func TestDockerignore(t *testing.T) {
	rules := readIgnored("*/temp*\ntemp?\n**/*.go\n**.log\n*.md\n!README*.md\nREADME-secret.md\n/build/\n")
	for name, want := range map[string]bool{
		"a/temporary.txt": true, "a/temp/b": true, "a/b/temporary.txt": false, "tempa": true, "temp": false, "x.go": true, "a/b/x.go": true,
		"a/b/x.log": true, "x.log": true, "x.md": true, "a/x.md": false, "README.md": false, "README-secret.md": true, "build/x": true, "a/build": false,
	} {
		if rules.exclude(name) != want {
			t.Errorf("%s: want excluded to be %v", name, want)
		}
	}
}
