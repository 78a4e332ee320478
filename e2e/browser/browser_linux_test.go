//go:build integration

package browser

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

const (
	pages  = "../../internal/console/web"
	markup = "<img src=x onerror=alert(1)>"
)

// site changes only files in the fleet's folder. It fails on db1, and waits until the test makes the file go.
const site = `
{%% set home = %q ~ '/' ~ grains.id %%}
shop-folder:
  file.directory: [name: {{ home | json }}]
shop-config:
  file.managed:
    - name: {{ (home ~ '/shop.conf') | json }}
    - contents: ["[server]", "port = {{ pillar.get('port', 8080) }}", "workers = 8", "tls = on"]
warm-cache:
  cmd.run:
    - name: {{ ('for i in $(seq 2400); do [ -e ' ~ home ~ '/../go ] && break; sleep .05; done; echo warmed') | json }}
    - creates: {{ (home ~ '/../go') | json }}
{%% if grains.id == 'db1' %%}
replica:
  test.fail_without_changes: [comment: The replica is 40 seconds behind]
{%% endif %%}
`

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

func startFleet(t *testing.T, address string) *fleettest.Fleet {
	f := fleettest.New(t, fleettest.EmbeddedConsole(address))
	f.Write("salt/top.sls", "base: {'web* or db*': [match: compound, site]}")
	f.Write("salt/site.sls", fmt.Sprintf(site, f.Dir))
	f.Write("pillar/top.sls", "base: {'edge*': [device]}")
	f.Write("pillar/device.sls", "proxy: {proxytype: dummy}")
	for id, role := range map[string]string{"web1": "web", "web2": "web", "web3": "web", "db1": "db", markup: markup} {
		f.Write(id+"/shop.conf", "[server]\nport = 80\nworkers = 8\n")
		f.StartMinion(id, fmt.Sprintf("grains: {role: %q}", role))
	}
	f.StartProxy("edge1", "")
	return f
}

func TestThePagesInABrowser(t *testing.T) {
	if _, err := os.Stat(pages + "/node_modules"); err != nil {
		t.Fatalf("run npm ci in %s first: %v", pages, err)
	}
	if _, err := os.ReadDir(pages + "/test"); err != nil { // so that go test's cache sees them change
		t.Fatal(err)
	}
	address := fmt.Sprint("127.0.0.1:", hosttest.FreePort())
	f := startFleet(t, address)
	node := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "test/console.test.js")
	node.Dir = pages
	node.Env = append(os.Environ(), "CONSOLE_URL=http://"+address, "CONSOLE_LOGIN="+f.ConsoleLogin(fleettest.Master), "FLEET_DIR="+f.Dir, "MARKUP="+markup)
	node.Stdout, node.Stderr = t.Output(), t.Output()
	if err := node.Run(); err != nil {
		t.Fatal(err)
	}
}
