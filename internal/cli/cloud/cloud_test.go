package cloud_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/cloud/cloudtest"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/cloud/program"
	"github.com/brine-project/brine/internal/value"
)

// A toy is a cloud in memory, for what does not depend on the driver.
type toy struct {
	driver.Driver
	sync.Mutex
	machines []driver.Machine
	requests map[string]driver.Request
}

type toySite struct {
	Password string `arg:"password"`
	Down     bool   `arg:"down"`
}

type toyMachine struct {
	Size string `arg:"size,required"`
}

func newSite(t *testing.T) (*cloudtest.Site, *toy) {
	c := &toy{requests: map[string]driver.Request{}}
	site := cloudtest.New(t, driver.Kind{
		Name: "toy", Site: bind.SignatureOf[toySite](), Machine: bind.SignatureOf[toyMachine](), ProviderOnly: []string{"password"},
		Open: func(_ context.Context, site *value.Dict, _ driver.Minions) (driver.Driver, error) {
			if site.Has("down") {
				return nil, errors.New("no login with " + site.Text("password"))
			}
			return c, nil
		},
	}, "password: "+cloudtest.Secret+"\ngrains: {site: lab, role: none}")
	site.Profile("small", "size: 1")
	return site, c
}

func (c *toy) Machines(context.Context, string) ([]driver.Machine, error) {
	c.Lock()
	defer c.Unlock()
	return slices.Clone(c.machines), nil
}

func (c *toy) Create(_ context.Context, r driver.Request) error {
	c.Lock()
	defer c.Unlock()
	if r.Settings.Text("size") == "huge" {
		return errors.New("over quota")
	}
	c.requests[r.Name] = r
	c.machines = append(c.machines, driver.Machine{Name: r.Name, ID: fmt.Sprint("id", len(c.requests)), Phase: driver.Running})
	return nil
}

func (c *toy) Destroy(_ context.Context, m driver.Machine) ([]string, error) {
	c.Lock()
	defer c.Unlock()
	c.machines = slices.DeleteFunc(c.machines, func(other driver.Machine) bool { return other.ID == m.ID })
	return nil, nil
}

func TestSettingsAreLaidOverEachOther(t *testing.T) {
	site, c := newSite(t)
	site.Write("cloud.profiles", "\ufeffweb:\r\n  extends: small\r\n  grains: {role: web}\r\n  minion: {append_domain: example.com}\r\n")
	site.Write("more.map", "small: db1")
	site.Run("-y -m "+site.Write("main.map", "include: more.map\nweb:\n  - web1: {size: 2, grains: {rack: 7}}"), 0)
	web := c.requests["web1"].Settings
	if got := fmt.Sprint(web.Get("size"), value.Repr(web.Get("grains")), web.Has("password")); got != "2{'site': 'lab', 'role': 'web', 'rack': 7}false" {
		t.Errorf("web1 has %s", got)
	}
	site.ExpectKeys("db1 web1.example.com")
	site.Run("-d -y web1", 0)
	site.ExpectKeys("db1")
	site.Write("cloud.profiles.d/lost.conf", "lost: {provider: Lab}")
	site.Run("--list-profiles lab", 0, `"web": {}`, `"small": {}`, "lost.conf:1:8: there is no provider 'Lab'")
}

