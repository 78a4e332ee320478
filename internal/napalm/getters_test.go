package napalm_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func proxyOf(t *testing.T, login device.Login, folder string) *napalm.Device {
	log := slog.New(slog.DiscardHandler)
	line := device.Keep(device.NewNetwork(1, log), login, device.Policy{}, terminal.Opener(nil))
	d := napalm.New(line, napalm.Settings{Login: login, Folder: folder, UndoFailures: true, Log: log})
	t.Cleanup(d.Close)
	return d
}

// sample reads a file in testdata: a device's outputs after ">>> command", and results after "=== getter".
func sample(t *testing.T, name string) (outputs, results map[string]string) {
	text, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	outputs, results = map[string]string{}, map[string]string{}
	heading := regexp.MustCompile(`(?m)^(>>>|===) (.*)\n`)
	bodies := heading.Split(string(text), -1)[1:]
	for i, found := range heading.FindAllStringSubmatch(string(text), -1) {
		map[string]map[string]string{">>>": outputs, "===": results}[found[1]][found[2]] = strings.TrimSuffix(bodies[i], "\n")
	}
	return outputs, results
}

func TestGettersGiveNAPALMsShapes(t *testing.T) {
	for name, platform := range map[string]string{
		"ios": "cisco_ios", "iosxr": "cisco_xr", "nxos": "cisco_nxos", "asa": "cisco_asa", "eos": "arista_eos",
		"junos": "juniper_junos", "panos": "paloalto_panos", "fortios": "fortinet", "linux": "frr",
		"ios-older": "cisco_ios", "nxos-bare": "cisco_nxos",
	} {
		t.Run(name, func(t *testing.T) {
			outputs, results := sample(t, name)
			box := devicetest.New(t, devicetest.Script{Platform: platform, Outputs: outputs})
			login := box.Login()
			if name == "linux" { // there is no scripted Linux, but FRR's prompt passes for a shell's
				login.Platform = name
			}
			d := proxyOf(t, login, t.TempDir())
			for getter, text := range results {
				want, err := yaml.Load(text, nil, yaml.Limits{})
				if err != nil {
					t.Fatal(err)
				}
				var options *value.Dict
				if getter == "ping" {
					options = value.DictOf("destination", "192.0.2.2")
				}
				if got, err := d.Get(t.Context(), getter, options); err != nil || value.Repr(got) != value.Repr(want) {
					t.Errorf("%s: %v\n got %s\nwant %s", getter, err, value.Repr(got), value.Repr(want))
				}
			}
			got, err := d.Get(t.Context(), "get_config", nil)
			if configs, _ := got.(*value.Dict); name == "linux" && err == nil || name != "linux" && !strings.Contains(configs.Text("running"), "r1") {
				t.Errorf("config: %s, %v", value.Repr(got), err)
			}
		})
	}
}

func TestAnOlderEOSTellsOnlyWhenItBooted(t *testing.T) {
	box := devicetest.New(t, devicetest.Script{Platform: "arista_eos", Outputs: map[string]string{
		"show version | json":  fmt.Sprintf(`{"version": "4.15.0F", "bootupTimestamp": %d.0}`, time.Now().Unix()-86400),
		"show hostname | json": "{}", "show interfaces description | json": "{}",
	}})
	got, err := proxyOf(t, box.Login(), t.TempDir()).Get(t.Context(), "facts", nil)
	facts, _ := got.(*value.Dict)
	if uptime, _ := facts.Get("uptime").(float64); uptime < 86400 || uptime > 90000 {
		t.Errorf("%s, %v", value.Repr(got), err)
	}
}

func TestNeighborsAreNotGivenAnothersInterface(t *testing.T) {
	outputs, _ := sample(t, "ios-older")
	outputs["show lldp neighbors detail"] += "\n------------\nChassis id: newcomer"
	box := devicetest.New(t, devicetest.Script{Platform: "cisco_ios", Outputs: outputs})
	if _, err := proxyOf(t, box.Login(), t.TempDir()).Get(t.Context(), "lldp_neighbors", nil); err == nil || !strings.Contains(err.Error(), "lists 2 entries") {
		t.Error(err)
	}
}

func TestAGetterThatCannotAnswerSaysWhyAndKeepsTheConnection(t *testing.T) {
	box := devicetest.New(t, devicetest.Script{Platform: "arista_eos", Outputs: map[string]string{
		"show interfaces | json": "Please wait", "show lldp neighbors detail": "% Error: LLDP is not enabled",
	}})
	d := proxyOf(t, box.Login(), t.TempDir())
	for _, c := range []struct {
		getter  string
		options *value.Dict
		want    string
	}{
		{"optics", nil, "not implemented for the platform arista_eos"},
		{"interfaces", nil, "It begins: Please wait"},
		{"arp_table", nil, "rejected 'show arp vrf all | json'"},
		{"arp_table", value.DictOf("vrf", "red"), "does not support the argument 'vrf'"},
		{"config", value.DictOf("sanitized", true), "does not support the argument 'sanitized'"},
		{"config", value.DictOf("retrieve", "runing"), "use one of all, running"},
		{"ping", value.DictOf("destination", "a ; reload"), "cannot be the destination"},
		{"ping", value.DictOf("destination", "a", "ttl", 3), "takes no ttl"},
	} {
		if _, err := d.Get(t.Context(), c.getter, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %q", c.getter, err, c.want)
		} else if c.getter == "optics" && !errors.Is(err, errors.ErrUnsupported) {
			t.Error("a missing getter cannot be told from a failure")
		}
	}
	if got, err := d.Get(t.Context(), "lldp_neighbors", nil); err != nil || value.Repr(got) != "{}" {
		t.Errorf("without LLDP: %v, %v", got, err)
	}
	_, _ = d.Get(t.Context(), "ping", value.DictOf("destination", "2001:db8::1", "vrf", "red", "count", 1))
	if !slices.Contains(box.Received(), "ping vrf red 2001:db8::1 timeout 2 size 100 repeat 1") || box.Logins() != 1 {
		t.Errorf("%d logins sent %q", box.Logins(), box.Received())
	}
}
