package packages

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
)

const dpkgDir = "/var/lib/dpkg"

// apt is the Backend of Debian and its descendants.
type apt struct {
	architecture atomic.Pointer[string] // the host's own, known after List
}

// List reads dpkg's status file, which is quicker than starting dpkg-query.
// Only dpkg can read the journal of a run that is under way or was cut short.
func (a *apt) List(ctx context.Context) (Listing, error) {
	var status string
	var err error
	if journal, _ := os.ReadDir(dpkgDir + "/updates"); len(journal) > 0 { // there may be no such folder
		status, err = proc.Tool("dpkg-query", "--status").Output(ctx)
	} else {
		var data []byte
		data, err = os.ReadFile(dpkgDir + "/status")
		status = string(data)
	}
	listing, architecture := parseStatus(status)
	a.architecture.Store(&architecture)
	return listing, err
}

// parseStatus reads dpkg's status, and takes the host's architecture from dpkg's own entry.
func parseStatus(status string) (listing Listing, native string) {
	field := func(stanza, name string) string {
		rest, found := strings.CutPrefix(stanza, name[1:])
		if !found {
			_, rest, _ = strings.Cut(stanza, name)
		}
		text, _, _ := strings.Cut(rest, "\n")
		return text
	}
	stanzas := strings.Split(status, "\n\n")
	if i := slices.IndexFunc(stanzas, func(s string) bool { return strings.HasPrefix(s, "Package: dpkg\n") }); i >= 0 {
		native = field(stanzas[i], "\nArchitecture: ")
	}
	listing = make(Listing, len(stanzas))
	for _, stanza := range stanzas {
		words := strings.Fields(field(stanza, "\nStatus: ")) // wish, error flag, state
		if len(words) != 3 {
			continue
		}
		name := field(stanza, "\nPackage: ")
		if architecture := field(stanza, "\nArchitecture: "); architecture != native && architecture != "all" {
			name += ":" + architecture
		}
		p := Package{Version: field(stanza, "\nVersion: "), Held: words[0] == "hold"}
		switch words[2] {
		case "installed", "triggers-awaited", "triggers-pending":
			listing[name] = p
		case "not-installed":
		default: // its configuration remains, or it is half there; installing mends either
			p.Leftover = true
			listing[name] = p
		}
	}
	return listing, native
}

func (a *apt) Canonical(name string) string {
	bare, architecture, _ := strings.Cut(name, ":")
	if native := a.architecture.Load(); architecture == "all" || architecture == "any" || native != nil && architecture == *native {
		return bare
	}
	return name
}

func (*apt) Kind() Kind { return Apt }

func (*apt) Compare(a, b string) int { return CompareDebian(a, b) }

// unattended describes a run of a tool that must not stop to ask questions.
func unattended(args ...string) proc.Command {
	tool := proc.Tool(args...)
	tool.Env = append(tool.Env, "DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1")
	return tool
}

func aptGet(ctx context.Context, flags []string, verb string, operands ...string) error {
	always := []string{
		"apt-get", "-q", "-y",
		"-o", "DPkg::Lock::Timeout=300", // unattended-upgrades holds the lock just after boot
		"-o", "APT::Cmd::Pattern-Only=true", // or an unknown name with a dot in it is a regular expression
	}
	return unattended(slices.Concat(always, flags, []string{verb, "--"}, operands)...).Do(ctx)
}

func (*apt) Refresh(ctx context.Context, freshFor time.Duration) ([]Index, error) {
	if lists, err := os.Stat("/var/lib/apt/lists"); err == nil && freshFor > 0 && time.Since(lists.ModTime()) < freshFor {
		return nil, nil
	}
	out, err := unattended("apt-get", "-q", "update").Output(ctx)
	outcomes := map[string]Outcome{"Get": Updated, "Hit": Unchanged, "Ign": Ignored, "Err": Failed}
	var indexes []Index
	for line := range strings.Lines(out) { // such as "Get:1 URL suite InRelease [151 kB]"
		label, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		label, _, _ = strings.Cut(label, ":")
		if outcome, ok := outcomes[label]; ok {
			name, _, _ = strings.Cut(name, " [")
			indexes = append(indexes, Index{Name: name, Outcome: outcome})
		}
	}
	return indexes, err
}

func (*apt) Offers(ctx context.Context, names []string, scope Scope) (map[string]Offer, error) {
	args := []string{"apt-cache", "-q", "-o", "APT::Cmd::Pattern-Only=true"}
	if scope.FromRepo != "" {
		args = append(args, "-o", "APT::Default-Release="+scope.FromRepo)
	}
	out, err := proc.Tool(slices.Concat(args, []string{"policy", "--"}, names)...).Output(ctx)
	return parsePolicy(out), err
}