func TestAMistakeNamesItsPlaceAndCreatesNothing(t *testing.T) {
	for profile, want := range map[string]string{
		"size: 1\nsise: 2":                      "bad.conf:4:3: Brine's toy driver does not support the option 'sise'\nhint: did you mean 'size'?",
		"deploy: True":                          "bad.conf:1:1: the option 'size' is missing",
		"size: 1\nkeysize: big":                 "bad.conf:4:3: the option 'keysize' must be",
		"size: 1\nscript_args: -PM stable":      "bad.conf:4:3: the option 'script_args' has -M, which Brine does not support",
		"size: 1\nscript_args: -p git":          "with preflight_cmds",
		"size: 1\nscript_args: -x":              "has -x without its value",
		"size: 1\nscript_args: stabel":          "only one of stable",
		"size: 1\nscript_args: -H http://proxy": "has -H",
		"size: 1\nscript: own.sh":               "bad.conf:4:3: the option 'script' must be bootstrap-salt",
		"size: sdb://nowhere/size":              "bad.conf:3:3: the option 'size' refers to a profile of sdb",
		"extends: smal":                         "bad.conf:3:3: the option 'extends' names the profile 'smal'",
		"extends: bad":                          "leads in a circle: bad -> bad",
		"size: 1\nuserdata_file: /nowhere":      "bad.conf:4:3: the option 'userdata_file' names a file that cannot be read",
		"size: 1\nrequires: [nobody]":           "bad.conf:4:3: the option 'requires' names 'nobody'",
		"size: 1\nrequires: [b]":                "leads into a circle",
		"password: " + cloudtest.Secret + ": x": "bad.conf:3:",
	} {
		site, c := newSite(t)
		site.Profile("bad", profile)
		if site.Run("-y -m "+site.Write("map", "small: [a]\nbad: [b]"), 1, want); len(c.machines) > 0 {
			t.Errorf("%s: a machine was created", profile)
		}
	}
	site, _ := newSite(t)
	for text, want := range map[string]string{
		"smal: [a]": "map:1:1: there is no profile 'smal'", "small: [a, a]": "'a' is in the map twice", "small: [../a]": "../a",
		"": "no machines", "- a": "must list machines", "small:\n- a:\n  size: 2": "map:3:3: the machine 'size' holds", "small: {{ nothing }}": "map:1",
	} {
		site.Run("-y -m "+site.Write("map", text), 1, want)
	}
	site.Run("-d", 64, "name the machines")
	site.Run("-d -Q", 64, "do not go together")
	site.Run("-f list_nodes lab", 64, "does not support --function")
}

func TestAFailureStopsOnlyWhatRequiresIt(t *testing.T) {
	site, _ := newSite(t)
	site.Run("-y -m "+site.Write("map", "small: [a: {size: huge}, b: {requires: a}, c]"), 1, "a: over quota", "b: it requires a, which failed")
	site.ExpectKeys("c")
}

func TestOnlyAHardMapDestroysOthers(t *testing.T) {
	site, c := newSite(t)
	site.Run("-p small stray", 0)
	fleet := site.Write("map", "small: [a, b]")
	site.Run("-y -H -m "+fleet, 1, "enable_hard_maps")
	site.Write("cloud.conf.d/hard.conf", "enable_hard_maps: True")
	site.Run("-y -H -m "+fleet+" a", 1, "only a whole map")
	site.Run("-H -m "+fleet, 1, "set to be destroyed:\n  stray (id1 at lab:toy)")
	if site.Run("-y -m "+fleet, 0); len(c.machines) != 3 {
		t.Errorf("the machines are %v", c.machines)
	}
	site.Run("-y -H -m "+fleet, 0)
	site.ExpectKeys("a b")
}

func TestDestroyingDoesNotGuess(t *testing.T) {
	site, c := newSite(t)
	site.Run("-p small web1", 0)
	c.machines = append(c.machines, driver.Machine{Name: "web1", ID: "twin"})
	site.Run("-d -y web* web", 0, "web*: there is no such machine")
	site.Run("-d -y web1", 1, "2 machines are called 'web1'")
	site.Run("-d -y twin", 0, "key web1, which belongs to the machine id1")
	site.ExpectKeys("web1")
	c.machines = append(c.machines, driver.Machine{Name: "db1", ID: "left"}, driver.Machine{Name: "db1", ID: "right"})
	site.Run("-d -y left", 0, "as another machine has this name")
	site.Write("cloud.providers", "far: {extends: 'lab:toy', down: True}\nlost: {driver: linode}")
	site.Run("-d -y web2", 1, "cannot tell whether 'web2' exists: far:toy: no login with **********")
	site.Run("-Q", 1, `"web1"`, "Brine has no cloud driver 'linode'")
}

func TestARefusedCreationClaimsNoMachine(t *testing.T) {
	site, c := newSite(t)
	site.Profile("bad", "size: 1\nuserdata_template: jinja\nuserdata: '{{ nothing }}'")
	site.Run("-p bad web1", 1, "nothing")
	c.machines = []driver.Machine{{Name: "web1", ID: "anothers", Phase: driver.Running}}
	site.Run("-p small web1", 0, "Already running.")
	site.ExpectKeys("")
}

func TestAKeyGoesOnlyWithItsOwnMachine(t *testing.T) {
	site, c := newSite(t)
	site.Run("-p small web1", 0)
	own := c.machines
	c.machines = []driver.Machine{{Name: "web1", ID: "elsewhere"}} // as another site would list them
	site.Run("-d -y web1", 0, "key web1, which belongs to the machine id1")
	site.ExpectKeys("web1")
	site.Run("-d -y web1", 0, "its key is still accepted")
	c.machines = append(own, driver.Machine{Name: "web1", ID: "twin"})
	site.Run("-d -y id1", 0, `"key_removed": "web1"`)
	site.ExpectKeys("")
}

