package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/brine-project/brine/"

// layers lists the top folders of internal/, from the ground up, as docs/architecture.md does.
func layers() [][]string {
	return [][]string{
		{"value", "diag", "version"},
		{"args", "bind", "event", "host", "jinja", "json", "pki", "pyrandom", "pyre", "pytext", "secret", "wire", "yaml"},
		{"config", "docker", "fn", "grains", "kube", "link", "logging", "output", "render", "sdb", "serializers", "store", "target", "transport", "vault"},
		{"advice", "cloud", "device", "napalm", "nornir", "drift", "history", "plan", "agenda", "agent", "dispatch", "journal", "keyring", "audit", "auth", "beacon", "fileserver", "jobs", "metrics", "policy", "doctor", "compliance", "mine", "pillar", "python", "reactor", "roster", "saltcache", "ssh", "schedule", "spool", "state", "top", "upgrade"},
		{"beacons", "modules", "engines", "returners", "runners", "states", "wheel"},
		{"api", "builtin", "check", "console", "master", "minion", "proxy", "syndic"},
		{"cli"},
	}
}

func layerOf(pkg string) (layer int, ours bool) {
	rest, ours := strings.CutPrefix(pkg, module+"internal/")
	folder, _, _ := strings.Cut(rest, "/")
	return slices.IndexFunc(layers(), func(row []string) bool { return slices.Contains(row, folder) }), ours
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	output, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go list %v: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestImportsPointDown(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../internal/...") {
		words := strings.Fields(line)
		own, _ := layerOf(words[0])
		if own < 0 {
			t.Errorf("%s has no layer: add it here and to docs/architecture.md", words[0])
			continue
		}
		for _, imported := range words[1:] {
			if layer, ours := layerOf(imported); ours && layer > own {
				t.Errorf("%s imports %s, which is above it: declare a small interface and be handed one", words[0], imported)
			}
		}
	}
}

// Every managed host pays for each library in memory and start-up time.
func TestTheMinionLinksOnlyWhatItMay(t *testing.T) {
	allowed := []string{
		"github.com/dlclark/regexp2/v2", "github.com/pelletier/go-toml/v2", "github.com/pmezard/go-difflib", "github.com/spf13/pflag",
		"github.com/coder/websocket", "github.com/robfig/cron/v3",
		"github.com/vmihailenco/msgpack/v5", "github.com/vmihailenco/tagparser/v2",
		"go.yaml.in/yaml/v4", "golang.org/x/sys", "golang.org/x/term", strings.TrimSuffix(module, "/"),
	}
	for _, line := range goList(t, "-deps", "-f", "{{if .Module}}{{.Module.Path}} {{.ImportPath}}{{end}}", "../cmd/brine-minion") {
		library, pkg, _ := strings.Cut(line, " ")
		if !slices.Contains(allowed, library) {
			t.Errorf("the minion links %s: keep it in a package that only the master imports", pkg)
		}
		if pkg == module+"internal/master" || strings.HasPrefix(pkg, module+"internal/store") || strings.HasPrefix(pkg, module+"internal/auth") {
			t.Errorf("the minion links %s, which is the master's", pkg)
		}
	}
}

// The SDKs are many times the size of Brine, in bytes and in minutes to compile.
func TestOnlyTheCloudDriversImportAnSDK(t *testing.T) {
	isSDK := func(pkg string) bool {
		return slices.ContainsFunc([]string{
			"github.com/aws/", "github.com/Azure/azure-sdk-for-go/", "cloud.google.com/", "google.golang.org/api/", "github.com/gophercloud/", "github.com/vmware/",
		}, func(prefix string) bool { return strings.HasPrefix(pkg, prefix) })
	}
	var linking []string
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../internal/...", "../cmd/...", "../client/...") {
		words := strings.Fields(line)
		if pkg := strings.TrimPrefix(words[0], module); slices.ContainsFunc(words[1:], isSDK) && !strings.HasPrefix(pkg, "internal/cloud/driver/") {
			linking = append(linking, pkg)
		}
	}
	if !slices.Equal(linking, []string{"cmd/brine-cloud"}) {
		t.Errorf("a cloud's SDK is linked by %v: only cmd/brine-cloud may import a driver", linking)
	}
}