// parsePolicy reads what apt-cache policy prints.
func parsePolicy(text string) map[string]Offer {
	const versionColumn = len(" *** ")
	offers := map[string]Offer{}
	var name string
	for line := range strings.Lines(text) {
		offer, words := offers[name], strings.Fields(line)
		switch {
		case len(words) == 1 && line[0] != ' ':
			name = strings.TrimSuffix(words[0], ":")
			continue
		case len(words) == 2 && words[0] == "Candidate:" && words[1] != "(none)":
			offer.Candidate = words[1]
		case len(words) >= 2 && (strings.HasPrefix(line, "     ") || words[0] == "***") && line[versionColumn] != ' ':
			offer.Versions = append(offer.Versions, strings.Fields(line[versionColumn:])[0])
		default:
			continue
		}
		offers[name] = offer
	}
	return offers
}

func (*apt) FileVersion(ctx context.Context, path string) (string, error) {
	out, err := proc.Tool("dpkg-deb", "--field", path, "Version").Output(ctx)
	return strings.TrimSpace(out), err
}

// dpkgFlags settle what happens to edited configuration files.
func (o Options) dpkgFlags() []string {
	if o.NewConfigWins {
		return []string{"--force-confnew"}
	}
	return []string{"--force-confold", "--force-confdef"}
}

func (o Options) aptFlags() []string {
	var flags []string
	for _, flag := range o.dpkgFlags() {
		flags = append(flags, "-o", "DPkg::Options::="+flag)
	}
	for _, option := range []struct {
		flag string
		on   bool
	}{
		{"--target-release=" + o.FromRepo, o.FromRepo != ""}, {"--allow-unauthenticated", o.SkipVerify},
		{"--no-install-recommends", o.NoRecommends}, {"--only-upgrade", o.OnlyUpgrade},
		{"--reinstall", o.Reinstall}, {"--download-only", o.DownloadOnly},
	} {
		if option.on {
			flags = append(flags, option.flag)
		}
	}
	return flags
}

func (o Options) preseed(ctx context.Context) error {
	if o.Answers == "" {
		return nil
	}
	tool := unattended("debconf-set-selections")
	tool.Stdin = o.Answers
	return tool.Do(ctx)
}

func (*apt) Install(ctx context.Context, versions map[string]string, o Options) error {
	if err := o.preseed(ctx); err != nil {
		return err
	}
	var operands []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		operands = append(operands, strings.TrimSuffix(name+"="+versions[name], "="))
	}
	return aptGet(ctx, append(o.aptFlags(), "--allow-downgrades"), "install", operands...)
}

func (*apt) InstallFiles(ctx context.Context, paths []string, o Options) error {
	if err := o.preseed(ctx); err != nil {
		return err
	}
	args := append([]string{"dpkg", "--install"}, o.dpkgFlags()...)
	if o.SkipVerify {
		args = append(args, "--force-bad-verify")
	}
	return unattended(append(args, paths...)...).Do(ctx)
}

func (*apt) Upgrade(ctx context.Context, full bool, o Options) error {
	return aptGet(ctx, o.aptFlags(), aptUpgradeVerb(full))
}

func aptUpgradeVerb(full bool) string {
	if full {
		return "dist-upgrade"
	}
	return "upgrade"
}

func (*apt) Upgradable(ctx context.Context, full bool, scope Scope) (map[string]string, error) {
	args := slices.Concat([]string{"apt-get", "-q", "--simulate"}, Options{Scope: scope}.aptFlags(), []string{aptUpgradeVerb(full)})
	out, err := proc.Tool(args...).Output(ctx)
	newer := map[string]string{}
	for line := range strings.Lines(out) { // such as "Inst name [old] (new origin [architecture])"
		before, after, _ := strings.Cut(line, " (")
		if words := strings.Fields(before); len(words) >= 2 && words[0] == "Inst" {
			newer[words[1]], _, _ = strings.Cut(after, " ")
		}
	}
	return newer, err
}

func (*apt) NeedsReboot(context.Context) (bool, error) {
	_, err := os.Stat("/run/reboot-required")
	return err == nil, nil
}

func (*apt) Remove(ctx context.Context, names []string, purge bool) error {
	if purge {
		return aptGet(ctx, nil, "purge", names...)
	}
	return aptGet(ctx, nil, "remove", names...)
}

func (*apt) Hold(ctx context.Context, names []string, held bool) error {
	verb := "unhold"
	if held {
		verb = "hold"
	}
	return unattended(append([]string{"apt-mark", verb, "--"}, names...)...).Do(ctx)
}
