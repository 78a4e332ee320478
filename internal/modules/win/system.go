package win

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/value"
)

// Membership is the domain or the workgroup that a host is in.
type Membership struct {
	Domain       string
	PartOfDomain bool
}

// Membership says where the host belongs.
func (h Host) Membership(ctx context.Context) (Membership, error) {
	found, err := powershell.First[Membership](ctx, h.Run, `Get-CimInstance Win32_ComputerSystem | ForEach-Object { @{Domain = $_.Domain; PartOfDomain = $_.PartOfDomain} }`, nil)
	if found == nil {
		return Membership{}, err
	}
	return *found, nil
}

// Joining says how a domain is joined.
type Joining struct {
	Username      string `arg:"username" doc:"An account that may join hosts to it."`
	Password      string `arg:"password" doc:"That account's password."`
	AccountOU     string `arg:"account_ou" doc:"The unit for the host's account, by its distinguished name."`
	AccountExists bool   `arg:"account_exists" doc:"The host's account has been made already."`
	Restart       bool   `arg:"restart" doc:"Restart the host afterwards."`
}

// JoinDomain joins the host to a domain, which a restart completes.
func (h Host) JoinDomain(ctx context.Context, domain string, j Joining) error {
	const join, createAccount, evenIfJoined, withNewName = 0x1, 0x2, 0x20, 0x400
	if j.Username != "" && j.Password == "" {
		return errors.New("a username needs its password")
	}
	if j.Username != "" && !strings.ContainsAny(j.Username, `\@`) {
		j.Username += "@" + domain
	}
	flags := join | evenIfJoined | withNewName
	if !j.AccountExists {
		flags |= createAccount
	}
	err := powershell.Do(ctx, h.Run, `$arguments = Splat $in; $arguments.FJoinOptions = [uint32]$in.FJoinOptions
$code = (Get-CimInstance Win32_ComputerSystem | Invoke-CimMethod -MethodName JoinDomainOrWorkgroup -Arguments $arguments).ReturnValue
if ($code) { throw [ComponentModel.Win32Exception]::new([int]$code) }`,
		given(powershell.Data{"Name": domain, "UserName": j.Username, "Password": j.Password, "AccountOU": j.AccountOU, "FJoinOptions": flags}))
	if err != nil || !j.Restart {
		return err
	}
	return h.reboot(ctx, rebootArgs{Timeout: 1})
}

type joinArgs struct {
	Domain string `arg:"domain,required" doc:"The domain."`
	Joining
}

type rebootArgs struct {
	Timeout   int  `arg:"timeout" default:"5" doc:"Minutes until the restart."`
	InSeconds bool `arg:"in_seconds" doc:"The timeout is in seconds."`
}

func (h Host) reboot(ctx context.Context, a rebootArgs) error {
	if !a.InSeconds {
		a.Timeout *= 60
	}
	_, err := h.output(ctx, proc.Tool("shutdown", "/r", "/t", strconv.Itoa(a.Timeout)))
	return err
}

// PendingReboot reports whether the registry shows a change that a restart completes.
func (h Host) PendingReboot(context.Context, fn.NoArgs) (bool, error) {
	const current = `SOFTWARE\Microsoft\Windows\CurrentVersion\`
	for _, sign := range []struct{ key, name string }{
		{key: current + `Component Based Servicing\RebootPending`},
		{key: current + `WindowsUpdate\Auto Update\RebootRequired`},
		{key: `SYSTEM\CurrentControlSet\Services\Netlogon\JoinDomain`},
		{`SYSTEM\CurrentControlSet\Control\Session Manager`, "PendingFileRenameOperations"},
	} {
		contents, err := h.Registry.Read(registry.Key{Hive: "HKEY_LOCAL_MACHINE", Path: sign.key})
		if err != nil || contents != nil && (sign.name == "" || contents.Value(sign.name) != nil) {
			return err == nil, err
		}
	}
	return false, nil
}

func (h Host) systemFunctions() []*fn.Function {
	doc := fn.Docs("system")
	return []*fn.Function{
		returns("get_computer_name", func(context.Context, fn.NoArgs) (string, error) { return os.Hostname() }, doc("Return the host's name.", "get_computer_name")),
		returns("get_pending_reboot", h.PendingReboot, doc("Report whether a change awaits a restart.", "get_pending_reboot")),
		succeeds("reboot", h.reboot, doc("Restart the host after a while.", "reboot 1")),
		returns("get_domain_workgroup", func(ctx context.Context, _ fn.NoArgs) (*value.Dict, error) {
			m, err := h.Membership(ctx)
			return value.DictOf(map[bool]string{true: "Domain", false: "Workgroup"}[m.PartOfDomain], m.Domain), err
		}, doc("Name the host's domain or workgroup.", "get_domain_workgroup")),
		returns("join_domain", func(ctx context.Context, a joinArgs) (*value.Dict, error) {
			return value.DictOf("Domain", a.Domain, "Restart", a.Restart), h.JoinDomain(ctx, a.Domain, a.Joining)
		}, doc("Join a domain.", "join_domain example.com username=joiner password=PASSWORD")),
	}
}
