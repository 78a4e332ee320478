package packages

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
)

// yumHasUpdates is check-update's exit status when there are any.
const yumHasUpdates = 100

// yum is the Backend of Red Hat's family, through dnf or yum.
type yum struct {
	rpm
	program string
}

func (yum) Kind() Kind { return Yum }

func (y yum) command(o Options, verb ...string) []string {
	return slices.Concat([]string{y.program, "--quiet", "--assumeyes"},
		flagIf(o.FromRepo != "", "--disablerepo=*", "--enablerepo="+o.FromRepo),
		flagIf(o.FromRepo == "" && o.Disable != "", "--disablerepo="+o.Disable),
		flagIf(o.FromRepo == "" && o.Enable != "", "--enablerepo="+o.Enable),
		flagIf(o.DisableExcludes != "", "--disableexcludes="+o.DisableExcludes),
		flagIf(o.SkipVerify, "--nogpgcheck"),
		flagIf(o.NoRecommends && y.program == "dnf", "--setopt=install_weak_deps=False"),
		verb, flagIf(o.DownloadOnly, "--downloadonly"))
}

func (y yum) List(ctx context.Context) (Listing, error) {
	var held []string
	for _, path := range []string{"/etc/dnf/plugins/versionlock.list", "/etc/yum/pluginconf.d/versionlock.list", "/etc/dnf/versionlock.toml"} {
		locks, _ := os.ReadFile(path) // each version of the plugin has one of them, and it may not be installed
		held = append(held, parseVersionLocks(string(locks))...)
	}
	return y.list(ctx, held)
}

// parseVersionLocks reads dnf 4's "name-0:1-1.*", yum's "0:name-1-1.*" and dnf 5's `name = "name"`.
func parseVersionLocks(text string) (names []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if quoted, ok := strings.CutPrefix(line, "name = "); ok {
			names = append(names, strings.Trim(quoted, `"`))
		} else if parts := strings.Split(line, "-"); len(parts) > 2 && line[0] != '#' && line[0] != '!' && !strings.Contains(line, " ") {
			names = append(names, WithoutEpoch(strings.Join(parts[:len(parts)-2], "-")))
		}
	}
	return names
}

// Refresh reports on one nameless index, which is Updated if there are upgrades.
// The repositories' own metadata_expire stands in for freshFor.
func (y yum) Refresh(ctx context.Context, freshFor time.Duration) ([]Index, error) {
	if freshFor == 0 {
		if _, err := run(ctx, y.command(Options{}, "clean", "expire-cache"), nil); err != nil {
			return nil, err
		}
	}
	newer, err := y.Upgradable(ctx, false, Scope{})
	if len(newer) > 0 {
		return []Index{{Outcome: Updated}}, err
	}
	return []Index{{Outcome: Unchanged}}, err
}

func (y yum) Offers(ctx context.Context, names []string, scope Scope) (map[string]Offer, error) {
	out, err := run(ctx, y.command(Options{Scope: scope}, "list", "--showduplicates"), names)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && strings.Contains(strings.ToLower(exit.Stderr), "no matching packages") {
		err = nil
	}
	return y.parseTable(out), err
}

func (y yum) Upgradable(ctx context.Context, _ bool, scope Scope) (map[string]string, error) {
	out, err := run(ctx, y.command(Options{Scope: scope}, "check-update"), nil, yumHasUpdates)
	out, _, _ = strings.Cut(out, "Obsoleting ")
	newer := map[string]string{}
	for name, offer := range y.parseTable(out) {
		newer[name] = offer.Candidate
	}
	return newer, err
}

// parseTable reads rows of name.architecture, version and repository, which may wrap, from among headings and notices.
func (y yum) parseTable(text string) map[string]Offer {
	offers := map[string]Offer{}
	words := strings.Fields(text)
	for i := 0; i+2 < len(words); i++ {
		if _, architecture := cutArchitecture(words[i]); architecture != "" && strings.Contains(words[i+1], "-") {
			addOffer(offers, y.Canonical(words[i]), words[i+1], CompareRPM)
			i += 2
		}
	}
	return offers
}

// Install sorts the packages by the verb that each needs, as "install" neither reinstalls nor, in yum, downgrades.
func (y yum) Install(ctx context.Context, versions map[string]string, o Options) error {
	listing, err := y.list(ctx, nil)
	if err != nil {
		return err
	}
	byVerb := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		verb, operand, order := "install", name, 0
		if version := versions[name]; version != "" {
			bare, architecture := cutArchitecture(name)
			operand, order = strings.TrimSuffix(bare+"-"+version+"."+architecture, "."), CompareRPM(version, listing.Newest(name))
		}
		switch {
		case !listing.Has(name) && o.OnlyUpgrade:
			continue
		case !listing.Has(name):
		case order == 0 && o.Reinstall:
			verb = "reinstall"
		case order < 0 && y.program == "yum":
			verb = "downgrade"
		case versions[name] == "":
			verb = "upgrade"
		}
		byVerb[verb] = append(byVerb[verb], operand)
	}
	for _, verb := range slices.Sorted(maps.Keys(byVerb)) {
		if _, err := run(ctx, y.command(o, verb), byVerb[verb]); err != nil {
			return err
		}
	}
	return nil
}

func (y yum) InstallFiles(ctx context.Context, paths []string, o Options) error {
	_, err := run(ctx, y.command(o, "install"), paths)
	if err == nil && o.Reinstall {
		_, err = run(ctx, y.command(o, "reinstall"), paths)
	}
	return err
}

func (y yum) Upgrade(ctx context.Context, _ bool, o Options) error {
	_, err := run(ctx, y.command(o, "upgrade"), nil)
	return err
}

func (y yum) Remove(ctx context.Context, names []string, _ bool) error {
	_, err := run(ctx, y.command(Options{}, "remove"), names)
	return err
}

func (y yum) Hold(ctx context.Context, names []string, held bool) error {
	verb := "delete"
	if held {
		verb = "add"
	} else if y.program == "yum" { // it matches whole entries
		names = slices.Clone(names)
		for i, name := range names {
			names[i] = "*:" + name + "-[0-9]*"
		}
	}
	if _, err := run(ctx, y.command(Options{}, "versionlock", verb), names); err != nil {
		return fmt.Errorf("holds need the versionlock plugin of %s: %w", y.program, err)
	}
	return nil
}

func (y yum) NeedsReboot(ctx context.Context) (bool, error) {
	args := []string{"needs-restarting", "--reboothint"}
	if y.program == "dnf" {
		args = []string{"dnf", "needs-restarting", "--reboothint"}
	}
	err := proc.Tool(args...).Do(ctx)
	// It exits with 1 for a failure too.
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && strings.Contains(exit.Stdout, "Reboot is required") {
		return true, nil
	}
	return false, err
}
