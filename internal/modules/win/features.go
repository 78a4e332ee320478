package win

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/value"
)

// Feature is a role or feature of Windows Server.
type Feature struct {
	Name, DisplayName string
	Installed         bool
	SubFeatures       []string
}

// Features lists them all.
func (h Host) Features(ctx context.Context) ([]Feature, error) {
	return powershell.Ask[Feature](ctx, h.Run, `Get-WindowsFeature | ForEach-Object {
  @{Name = $_.Name; DisplayName = $_.DisplayName; Installed = $_.Installed; SubFeatures = @($_.SubFeatures)}
}`, nil)
}

// FeatureInstall says how features are installed.
type FeatureInstall struct {
	Recurse bool     `arg:"recurse" doc:"Install all that is below them too."`
	Restart bool     `arg:"restart" doc:"Restart the host if that is needed."`
	Source  string   `arg:"source" doc:"Where their files are, if they have been removed."`
	Exclude []string `arg:"exclude,unsupported" doc:"Features to leave out."`
}

// FeatureRemoval says how features are removed.
type FeatureRemoval struct {
	RemovePayload bool `arg:"remove_payload" doc:"Delete their files too."`
	Restart       bool `arg:"restart" doc:"Restart the host if that is needed."`
}

// FeatureResult is how a change of features went.
type FeatureResult struct {
	Success                 bool
	ExitCode, RestartNeeded string
	Changed                 []Feature
}

const reportFeatures = ` @parameters -WarningAction SilentlyContinue
@{Success = $r.Success; ExitCode = [string]$r.ExitCode; RestartNeeded = [string]$r.RestartNeeded
  Changed = @($r.FeatureResult | Where-Object { $_ } | ForEach-Object { @{Name = $_.Name; DisplayName = $_.DisplayName} })}`

// InstallFeatures installs features, with their management tools.
func (h Host) InstallFeatures(ctx context.Context, names []string, how FeatureInstall) (FeatureResult, error) {
	return h.changeFeatures(ctx, `$parameters = Splat $in; $r = Install-WindowsFeature`+reportFeatures,
		given(powershell.Data{"Name": names, "IncludeManagementTools": true, "IncludeAllSubFeature": how.Recurse, "Restart": how.Restart, "Source": how.Source}))
}

// RemoveFeatures removes features, with their management tools.
func (h Host) RemoveFeatures(ctx context.Context, names []string, how FeatureRemoval) (FeatureResult, error) {
	return h.changeFeatures(ctx, `$parameters = Splat $in; $r = Uninstall-WindowsFeature`+reportFeatures,
		powershell.Data{"Name": names, "IncludeManagementTools": true, "Remove": how.RemovePayload, "Restart": how.Restart})
}

func (h Host) changeFeatures(ctx context.Context, script powershell.Script, in powershell.Data) (FeatureResult, error) {
	result, err := powershell.First[FeatureResult](ctx, h.Run, script, in)
	if result == nil {
		return FeatureResult{}, err
	}
	if !result.Success {
		err = fmt.Errorf("the features were not changed: Server Manager's code is %s", result.ExitCode)
	}
	return *result, err
}

func (r FeatureResult) dict() *value.Dict {
	features := &value.Dict{}
	for _, f := range r.Changed {
		features.Set(f.Name, value.DictOf("DisplayName", f.DisplayName))
	}
	return value.DictOf("Success", r.Success, "ExitCode", r.ExitCode, "RestartNeeded", r.RestartNeeded == "Yes", "Features", features)
}

type featureNames struct {
	Names featureList `arg:"feature,required" doc:"Features, as a list or between commas."`
}

// featureList holds no wildcards, by which one word could remove every feature.
type featureList []string

// UnmarshalValue implements bind.Unmarshaler.
func (l *featureList) UnmarshalValue(v value.Value) error {
	for _, item := range value.Listed(v) {
		if strings.ContainsAny(value.Str(item), "*?[") {
			return fmt.Errorf("must name features in full, and %s has a wildcard", value.Repr(item))
		}
		*l = append(*l, betweenCommas(value.Str(item))...)
	}
	return nil
}

type installFeatureArgs struct {
	featureNames
	FeatureInstall
}

type removeFeatureArgs struct {
	featureNames
	FeatureRemoval
}

func (h Host) featureFunctions() []*fn.Function {
	doc := fn.Docs("win_servermanager")
	return []*fn.Function{
		returns("list_installed", h.installedFeatures, doc("Map the installed features to their titles.", "list_installed")),
		returns("install", func(ctx context.Context, a installFeatureArgs) (*value.Dict, error) {
			result, err := h.InstallFeatures(ctx, a.Names, a.FeatureInstall)
			return result.dict(), err
		}, doc("Install features.", "install Web-Server")),
		returns("remove", func(ctx context.Context, a removeFeatureArgs) (*value.Dict, error) {
			result, err := h.RemoveFeatures(ctx, a.Names, a.FeatureRemoval)
			return result.dict(), err
		}, doc("Remove features.", "remove Telnet-Client")),
	}
}

func (h Host) installedFeatures(ctx context.Context, _ fn.NoArgs) (*value.Dict, error) {
	features, err := h.Features(ctx)
	titles := &value.Dict{}
	for _, f := range features {
		if f.Installed {
			titles.Set(f.Name, f.DisplayName)
		}
	}
	return titles, err
}
