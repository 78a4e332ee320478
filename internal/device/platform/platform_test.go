package platform

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/yaml"
)

func with(t *testing.T, text string) (*Set, error) {
	t.Helper()
	own, err := yaml.Load(text, &diag.Source{Name: "pillar.sls", Text: text}, yaml.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return With(own)
}

func TestNames(t *testing.T) {
	var builtIn *Set
	for want, names := range map[string]string{
		"cisco_ios": "ios cisco_xe cisco_iosxe cisco_ios_telnet", "cisco_xr": "iosxr cisco_iosxr", "cisco_nxos": "nxos nxos_ssh",
		"cisco_asa": "cisco_asa_ssh", "arista_eos": "eos", "juniper_junos": "junos juniper", "paloalto_panos": "panos",
		"fortinet": "fortios fortinet_fortios", "frr": "frr", "linux": "linux_ssh",
	} {
		for name := range strings.FieldsSeq(names) {
			if p, err := builtIn.Find(name); err != nil || p.Name != want || p.Family != want {
				t.Errorf("%s: %+v, %v", name, p, err)
			}
		}
	}
	if _, err := builtIn.Find("cisco_iso"); err == nil || !strings.Contains(err.Error(), "did you mean 'cisco_ios'") {
		t.Error(err)
	}
}

func TestPrompts(t *testing.T) {
	for _, c := range []struct{ platform, prompt, escalate string }{
		{"ios", "edge-1.lab>", "enable"}, {"ios", "edge1(config-if)#", ""}, {"iosxr", "RP/0/RSP0/CPU0:pe1(config-bgp)#", ""},
		{"cisco_asa", "fw/admin/pri/act>", "enable"}, {"eos", "leaf1(config-s-brine1-if-Et1)#", ""},
		{"junos", "ops@mx1>", ""}, {"junos", "ops@mx1#", ""}, {"junos", "root@mx1:RE:0%", "cli"}, {"junos", "root@:~ #", "cli"},
		{"nxos", "leaf1(maint-mode)(config-if)#", ""}, {"eos", "spine1(s1)>", "enable"}, {"eos", "spine1(s1)(config-s-brine1)#", ""}, {"junos", "root>", ""},
		{"panos", "admin@PA-VM(active)>", ""}, {"fortios", "FGT60 (port1) #", ""}, {"linux", "[ops@web1 ~]$", ""},
		{"frr", "r1#", ""}, {"frr", "$", "VTYSH_PAGER=cat vtysh"}, {"frr", "root@r1:~#", "VTYSH_PAGER=cat vtysh"},
	} {
		p, _ := builtIn().Find(c.platform)
		if command, _ := p.Escalate.For(c.prompt); !p.Prompt.Matches(c.prompt) || command != c.escalate {
			t.Errorf("%+v: escalates by %q", c, command)
		}
	}
}

func TestWhatDevicesSayIsKnown(t *testing.T) {
	configuring := func(p *Platform, line string) bool { return p.ConfigPrompt.Matches(line) }
	above := func(p *Platform, line string) bool { return p.AbovePrompt.Matches(line) }
	asks := func(p *Platform, line string) bool { _, known := p.Questions.For(line); return known }
	for _, c := range []struct {
		platform, line string
		is             func(*Platform, string) bool
		want           bool
	}{
		{"nxos", "leaf1(maint-mode)#", configuring, false},
		{"nxos", "leaf1(maint-mode)(config)#", configuring, true},
		{"junos", "root#", configuring, true},
		{"junos", "ops@r1:tenant#", configuring, true},
		{"junos", "root@r1:~#", configuring, false},
		{"junos", "{primary:node0}[edit system]", above, true},
		{"junos", "{", above, false},
		{"panos", "[edit]", above, true},
		{"junos", "Discard uncommitted changes? [yes,no] (yes)", asks, true},
		{"junos", "No valid completions", (*Platform).IsError, true},
		{"iosxr", "Confirm? [y/n][confirm]", asks, true},
		{"iosxr", "Do you wish to proceed with this commit anyway? [no]:", asks, true},
		{"iosxr", "One or more commits have occurred from other", (*Platform).IsError, true},
		{"eos", "% Duplicate sequence number", (*Platform).IsError, true},
		{"cisco_asa", "the product? [Y]es, [N]o, [A]sk later:", asks, true},
	} {
		if p, _ := builtIn().Find(c.platform); c.is(p, c.line) != c.want {
			t.Errorf("%s: %q is not taken for %v", c.platform, c.line, c.want)
		}
	}
}

func TestOwnPlatforms(t *testing.T) {
	set, err := with(t, "acme: {extends: ios, save: save all, startup: null}\nios: {save: copy run start}")
	if err != nil {
		t.Fatal(err)
	}
	if p, _ := set.Find("acme_telnet"); p.Save != "save all" || p.Startup != "" || p.Family != "cisco_ios" || !p.Prompt.Matches("a#") {
		t.Errorf("acme: %+v", p)
	}
	if p, _ := set.Find("cisco_xe"); p.Save != "copy run start" || p.Name != "cisco_ios" {
		t.Errorf("an amendment holds under every name: %+v", p)
	}
	if p, _ := builtIn().Find("ios"); p.Save != "write memory" {
		t.Errorf("the built-in platform changed: %q", p.Save)
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"acme:\n  promt: x":                        "pillar.sls:2:3: proxy:platforms:acme: a platform has no key 'promt'",
		"acme:\n  prompt: '('":                     "pillar.sls:2:3: proxy:platforms:acme: the option 'prompt' has a bad regular expression",
		"acme:\n  extends: iso":                    "pillar.sls:2:3: proxy:platforms:acme: there is no platform 'iso'",
		"acme: {vendor: Acme}":                     "pillar.sls:1:1: proxy:platforms:acme: it has no prompt",
		"acme: 3":                                  "pillar.sls:1:1: proxy:platforms:acme: must be a mapping",
		"ios: {commit: commit}":                    "commit needs configure, compare",
		"ios:\n  questions:\n    'sure\\?': yes\n": "pillar.sls:3:5: proxy:platforms:ios: the option 'questions' must give a text",
		"[ios]": "must map names to platforms",
	} {
		if _, err := with(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
