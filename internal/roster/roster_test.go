package roster

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func flatRoster(t *testing.T, text string, options ...value.Value) (Roster, *strings.Builder) {
	opts, log := config.Defaults(config.Master), new(strings.Builder)
	opts.Update(value.DictOf(append(options, "roster_file", filepath.Join(t.TempDir(), "roster"))...))
	if err := os.WriteFile(opts.Text("roster_file"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Roster{Opts: opts, Log: slog.New(slog.NewTextHandler(log, nil)), Render: func(_ context.Context, source *diag.Source) (value.Value, error) {
		return yaml.LoadPlain(source.Text, source, yaml.Limits{})
	}}, log
}

func TestTargetsAndDefaults(t *testing.T) {
	r, _ := flatRoster(t, "web1: 10.0.0.1\nweb2: {host: '[::1]', port: '2222', user: root, passwd: 1234, grains: {site: north}}\n7: {}\nfaulty: []\n",
		"roster_defaults", value.DictOf("user", "ops"), "ssh_user", "outranked", "ssh_list_nodegroups", value.DictOf("odd", "7,web1"))
	for _, c := range [][3]string{
		{"web*", "glob", "web1=ops:@10.0.0.1:22 web2=root:1234@::1:2222 "},
		{`\d`, "pcre", "7=ops:@7:22 "},
		{"odd", "nodegroup", "web1=ops:@10.0.0.1:22 7=ops:@7:22 "},
		{"site:n*", "grain", "web2=root:1234@::1:2222 "},
		{"web1,absent", "list", "web1=ops:@10.0.0.1:22 "},
	} {
		hosts, err := r.Match(t.Context(), c[0], c[1])
		var got strings.Builder
		for _, h := range hosts {
			fmt.Fprintf(&got, "%s=%s:%s@%s:%d ", h.ID, h.User, h.Password, h.Address, h.Port)
		}
		if err != nil || got.String() != c[2] {
			t.Errorf("%s: got %q, %v", c[0], &got, err)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"- web1":                 "roster:1: a roster maps each id",
		"web1:\nhost: 10.0.0.1":  "indent its host",
		"web1:\n  host 10.0.0.1": "is no address",
		"web1:\n  port: ssh":     "roster:2",
		"web1:\n  port: 70000":   "from 1 to 65535",
		"web1:\n  winrm: true":   "winrm",
		"../web1: 10.0.0.1":      "roster:1",
		"web1:\n  paswd: x":      "did you mean 'passwd'",
		"web1:\n  password: x":   "did you mean 'passwd'",
		"web1:\n  hostname: x":   "did you mean 'host'",
	} {
		r, log := flatRoster(t, text)
		if _, err := r.Match(t.Context(), "*", "glob"); !strings.Contains(fmt.Sprint(err, log), want) {
			t.Errorf("%q: got %v %s, want %q", text, err, log, want)
		}
	}
}

func TestAnAddedHostIsReadBack(t *testing.T) {
	r, _ := flatRoster(t, "old: 10.0.0.1")
	const password = `{{ 1 }}: "x" #é`
	if err := r.Add(Host{ID: "new", Address: "new", User: "no", Password: password}); err != nil {
		t.Fatal(err)
	}
	hosts, err := r.Match(t.Context(), "*", "glob")
	if text, _ := os.ReadFile(r.File()); err != nil || len(hosts) != 2 || hosts[1].User != "no" || hosts[1].Password != password || strings.Contains(string(text), "{") {
		t.Errorf("got %v, %v from\n%s", hosts, err, text)
	}
}

func TestTheAddressesOfAScan(t *testing.T) {
	for word, want := range map[string]string{
		"10.0.0.0/30": "[10.0.0.1 10.0.0.2]", "10.0.0.0/31": "[10.0.0.0 10.0.0.1]", "::1": "[::1]", "web*": "[]",
		"10.0.0.0/8": "ssh_scan_limit", "fd00::/8": "ssh_scan_limit",
	} {
		if addresses, err := addressesOf([]string{word}, 65536); !strings.Contains(fmt.Sprint(addresses, err), want) {
			t.Errorf("%s: got %v, %v", word, addresses, err)
		}
	}
}
