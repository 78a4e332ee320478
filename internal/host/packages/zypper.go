package packages

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
)

// Exit statuses of zypper that only inform.
const (
	zypperWantsReboot  = 102
	zypperWantsRestart = 103
	zypperFoundNothing = 104
	zypperSkippedRepos = 106
)

// zypper is the Backend of SUSE's family.
type zypper struct{ rpm }

func (zypper) Kind() Kind { return Zypper }

func (zypper) change(ctx context.Context, o Options, verb, operands []string) error {
	args := slices.Concat([]string{"zypper", "--non-interactive", "--no-refresh"}, flagIf(o.SkipVerify, "--no-gpg-checks"), verb,
		flagIf(o.NoRecommends, "--no-recommends"), flagIf(o.DownloadOnly, "--download-only"))
	_, err := run(ctx, args, operands, zypperWantsReboot, zypperWantsRestart, zypperSkippedRepos)
	return err
}

// query returns the attributes of each element of one name in zypper's XML.
func (zypper) query(ctx context.Context, element string, scope Scope, verb, operands []string) ([]map[string]string, error) {
	args := slices.Concat([]string{"zypper", "--non-interactive", "--no-refresh", "--xmlout"}, verb, flagIf(scope.FromRepo != "", "--repo", scope.FromRepo))
	out, err := run(ctx, args, operands, zypperFoundNothing, zypperSkippedRepos)
	if err != nil {
		return nil, err
	}
	var found []map[string]string
	for decoder := xml.NewDecoder(strings.NewReader(out)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading zypper's answer: %w", err)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == element {
			attributes := map[string]string{}
			for _, attribute := range start.Attr {
				attributes[attribute.Name.Local] = attribute.Value
			}
			found = append(found, attributes)
		}
	}
}

func (z zypper) List(ctx context.Context) (Listing, error) {
	locks, _ := os.ReadFile("/etc/zypp/locks") // there may be none
	var held []string
	for line := range strings.Lines(string(locks)) {
		if name, ok := strings.CutPrefix(line, "solvable_name:"); ok {
			held = append(held, strings.TrimSpace(name))
		}
	}
	return z.list(ctx, held)
}

// Refresh leaves it to zypper to tell which indexes are fresh.
func (zypper) Refresh(ctx context.Context, _ time.Duration) ([]Index, error) {
	const noRepos = 6
	out, err := run(ctx, []string{"zypper", "--non-interactive", "refresh"}, nil, noRepos)
	var indexes []Index
	for line := range strings.Lines(out) {
		if parts := strings.Split(line, "'"); len(parts) == 3 && parts[0] == "Repository " && strings.Contains(parts[2], "up to date") {
			indexes = append(indexes, Index{Name: parts[1], Outcome: Unchanged})
		} else if len(parts) == 3 && parts[0] == "Building repository " {
			indexes = append(indexes, Index{Name: parts[1], Outcome: Updated})
		}
	}
	return indexes, err
}

func (z zypper) Offers(ctx context.Context, names []string, scope Scope) (map[string]Offer, error) {
	bare := make([]string, len(names))
	for i, name := range names {
		bare[i], _ = cutArchitecture(name)
	}
	found, err := z.query(ctx, "solvable", scope, []string{"search", "--details", "--match-exact", "--type", "package"}, bare)
	offers := map[string]Offer{}
	for _, p := range found {
		addOffer(offers, z.Canonical(p["name"]+"."+p["arch"]), p["edition"], CompareRPM)
	}
	return offers, err
}

func (z zypper) Provider(ctx context.Context, name string) (string, error) {
	found, err := z.query(ctx, "solvable", Scope{}, []string{"search", "--provides", "--match-exact", "--type", "package"}, []string{name})
	var providers []string
	for _, p := range found {
		if p["name"] == name || p["status"] == "installed" {
			return p["name"], nil
		}
		providers = append(providers, p["name"])
	}
	if len(providers) > 1 {
		return "", fmt.Errorf("several packages provide %s; name one of %s", name, strings.Join(providers, ", "))
	}
	return append(providers, name)[0], err
}

func (z zypper) Upgradable(ctx context.Context, _ bool, scope Scope) (map[string]string, error) {
	found, err := z.query(ctx, "update", scope, []string{"list-updates"}, nil)
	newer := map[string]string{}
	for _, p := range found {
		newer[z.Canonical(p["name"]+"."+p["arch"])] = p["edition"]
	}
	return newer, err
}

func (z zypper) Install(ctx context.Context, versions map[string]string, o Options) error {
	listing, err := z.list(ctx, nil)
	var operands []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if !o.OnlyUpgrade || listing.Has(name) {
			operands = append(operands, strings.TrimSuffix(name+"="+versions[name], "="))
		}
	}
	if err != nil || len(operands) == 0 {
		return err
	}
	return z.InstallFiles(ctx, operands, o)
}

func (z zypper) InstallFiles(ctx context.Context, paths []string, o Options) error {
	return z.change(ctx, o, slices.Concat([]string{"install", "--auto-agree-with-licenses", "--oldpackage"},
		flagIf(o.Reinstall, "--force"), flagIf(o.FromRepo != "", "--from", o.FromRepo)), paths)
}

func (z zypper) Upgrade(ctx context.Context, full bool, o Options) error {
	verb := "update"
	if full {
		verb = "dist-upgrade"
	}
	return z.change(ctx, o, append([]string{verb, "--auto-agree-with-licenses"}, flagIf(o.FromRepo != "", "--repo", o.FromRepo)...), nil)
}

func (z zypper) Remove(ctx context.Context, names []string, _ bool) error {
	return z.change(ctx, Options{}, []string{"remove"}, names)
}

func (z zypper) Hold(ctx context.Context, names []string, held bool) error {
	if held {
		return z.change(ctx, Options{}, []string{"addlock"}, names)
	}
	return z.change(ctx, Options{}, []string{"removelock"}, names)
}

func (zypper) NeedsReboot(ctx context.Context) (bool, error) {
	err := proc.Tool("zypper", "needs-rebooting").Do(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == zypperWantsReboot {
		return true, nil
	}
	return false, err
}
