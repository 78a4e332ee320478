//go:build integration

package win

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/fn"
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
		c.Env = append(c.Env, "CALLS="+log, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
		return c.Run(ctx)
	}
	return hostWith(run), func() string {
		text, _ := os.ReadFile(log) // there is none until something changes
		return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "; ")
	}
}

func TestScriptsDriveTheCmdlets(t *testing.T) {
	const odd = `Café '; throw 1 "$(throw 2)" *`
	list := value.NewList
	for _, c := range []struct {
		function       string
		arguments      []value.Value
		changed, calls string
	}{
		{"user.present", []value.Value{"name", "ANN", "groups", list("shop")}, "{'groups': ['shop']}",
			"Add-LocalGroupMember -SID S-3 -Member ANN; Remove-LocalGroupMember -SID S-2 -Member ANN"},
		{"user.present", []value.Value{"name", "bob", "password", "12345"}, "{'name': 'bob'}", "New-LocalUser bob 5"},
		{"group.present", []value.Value{"name", "Users", "members", list(`.\Ann`)}, "{}", ""},
		{"win_firewall.enabled", []value.Value{"name", "allprofiles"}, "{'Public': 'enabled'}", "Set-NetFirewallProfile -Name Domain,Private,Public -Enabled True"},
		{"win_firewall.add_rule", []value.Value{"name", "web", "localport", 80}, "{}", ""},
		{"win_firewall.add_rule", []value.Value{"name", odd, "localport", "80,443"}, "{'new rule': " + value.Repr(odd) + "}",
			"New-NetFirewallRule Action=allow Direction=Inbound DisplayName=" + odd + " LocalPort=80,443 Protocol=tcp RemoteAddress=any"},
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

func TestScriptsCreateATaskAndReportAFailure(t *testing.T) {
	t.Parallel()
	host, calls := withCmdlets(t)
	call := func(function string, words ...string) error {
		f, err := fn.NewRegistry(host.Modules()).Lookup(function)
		if err == nil {
			_, err = f.Call(t.Context(), fn.NewJob(nil, fn.Data{}, nil), args.Parse(words, nil))
		}
		return err
	}
	if err := call("task.create_task", "Backup", "location=Shop", "cmd=backup.exe", "trigger_type=Daily", "start_time='02:30'"); err != nil {
		t.Error(err)
	}
	same(t, calls(), `Register-ScheduledTask Action=backup.exe Force=False TaskName=Backup TaskPath=\Shop\ Trigger=02:30 User=System`)
	if err := call("group.delete", "*"); err == nil || !strings.HasSuffix(err.Error(), "There is no group *") {
		t.Errorf("a wildcard gave %v", err)
	}
}
