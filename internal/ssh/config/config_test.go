package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, files map[string]string) (*File, error) {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	f := new(File)
	return f, f.Read(filepath.Join(dir, "config"))
}

func TestTheFirstOptionThatAppliesCounts(t *testing.T) {
	f, err := read(t, map[string]string{
		"config": "# the fleet\r\nHost web? db !web9\r\n\tHostName=%h.example.com\r\n\tInclude *.conf\r\n  Port 22 # usual\r\n" +
			"Match host *.example.com user ops\nIdentityFile \"/my keys/ops\"\nMatch exec true\nProxyJump gate\nMatch final all\nuser nobody\nPort 2\n",
		"a.conf": "User ops\nHost db\nPort 5022\n",
	})
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]string{
		"web1": "web1.example.com,ops,22,/my keys/ops", "db": "db.example.com,ops,5022,/my keys/ops", "web9": "web9,nobody,2,",
	} {
		all, doubtful := f.For(host, nil)
		if got := strings.Join([]string{all.HostName(host), all.User(), all.Get("port"), all.Get("identityfile")}, ","); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
		if all.Get("proxyjump") != "" || doubtful.Get("proxyjump") != "gate" {
			t.Errorf("%s: Match exec was decided", host)
		}
	}
	if all, _ := f.For("db", Options{ParseOption("User = root")}); all.User() != "root" || all.Get("identityfile") != "" {
		t.Errorf("a given option does not outrank the file: %v", all)
	}
	if hosts := f.Hosts(); !slices.Equal(hosts, []string{"db"}) {
		t.Errorf("the hosts are %q", hosts)
	}
}

func TestAFileThatIncludesItself(t *testing.T) {
	if _, err := read(t, map[string]string{"config": "Include config"}); err == nil || !strings.Contains(err.Error(), "config:1") {
		t.Errorf("got %v", err)
	}
}
