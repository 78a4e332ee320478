//go:build integration

package win

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/value"
)

// withCmdlets returns a host whose scripts a real PowerShell runs over stand-ins, and what those were asked to change.
func withCmdlets(t *testing.T) (host win.Host, calls func() string) {
	standIns, err := os.ReadFile("testdata/cmdlets.ps1")
	if err != nil {
		t.Fatal(err)
	}
	log := filepath.Join(t.TempDir(), "calls")
	run := func(c proc.Command, ctx context.Context) (proc.Result, error) {
		c.Args = []string{"pwsh", "-NoProfile", "-NonInteractive", "-Command", string(standIns) + c.Args[len(c.Args)-1]}
		c.Env = append(c.Env, "CALLS="+log, "HOME="+filepath.Dir(log), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
		return c.Run(ctx)
	}
	return hostWith(run), func() string {
		text, _ := os.ReadFile(log) // there is none until something changes
		return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "; ")
	}
}

func TestScriptsDriveTheCmdlets(t *testing.T) {
	const odd = `Café '; throw 1 "$(throw 2)" *`
	for _, c := range []struct {
		function       string
		arguments      []value.Value
		changed, calls string
	}{
		{"win_firewall.enabled", []value.Value{"name", "allprofiles"}, "{'Public': 'enabled'}", "Set-NetFirewallProfile -Name Domain,Private,Public -Enabled True"},
		{"win_firewall.add_rule", []value.Value{"name", "web", "localport", 80}, "{}", ""},
		{"win_firewall.add_rule", []value.Value{"name", odd, "localport", "80,443"}, "{'new rule': " + value.Repr(odd) + "}",
			"New-NetFirewallRule Action=allow Direction=Inbound DisplayName=" + odd + " LocalPort=80,443 Protocol=tcp RemoteAddress=any"},
		{"win_firewall.add_rule", []value.Value{"name", "ping", "localport", "any", "protocol", "icmpv4:8,any"}, "{'new rule': 'ping'}",
			"New-NetFirewallRule Action=allow Direction=Inbound DisplayName=ping IcmpType=8 Protocol=icmpv4 RemoteAddress=any"},
		{"win_servermanager.installed", []value.Value{"name", "web-server", "recurse", true}, "{'Web-Ftp-Server': {'new': 'FTP Server', 'old': ''}}", "Install-WindowsFeature Web-Server True"},
		{"wua.installed", []value.Value{"name", "KB123"}, "{'installed': {'g1': {'Title': 'Fix', 'KBs': ['KB123']}}}", "Download Fix; Install Fix"},
		{"system.join_domain", []value.Value{"name", "example.com", "username", "joiner", "password", "pw"}, "{'old': 'WORKGROUP', 'new': 'example.com'}",
			"JoinDomainOrWorkgroup FJoinOptions=1059 Name=example.com Password=pw UserName=joiner@example.com"},
	} {
		t.Run(c.function, func(t *testing.T) {
			t.Parallel()
			host, calls := withCmdlets(t)
			same(t, apply(t, host, c.function, c.arguments...), c.changed)
			same(t, calls(), c.calls)
		})
	}
}

func TestAFailedDownloadIsNotInstalled(t *testing.T) {
	t.Setenv("OFFLINE", "1")
	host, calls := withCmdlets(t)
	_, err := host.ChangeUpdates(t.Context(), []win.Update{{GUID: "g1"}}, true)
	same(t, fmt.Sprint(err), "The download failed with the code 0x8024402c")
	same(t, calls(), "Download Fix")
}

func TestScriptsServeTheFunctions(t *testing.T) {
	for _, c := range []struct{ line, result, calls string }{
		{"task.create_task Backup location=Shop cmd=backup.exe trigger_type=Daily start_time='02:30'", "True",
			`Register-ScheduledTask Action=backup.exe Force=False RunLevel=Highest TaskName=Backup TaskPath=\Shop\ Trigger=02:30 User=System`},
		{"task.create_task tidy cmd=tidy.exe", "'tidy already exists'", ""},
		{"task.delete_task *", `error: There is no task \*`, ""},
		{"win_servermanager.remove A,B", "{'Success': True, 'ExitCode': 'Success', 'RestartNeeded': True, 'Features': {}}", "Uninstall-WindowsFeature A,B 2 True"},
	} {
		words := strings.Fields(c.line)
		t.Run(words[0], func(t *testing.T) {
			t.Parallel()
			host, calls := withCmdlets(t)
			same(t, call(t, host, words[0], words[1:]...), c.result)
			same(t, calls(), c.calls)
		})
	}
}

// .NET keeps a real store for the current user, in the home folder.
func TestACertificateIsImportedOnceAndRemoved(t *testing.T) {
	t.Parallel()
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Shop"}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	file := filepath.Join(t.TempDir(), "shop.cer")
	if err := errors.Join(keyErr, err, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644)); err != nil {
		t.Fatal(err)
	}
	host, _ := withCmdlets(t)
	thumbprint := fmt.Sprintf("%X", sha1.Sum(der))
	same(t, apply(t, host, "win_pki.import_cert", "name", file, "context", "CurrentUser"), "{'old': None, 'new': '"+thumbprint+"'}")
	same(t, apply(t, host, "win_pki.import_cert", "name", file, "context", "CurrentUser"), "{}")
	same(t, apply(t, host, "win_pki.remove_cert", "name", "old", "thumbprint", thumbprint, "context", "CurrentUser"), "{'old': '"+thumbprint+"', 'new': None}")
	same(t, call(t, host, "win_pki.get_certs", "CurrentUser"), "{}")
}
