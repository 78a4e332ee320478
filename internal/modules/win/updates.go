package win

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/value"
)

// Update is one that the Windows Update Agent knows.
type Update struct {
	GUID, Title, Severity                             string
	Driver, Installed, Hidden, Mandatory, NeedsReboot bool
	KBs, Categories                                   []string
}

const searchUpdates = `$session = New-Object -ComObject Microsoft.Update.Session
$found = $session.CreateUpdateSearcher().Search('Type=''Software'' or Type=''Driver''').Updates` + "\n"

// Updates lists those that are installed or on offer.
func (h Host) Updates(ctx context.Context) ([]Update, error) {
	return powershell.Ask[Update](ctx, h.Run, searchUpdates+`foreach ($u in $found) {
  @{GUID = $u.Identity.UpdateID; Title = $u.Title; Severity = [string]$u.MsrcSeverity; Driver = $u.Type -eq 2; Installed = $u.IsInstalled
    Hidden = $u.IsHidden; Mandatory = $u.IsMandatory; NeedsReboot = $u.RebootRequired
    KBs = @($u.KBArticleIDs | ForEach-Object { 'KB' + $_ }); Categories = @($u.Categories | ForEach-Object { $_.Name })}
}`, nil)
}

// Is reports whether name is the update's GUID, one of its KB numbers or a part of its title.
func (u Update) Is(name string) bool {
	if digits := strings.TrimPrefix(strings.ToUpper(name), "KB"); strings.Trim(digits, "0123456789") == "" {
		return slices.Contains(u.KBs, "KB"+digits)
	}
	return strings.EqualFold(u.GUID, name) || strings.Contains(u.Title, name)
}

// Dict describes the update under Salt's keys.
func (u Update) Dict() *value.Dict {
	return value.DictOf(
		"guid", u.GUID, "Title", u.Title, "Type", map[bool]string{false: "Software", true: "Driver"}[u.Driver], "Severity", u.Severity, "Installed", u.Installed,
		"Mandatory", u.Mandatory, "NeedsReboot", u.NeedsReboot, "KBs", value.Strings(u.KBs), "Categories", value.Strings(u.Categories),
	)
}

// UpdateFilter selects updates by their kind.
type UpdateFilter struct {
	Software   bool     `arg:"software,keyword" default:"true" doc:"Count software."`
	Drivers    bool     `arg:"drivers,keyword" doc:"Count drivers."`
	Categories []string `arg:"categories,keyword" doc:"Only these, such as Security Updates."`
	Severities []string `arg:"severities,keyword" doc:"Only these, such as Critical."`
}

// Admits reports whether an update passes.
func (f UpdateFilter) Admits(u Update) bool {
	inCategory := slices.ContainsFunc(u.Categories, func(name string) bool { return ContainsFold(f.Categories, name) })
	return (u.Driver && f.Drivers || !u.Driver && f.Software) &&
		(len(f.Categories) == 0 || inCategory) && (len(f.Severities) == 0 || ContainsFold(f.Severities, u.Severity))
}

// UpdateResult is how the change of one update went.
type UpdateResult struct {
	GUID, Title    string
	Code, HResult  int
	RebootRequired bool
}

// Failure returns why the change failed, or nil.
func (r UpdateResult) Failure() error {
	const succeeded, succeededWithErrors = 2, 3 // of OperationResultCode; Salt too is content with both
	if r.Code == succeeded || r.Code == succeededWithErrors {
		return nil
	}
	return fmt.Errorf("%s failed with the code %#08x", r.Title, uint32(r.HResult))
}

// ChangeUpdates downloads and installs updates, accepting their licences, or removes them.
func (h Host) ChangeUpdates(ctx context.Context, updates []Update, install bool) ([]UpdateResult, error) {
	var guids []string
	for _, u := range updates {
		guids = append(guids, u.GUID)
	}
	return powershell.Ask[UpdateResult](ctx, h.Run, searchUpdates+`$chosen = New-Object -ComObject Microsoft.Update.UpdateColl
foreach ($u in $found) { if ($in.GUIDs -contains $u.Identity.UpdateID) { $null = $chosen.Add($u) } }
if ($chosen.Count -ne @($in.GUIDs).Count) { throw 'Some of the updates are no longer on offer' }
$installer = $session.CreateUpdateInstaller(); $installer.Updates = $chosen
if ($in.Install) {
  foreach ($u in $chosen) { if (-not $u.EulaAccepted) { $null = $u.AcceptEula() } }
  $downloader = $session.CreateUpdateDownloader(); $downloader.Updates = $chosen; $download = $downloader.Download()
  if ($download.ResultCode -notin 2, 3) { throw ('The download failed with the code 0x{0:x8}' -f $download.HResult) }
  $result = $installer.Install()
} else { $result = $installer.Uninstall() }
for ($i = 0; $i -lt $chosen.Count; $i++) {
  $r = $result.GetUpdateResult($i); $u = $chosen.Item($i)
  @{GUID = $u.Identity.UpdateID; Title = $u.Title; Code = [int]$r.ResultCode; HResult = $r.HResult; RebootRequired = $r.RebootRequired}
}`, powershell.Data{"GUIDs": guids, "Install": install})
}

type listUpdatesArgs struct {
	UpdateFilter
	SkipInstalled bool `arg:"skip_installed,keyword" default:"true" doc:"Leave out what is installed."`
}

func (h Host) updateFunctions() []*fn.Function {
	doc := fn.Docs("win_wua")
	return []*fn.Function{
		returns("list", h.listUpdates, doc("Describe the updates on offer.", "list severities=[Critical]")),
		returns("get_needs_reboot", func(ctx context.Context, _ fn.NoArgs) (bool, error) {
			needed, err := powershell.First[bool](ctx, h.Run, `(New-Object -ComObject Microsoft.Update.SystemInfo).RebootRequired`, nil)
			return needed != nil && *needed, err
		}, doc("Report whether an update awaits a restart.", "get_needs_reboot")),
	}
}

func (h Host) listUpdates(ctx context.Context, a listUpdatesArgs) (*value.Dict, error) {
	updates, err := h.Updates(ctx)
	found := &value.Dict{}
	for _, u := range updates {
		if a.Admits(u) && !u.Hidden && (!a.SkipInstalled || !u.Installed) {
			found.Set(u.GUID, u.Dict())
		}
	}
	return found, err
}
