package nornir

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func parse(t testing.TB, text string) *value.Dict {
	t.Helper()
	data, err := yaml.Load(text, &diag.Source{Name: "lab.sls", Text: text}, yaml.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	d, _ := data.(*value.Dict)
	return d
}

func load(t testing.TB, pillar string) (*Devices, error) {
	t.Helper()
	return New("nrp", func(data *value.Dict) *value.Dict { return data.Dict("proxy") }, parse(t, pillar), new(secret.Words), slog.New(slog.DiscardHandler))
}

func mustLoad(t testing.TB, pillar string) *Devices {
	t.Helper()
	d, err := load(t, pillar)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

func hostOf(d *Devices, name string) Host { return d.current.Load().listed(Words{name})[0] }

const lab = `
hosts:
  edge1: {hostname: 192.0.2.1, groups: [dc1, slow], data: {role: edge, tags: [bgp], site: {floor: 2}}}
  edge2: {hostname: 192.0.2.130, platform: junos, password: 1234, groups: [dc1], data: {role: edge, site: {floor: 5}}}
  core1:
    hostname: '2001:db8::1'
    connection_options: {netmiko: {username: own, extras: {secret: hush}}}
    data: {role: core, tags: [bgp, ospf], jumphost: {hostname: bastion, port: 2200, username: hop, password: skip}}
groups:
  europe: {username: eu, port: 2022, data: {ntp: eu.pool, role: none}}
  dc1: {groups: [europe], platform: arista_eos, connection_options: {ncclient: {port: 830}}}
  slow: {port: 23, connection_options: {netmiko: {extras: {timeout: 90}}, puresnmp: {extras: {community: peek}}}}
defaults:
  {username: ops, password: usual, platform: cisco_ios, data: {ntp: any.pool}, connection_options: {netmiko: {port: 2222, extras: {timeout: 5}}}}
`

func TestAHostOverridesItsGroupsAndTheyTheDefaults(t *testing.T) {
	d := mustLoad(t, lab)
	for asked, want := range map[string]string{
		"edge1 ncclient": "192.0.2.1 830 {eu usual} arista_eos {}",
		"edge1 scrapli":  "192.0.2.1 2022 {eu usual} arista_eos {}",
		"edge1 netmiko":  "192.0.2.1 2222 {eu usual} arista_eos {'timeout': 90}",
		"edge2 scrapli":  "192.0.2.130 2022 {eu 1234} junos {}",
		"core1 netmiko":  "2001:db8::1 2222 {own usual} cisco_ios {'secret': 'hush'}",
	} {
		name, connection, _ := strings.Cut(asked, " ")
		l := hostOf(d, name).Login(connection)
		if got := fmt.Sprintf("%s %d %v %s %s", l.Host, l.Port, l.Credentials, l.Platform, value.Repr(overlaid(l.Extras, nil))); got != want {
			t.Errorf("%s: got %s, want %s", asked, got, want)
		}
	}
	if jump := hostOf(d, "core1").Login("netmiko").Jump; jump.Address(22) != "bastion:2200" || jump.Username != "hop" {
		t.Errorf("the jump host is %+v", jump)
	}
	for name, want := range map[string]string{"edge1": "eu.pool", "core1": "any.pool"} {
		if got, _ := hostOf(d, name).Data("ntp"); got != want {
			t.Errorf("%s has the ntp %v", name, got)
		}
	}
	if got := d.Masked("1234hush 1234 hush peek skip usual ops"); got != "1234hush "+strings.Repeat(secret.Mask+" ", 5)+"ops" {
		t.Errorf("the passwords are masked as %q", got)
	}
}

func TestAMistakeNamesItsPlace(t *testing.T) {
	chain := "hosts: {a: {groups: [g0]}}\ngroups:\n  g500: {}\n"
	for n := range 500 {
		chain += fmt.Sprintf("  g%d: {groups: [g%d]}\n", n, n+1)
	}
	for pillar, want := range map[string]string{
		"proxy: {}":                                                   "the pillar has no key 'hosts'",
		"hosts: [a]":                                                  "hosts: it must be a mapping",
		"hosts:\n  a: {hostnme: x}":                                   "lab.sls:2:7: hosts:a: there is no key 'hostnme'",
		"hosts:\n  a:\n    port: ssh":                                 "lab.sls:3:5: hosts:a: the key 'port' must be a whole number",
		"hosts: {a: {port: 70000}}":                                   "hosts:a: the key 'port' must be at most 65535",
		"hosts: {1: {}, '1': {}}":                                     "hosts:1: the name is given twice",
		"{hosts: {a: {groups: [dc]}}}":                                "hosts:a: the key 'groups' names 'dc', which is not among the groups",
		"hosts: {a: {data: {jumphost: {port: 1}}}}":                   "hosts:a:data:jumphost: it needs the key 'hostname'",
		"hosts: {a: {connection_options: {netmiko: {extra: 1}}}}":     "hosts:a:connection_options:netmiko: there is no key 'extra'",
		"{hosts: {}, groups: {x: {groups: [y]}, y: {groups: [x]}}}":   "groups:y: the key 'groups' makes a cycle: x -> y -> x",
		"{hosts: {a: {}}, _errors: [oops]}":                           "the pillar has errors",
		"{hosts: {}, proxy: {runner: {plugin: fast}}}":                "proxy:runner: there is no plugin 'fast'",
		"{hosts: {}, proxy: {runner: {options: {num_workers: 0}}}}":   "must be at least 1",
		"{hosts: {}, proxy: {inventory: {plugin: NetBoxInventory2}}}": "Brine has no plugin 'NetBoxInventory2'",
		"{hosts: {a: {data: {credentials: {old: {port: 1}}}}}, proxy: {runner: {options: {creds_retry: [old]}}}}": "hosts:a:data:credentials:old: there is no key 'port'",
		chain: "nested more than 64 deep",
	} {
		if _, err := load(t, pillar); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\ngot  %v\nwant %s", pillar, err, want)
		}
	}
}

func TestAnInventoryInFilesIsReadAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hosts.yaml")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	pillar := fmt.Sprintf("proxy: {inventory: {plugin: SimpleInventory, options: {host_file: '%s'}}}", path)
	write("\uFEFF---\r\na:\r\n  hostname: 192.0.2.1\r\n")
	d := mustLoad(t, pillar)
	write("a:\nb:\n  prt: 22\n")
	if err := d.Follow(parse(t, pillar)); err == nil || !strings.Contains(err.Error(), "hosts.yaml:3:3: hosts:b: there is no key 'prt'") {
		t.Errorf("a bad file gave %v", err)
	}
	for _, bad := range []string{"a: {prt: 22, password: hush}", "a:\n  password: hush: now", ""} {
		write(bad)
		if err := d.Follow(parse(t, pillar)); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("the file %q gave %v", bad, err)
		}
	}
	if got := hostOf(d, "a").Login("").Host; got != "192.0.2.1" {
		t.Errorf("after a bad file, a is at %s", got)
	}
	write("a:\nb:\n")
	if err := d.Follow(parse(t, pillar)); err != nil || len(d.Names()) != 2 {
		t.Errorf("a good file gave %v, %v", d.Names(), err)
	}
}

