package packages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
)

// brew is the Backend of macOS: Homebrew's formulae and casks. It offers one version of each.
type brew struct{ host *machine.View }

// Homebrew returns the Backend that runs brew, as the user who owns it.
func Homebrew(host *machine.View) Backend { return brew{host} }

func (brew) Kind() Kind                   { return Brew }
func (brew) Canonical(name string) string { return strings.ToLower(name) }
func (brew) Compare(a, b string) int      { return CompareBrew(a, b) }

// NeedsReboot is false, as Homebrew installs no part of the system.
func (brew) NeedsReboot(context.Context) (bool, error) { return false, nil }

// command describes a run of brew. Its owner can change it, so it never runs as root, and sees little of root's environment.
func (b brew) command(ctx context.Context) (proc.Command, error) {
	paths := []string{b.host.Path("/opt/homebrew/bin/brew"), b.host.Path("/usr/local/bin/brew"), "brew"}
	i := slices.IndexFunc(paths, func(path string) bool { return proc.Which(ctx, path) != "" })
	if i < 0 {
		return proc.Command{}, machine.NotReady(errors.New("pkg needs Homebrew, which is not in /opt/homebrew, in /usr/local or on the PATH"))
	}
	program := proc.Which(ctx, paths[i])
	info, err := b.host.FS.Stat(program)
	if err != nil || info.UID == 0 {
		return proc.Command{}, cmp.Or(err, fmt.Errorf("%s belongs to root, and Homebrew must not run as root; give its folder to an ordinary user", program))
	}
	tool := proc.Command{Args: []string{program}, Dir: "/", Daemonizes: true, CleanEnv: os.Geteuid() != info.UID}
	tool.Env = slices.DeleteFunc(scope.Of(ctx).Env.Pairs(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !strings.HasPrefix(name, "HOMEBREW_") && !strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
	tool.Env = append(tool.Env, "PATH=/usr/bin:/bin:/usr/sbin:/sbin", "HOMEBREW_NO_AUTO_UPDATE=1", "HOMEBREW_NO_ASK=1", "HOMEBREW_NO_ENV_HINTS=1")
	return b.host.As(ctx, strconv.Itoa(info.UID), tool)
}

func (b brew) run(ctx context.Context, verb, operands []string) (string, error) {
	tool, err := b.command(ctx)
	if err := cmp.Or(err, checkOperands(operands)); err != nil {
		return "", err
	}
	tool.Args = slices.Concat(tool.Args, verb, operands)
	return tool.Output(ctx)
}

func (b brew) do(ctx context.Context, verb, operands []string) error {
	_, err := b.run(ctx, verb, operands)
	return err
}

// ask reads the second version of brew's JSON.
func (b brew) ask(ctx context.Context, verb, operands []string, answer any) error {
	out, err := b.run(ctx, append(verb, "--json=v2"), operands)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(out), answer); err != nil {
		return fmt.Errorf("reading the answer of brew %s: %w", verb[0], err)
	}
	return nil
}

// brewed is a formula or a cask.
type brewed struct {
	names     []string // the usual one first
	installed Package
	newest    string
}

// info describes formulae, and then casks.
func (b brew) info(ctx context.Context, verb, names []string) (all []brewed, _ error) {
	var answer struct {
		Formulae []struct {
			Name, Tap         string
			Aliases, Oldnames []string
			Versions          struct{ Stable string }
			Revision          int
			Installed         []struct{ Version string }
			Pinned            bool
		}
		Casks []struct {
			Token, Tap, Version, Installed string
			OldTokens                      []string `json:"old_tokens"`
			Pinned                         bool
		}
	}
	err := b.ask(ctx, verb, names, &answer)
	for _, f := range answer.Formulae {
		var versions []string
		for _, keg := range f.Installed {
			versions = append(versions, keg.Version)
		}
		all = append(all, brewed{
			names:     slices.Concat([]string{f.Name, cmp.Or(f.Tap, "homebrew/core") + "/" + f.Name}, f.Aliases, f.Oldnames),
			installed: Package{Version: strings.Join(versions, ","), Held: f.Pinned},
			newest:    strings.TrimSuffix(fmt.Sprintf("%s_%d", f.Versions.Stable, f.Revision), "_0"),
		})
	}
	for _, c := range answer.Casks {
		all = append(all, brewed{
			names:     append([]string{c.Token, cmp.Or(c.Tap, "homebrew/cask") + "/" + c.Token}, c.OldTokens...),
			installed: Package{Version: c.Installed, Single: true, Held: c.Pinned},
			newest:    c.Version,
		})
	}
	return all, err
}

func (b brew) List(ctx context.Context) (Listing, error) {
	all, err := b.info(ctx, []string{"info", "--installed"}, nil)
	listing := Listing{}
	for _, p := range all {
		if taken, ok := listing[p.names[0]]; ok && !taken.Alias { // a formula has the cask's name, as it does for brew
			p.names = p.names[1:]
		}
		listing.add(p.installed, p.names[0], p.names[1:]...)
	}
	return listing, err
}

// Refresh leaves it to brew to tell what is fresh.
func (b brew) Refresh(ctx context.Context, _ time.Duration) ([]Index, error) {
	return []Index{{Outcome: Updated}}, b.do(ctx, []string{"update"}, nil)
}

func (b brew) Offers(ctx context.Context, names []string, s Scope) (map[string]Offer, error) {
	if err := refuseForBrew(Options{Scope: s}); err != nil {
		return nil, err
	}
	all, err := b.info(ctx, []string{"info"}, names)
	offers := map[string]Offer{}
	for _, name := range names {
		if i := slices.IndexFunc(all, func(p brewed) bool { return slices.Contains(p.names, name) }); i >= 0 && all[i].newest != "" {
			addOffer(offers, name, all[i].newest, CompareBrew)
		}
	}
	return offers, err
}

func (b brew) Upgradable(ctx context.Context, _ bool, s Scope) (map[string]string, error) {
	var answer struct {
		Formulae, Casks []struct {
			Name    string
			Current string `json:"current_version"`
		}
	}
	if err := refuseForBrew(Options{Scope: s}); err != nil {
		return nil, err
	}
	err := b.ask(ctx, []string{"outdated"}, nil, &answer)
	newer := map[string]string{}
	for _, p := range slices.Concat(answer.Casks, answer.Formulae) {
		newer[p.Name] = p.Current
	}
	return newer, err
}

func refuseForBrew(o Options) error {
	if o.FromRepo != "" || o.SkipVerify {
		return errors.New("brew takes neither fromrepo nor skip_verify; name a tap's package as user/tap/name")
	}
	return nil
}

var errNoBrewFiles = errors.New("brew installs no package files; use macpackage.installed")

func (brew) FileVersion(context.Context, string) (string, error)   { return "", errNoBrewFiles }
func (brew) InstallFiles(context.Context, []string, Options) error { return errNoBrewFiles }

// Tap implements Tapper.
func (b brew) Tap(ctx context.Context, taps []string) error {
	for _, tap := range taps { // a second operand would be its URL
		if err := b.do(ctx, []string{"tap"}, []string{tap}); err != nil {
			return err
		}
	}
	return nil
}

// Install passes over the versions, which can only be those that are on offer.
func (b brew) Install(ctx context.Context, versions map[string]string, o Options) error {
	listing, err := b.List(ctx)
	if err := cmp.Or(err, refuseForBrew(o)); err != nil {
		return err
	}
	byVerb := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		verb := "upgrade"
		switch {
		case !listing.Has(name) && o.OnlyUpgrade:
			continue
		case o.DownloadOnly:
			verb = "fetch"
		case !listing.Has(name):
			verb = "install"
		case o.Reinstall:
			verb = "reinstall"
		}
		byVerb[verb] = append(byVerb[verb], name)
	}
	for _, verb := range slices.Sorted(maps.Keys(byVerb)) {
		if err := b.do(ctx, append([]string{verb}, o.Flags...), byVerb[verb]); err != nil {
			return err
		}
	}
	return nil
}

func (b brew) Upgrade(ctx context.Context, _ bool, o Options) error {
	if o.DownloadOnly {
		return errors.New("brew cannot upgrade with downloadonly")
	}
	if err := refuseForBrew(o); err != nil {
		return err
	}
	return b.do(ctx, append([]string{"upgrade"}, o.Flags...), nil)
}

// Remove has --force take every version of a formula, and not only the newest.
func (b brew) Remove(ctx context.Context, names []string, _ bool) error {
	return b.do(ctx, []string{"uninstall", "--force"}, names)
}

func (b brew) Hold(ctx context.Context, names []string, held bool) error {
	if held {
		return b.do(ctx, []string{"pin"}, names)
	}
	return b.do(ctx, []string{"unpin"}, names)
}