func TestAnAdoptedMachineIsOnlyItsOwnProviders(t *testing.T) {
	c := &toy{}
	for _, alias := range []string{"lab", "rack", "renamed"} {
		grain := value.DictOf("salt-cloud", value.DictOf("provider", alias+":toy"))
		c.machines = append(c.machines, driver.Machine{Name: alias + "1", ID: alias + "1", Details: grain})
	}
	site := cloudtest.New(t, driver.Kind{
		Name: "toy", Site: bind.SignatureOf[toySite](), Machine: bind.SignatureOf[struct{}](), Adopts: true,
		Open: func(context.Context, *value.Dict, driver.Minions) (driver.Driver, error) { return c, nil },
	}, "deploy_method: ssh")
	site.Write("cloud.providers.d/rack.conf", "rack: {driver: toy}")
	site.Write("cloud.conf.d/hard.conf", "enable_hard_maps: True")
	site.Profile("old", "")
	site.Run("-y -H -m "+site.Write("map", "old: [lab1, renamed1]"), 0)
	site.Run("-d rack1", 1, "rack1 (rack1 at rack:toy)")
}

func TestTheBootstrapScriptsUsualArgumentsAreTaken(t *testing.T) {
	site, c := newSite(t)
	for i, args := range []string{"-P -D -x python3 stable 3006", "-c /tmp/ -FPxpython3 git v3006.1", "onedir", "''"} {
		site.Profile("usual", "size: 1\nscript: bootstrap-salt.sh\ndelete_sshkeys: True\nscript_args: "+args)
		site.Run(fmt.Sprint("-p usual web", i), 0)
	}
	site.Run("--script-args=-PA192.0.2.1 -p small db1", 0)
	_, rest, _ := strings.Cut(c.requests["db1"].UserData, "640 <<-END_OF_FILE")
	if config, _ := base64.StdEncoding.DecodeString(strings.Fields(rest)[0]); !strings.Contains(string(config), "master: 192.0.2.1\n") {
		t.Errorf("the minion's configuration is\n%s", config)
	}
}

func TestUserDataGoesBeforeTheScript(t *testing.T) {
	site, c := newSite(t)
	site.Profile("own", "size: 1\nuserdata_template: jinja\nuserdata_file: "+site.Write("data", "#cloud-config\nhostname: {{ 'é' * 2 }}"))
	site.Run("-p own web1", 0)
	message, err := mail.ReadMessage(strings.NewReader(c.requests["web1"].UserData))
	if err != nil {
		t.Fatal(err)
	}
	_, boundary, _ := strings.Cut(message.Header.Get("Content-Type"), "boundary=")
	parts := multipart.NewReader(message.Body, boundary)
	for _, want := range []string{"#cloud-config\nhostname: éé", "#!/bin/sh\n"} {
		part, err := parts.NextPart()
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := io.ReadAll(base64.NewDecoder(base64.StdEncoding, part)); !strings.HasPrefix(string(text), want) {
			t.Errorf("a part is %.40q, want %q", text, want)
		}
	}
}

func TestAnOrdersProviderNarrowsItsMap(t *testing.T) {
	site, _ := newSite(t)
	site.Write("cloud.providers", "far: {extends: 'lab:toy', password: another}")
	site.Write("cloud.profiles", "remote: {provider: far, size: 1}")
	fleet := site.Write("map", "{small: [a], remote: [b]}")
	site.Run("-y -m "+fleet, 0)
	order := fmt.Sprintf(`{"do": "action", "action": "show_instance", "map": %q, "provider": "far"}`, fleet)
	shown := site.Answer(order, "--"+program.Flag, 0).Dict("return")
	if shown.Has("lab") || !shown.Dict("far").Dict("toy").Has("b") {
		t.Errorf("want only b: %s", value.Repr(shown))
	}
}

func TestAMapThatIsGivenGoesBeforeOneThatIsNamed(t *testing.T) {
	site, _ := newSite(t)
	site.Write("cloud.conf.d/maps.conf", "maps: {stored: {small: [named]}}")
	site.Answer(`{"do": "create", "map_data": {"small": ["given"]}, "map_pillar": "stored"}`, "--"+program.Flag, 0)
	site.ExpectKeys("given")
	site.Answer(`{"do": "create", "map_data": null, "map_pillar": "stored"}`, "--"+program.Flag, 0)
	site.ExpectKeys("given named")
}
