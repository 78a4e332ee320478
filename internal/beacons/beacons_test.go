package beacons

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// open makes a beacon of a kind, and returns what polls it. answer stands for the minion's functions.
func open(t *testing.T, root fs.FS, kind, entry string, answer func(function string) value.Value) (poll func(want string)) {
	t.Helper()
	b, err := build(t, root, kind, entry, answer)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return func(want string) {
		t.Helper()
		events, err := b.Poll(t.Context())
		if got := value.Repr(value.From(events)); err != nil || !pyre.Fnmatch(strings.NewReplacer("[", "[[]").Replace(want), got) {
			t.Errorf("%s: want %s, got %s, %v", kind, want, got, err)
		}
	}
}

func build(t *testing.T, root fs.FS, kind, entry string, answer func(string) value.Value) (beacon.Beacon, error) {
	loaded, err := yaml.Load(entry, nil, yaml.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	modules := fn.Modules[*fn.Function]{}
	for module, names := range map[string][]string{"service": {"status"}, "pkg": {"version", "latest_version"}, "status": {"loadavg"}} {
		modules[module] = func() (functions []*fn.Function) {
			for _, name := range names {
				functions = append(functions, fn.Foreign(&fn.Declaration{Name: name}, func(context.Context, *fn.Job, bind.Args) (value.Value, error) { return answer(name), nil }))
			}
			return functions
		}
	}
	catalog := beacon.Catalog{Builtin: Kinds(root), NewJob: func() (*fn.Job, error) { return fn.NewJob(fn.NewRegistry(modules), fn.Data{}, slog.Default()), nil }}
	_, b, err := catalog.Make(t.Context(), kind, loaded)
	return b, err
}

func TestWhatTheKernelSays(t *testing.T) {
	root := fstest.MapFS{}
	set := func(name, text string) { root[name] = &fstest.MapFile{Data: []byte(text + "\n")} }
	set("proc/meminfo", "MemTotal: 1000 kB\nMemAvailable: 250 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB")
	open(t, root, "memusage", "[percent: 75%]", nil)("[{'memusage': 75.0}]")
	open(t, root, "memusage", "[percent: 76]", nil)("[]")
	open(t, root, "swapusage", "[percent: 1%]", nil)("[]")

	set("proc/7/comm", "a-very-long-pro")
	open(t, root, "ps", "[processes: {a-very-long-program: running, cron: stopped, sshd: running}]", nil)("[{'a-very-long-program': 'Running'}, {'cron': 'Stopped'}]")

	load := open(t, root, "load", "[averages: {1m: [0.0, 2.0]}, onchangeonly: true]", nil)
	for _, step := range [][2]string{{"1.0", "[]"}, {"3.0", "[{'1m': 3.0, '5m': 1.0, '15m': 0.5}]"}, {"4.0", "[]"}} {
		set("proc/loadavg", step[0]+" 1.0 0.5 1/100 7")
		load(step[1])
	}

	set("sys/class/net/eth0/mtu", "1500")
	network := open(t, root, "network_settings", "[interfaces: {eth.*: {mtu: }}]", nil)
	network("[]")
	set("sys/class/net/eth0/mtu", "9000")
	network("[{'tag': 'eth0', 'interface': 'eth0', 'change': {'mtu': 9000}}]")
	network("[]")
}

func TestWhatTheMinionsFunctionsSay(t *testing.T) {
	answers := map[string]value.Value{"status": true, "version": "1", "latest_version": "", "loadavg": value.DictOf("1-min", 0.5, "5-min", 1.0)}
	answer := func(function string) value.Value { return answers[function] }
	service := open(t, nil, "service", "[services: {shop: {onchangeonly: true, emitatstartup: false}}]", answer)
	pkg := open(t, nil, "pkg", "[pkgs: [zsh]]", answer)
	service("[]")
	pkg("[]")
	answers["status"], answers["latest_version"] = false, "2"
	service("[{'shop': {'running': False}, 'service_name': 'shop', 'tag': 'shop'}]")
	pkg("[{'pkg': 'zsh', 'version': '2', 'status': 'upgrade'}]")
	service("[]")
	pkg("[]")
	open(t, nil, "status", "[loadavg: [1-min]]", answer)("[{'tag': '*', 'data': {'loadavg': {'1-min': 0.5}}}]")
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestLogTellsWholeNewLinesAcrossARotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log")
	write(t, path, "ERROR old\n")
	log := open(t, nil, "log", fmt.Sprintf("[file: '%s', tags: {bad: {regex: ERROR.*}}]", path), nil)
	log("[]")
	write(t, path, "ERROR old\nfine\nERROR new\r\nERROR half")
	log("[{'tag': 'bad', 'match': 'yes', 'raw': 'ERROR new', 'error': ''}]")
	write(t, path, "ERROR next\n")
	log("[{*'raw': 'ERROR next'*}]")
}

func TestCertInfoTellsOfThoseThatExpireSoon(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "shop"}, NotAfter: time.Now().AddDate(0, 0, 30)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "shop.pem")
	write(t, path, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	open(t, nil, "cert_info", fmt.Sprintf("[files: ['%s']]", path), nil)("[{'certificates': [{*'has_expired': False*'subject_dict': {'CN': 'shop'}*")
	open(t, nil, "cert_info", fmt.Sprintf("[files: ['%s': {notify_days: 7}]]", path), nil)("[]")
}

func TestMistakesAreNamed(t *testing.T) {
	for _, mistake := range [][3]string{
		{"memusage", "[percent: lots]", "such as 80%"}, {"log", "[tags: {}]", "needs the setting 'file'"},
		{"laod", "[]", "did you mean 'load'"}, {"ps", "[processes: {cron: up}]", "'running' or 'stopped'"},
	} {
		if _, err := build(t, nil, mistake[0], mistake[1], nil); err == nil || !strings.Contains(err.Error(), mistake[2]) {
			t.Errorf("%v: got %v", mistake, err)
		}
	}
}