func TestEditsLastUntilTheSourceChanges(t *testing.T) {
	d := mustLoad(t, lab)
	err := d.Edit(func(draft *Draft) error {
		draft.CreateHost("new", parse(t, "groups: [slow]"))
		draft.DeleteHost("core1")
		draft.UpdateDefaults(parse(t, "{domain: lab, password: fresh}"))
		return draft.UpdateHost("edge2", parse(t, "{groups: [slow], data: {rack: 4}}"), "insert")
	})
	if err != nil {
		t.Fatal(err)
	}
	if d.Edit(func(draft *Draft) error { draft.CreateHost("bad", parse(t, "groups: [none]")); return nil }) == nil {
		t.Error("a host joined a group that is not there")
	}
	if err := d.Follow(parse(t, lab)); err != nil {
		t.Fatal(err)
	}
	edge2 := hostOf(d, "edge2")
	role, _ := edge2.Data("role")
	domain, _ := edge2.Data("domain")
	if got := fmt.Sprintln(d.Names(), edge2.Login("").Port, role, domain, d.Masked("fresh") == secret.Mask); got != "[edge1 edge2 new] 23 edge lab true\n" {
		t.Errorf("got %s", got)
	}
	if err := d.Refresh(parse(t, lab)); err != nil || fmt.Sprint(d.Names()) != "[edge1 edge2 core1]" {
		t.Errorf("a refresh gave %v, %v", d.Names(), err)
	}
}

func BenchmarkReadingAnInventory(b *testing.B) {
	for _, hosts := range []int{2000, 20000} {
		var pillar strings.Builder
		pillar.WriteString("groups: {dc1: {platform: frr}}\nhosts:\n")
		for n := range hosts {
			fmt.Fprintf(&pillar, "  r%d: {hostname: 192.0.2.1, groups: [dc1], data: {n: %[1]d}}\n", n)
		}
		d, data := mustLoad(b, "hosts: {}"), parse(b, pillar.String())
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			for b.Loop() {
				if err := d.Refresh(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
