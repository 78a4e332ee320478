package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
)

// pkgng is the Backend of FreeBSD. A package may also be named by its port's origin, such as www/nginx.
type pkgng struct{}

// FreeBSD returns the Backend that runs pkg(8).
func FreeBSD() Backend { return pkgng{} }

func (pkgng) Kind() Kind                   { return Pkgng }
func (pkgng) Canonical(name string) string { return name }
func (pkgng) Compare(a, b string) int      { return ComparePorts(a, b) }

// change runs a verb that would ask questions. The variable also lets the base system's pkg fetch the real one.
func (pkgng) change(ctx context.Context, o Options, verb, operands []string) error {
	if o.SkipVerify {
		return errors.New("pkg takes no skip_verify; set signature_type in the repository's configuration")
	}
	if err := checkOperands(operands); err != nil {
		return err
	}
	tool := proc.Tool(slices.Concat([]string{"pkg"}, verb, repositoryFlag(o.Scope), flagIf(o.DownloadOnly, "-F"), operands)...)
	tool.Env = append(tool.Env, "ASSUME_ALWAYS_YES=yes")
	return tool.Do(ctx)
}

func repositoryFlag(s Scope) []string { return flagIf(s.FromRepo != "", "-r", s.FromRepo) }

func (pkgng) List(ctx context.Context) (Listing, error) {
	listing := Listing{}
	if dir, _ := scope.Of(ctx).Env.Lookup("PKG_DBDIR"); !filled(cmp.Or(dir, "/var/db/pkg") + "/local.sqlite") {
		return listing, nil // a new host has not even pkg
	}
	out, err := run(ctx, []string{"pkg", "query", "-a", "%n %v %k %o"}, nil)
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) == 4 {
			listing.add(Package{Version: words[1], Single: true, Held: words[2] == "1"}, words[0], words[3])
		}
	}
	return listing, err
}

// Refresh leaves it to pkg to tell which catalogues are fresh.
func (p pkgng) Refresh(ctx context.Context, _ time.Duration) ([]Index, error) {
	return []Index{{Outcome: Updated}}, p.change(ctx, Options{}, []string{"update"}, nil)
}

// catalogue returns the name, version and origin of each package that some names match.
func (pkgng) catalogue(ctx context.Context, names []string, s Scope) (rows [][]string, _ error) {
	out, err := run(ctx, slices.Concat([]string{"pkg", "rquery", "-U"}, repositoryFlag(s), []string{"%n %v %o"}), names)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Stderr == "" {
		return nil, nil // nothing matches
	}
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) == 3 {
			rows = append(rows, words)
		}
	}
	return rows, err
}

func (p pkgng) Offers(ctx context.Context, names []string, s Scope) (map[string]Offer, error) {
	rows, err := p.catalogue(ctx, names, s)
	offers := map[string]Offer{}
	for _, row := range rows {
		for _, name := range []string{row[0], row[2]} {
			if slices.Contains(names, name) {
				addOffer(offers, name, row[1], ComparePorts)
			}
		}
	}
	return offers, err
}

func (pkgng) Upgradable(ctx context.Context, _ bool, s Scope) (map[string]string, error) {
	out, err := run(ctx, append([]string{"pkg", "upgrade", "-n", "-U"}, repositoryFlag(s)...), nil)
	newer := map[string]string{}
	for line := range strings.Lines(out) { // such as "	nginx: 1.24.0,3 -> 1.26.1,3 [FreeBSD]"
		if words := strings.Fields(line); len(words) >= 4 && words[2] == "->" {
			newer[strings.TrimSuffix(words[0], ":")] = words[3]
		}
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && out == "" && exit.Stderr == "" {
		return nil, fmt.Errorf("%w; if it has no catalogue yet, refresh the package lists", err)
	} else if ok && exit.Code == 1 && strings.Contains(out, "will be affected") { // as pkg 1 does when it has something to do
		err = nil
	}
	return newer, err
}

func (pkgng) FileVersion(ctx context.Context, path string) (string, error) {
	out, err := proc.Tool("pkg", "query", "-F", path, "%v").Output(ctx)
	return strings.TrimSpace(out), err
}

// Install forces only the packages that need it, as pkg otherwise neither downgrades nor reinstalls.
func (p pkgng) Install(ctx context.Context, versions map[string]string, o Options) error {
	listing, err := p.List(ctx)
	if err != nil {
		return err
	}
	var plain, forced []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		operand, err := p.operand(ctx, name, versions[name], o.Scope)
		switch {
		case err != nil:
			return err
		case !listing.Has(name) && o.OnlyUpgrade:
		case listing.Has(name) && (o.Reinstall || versions[name] != "" && ComparePorts(versions[name], listing.Version(name)) < 0):
			forced = append(forced, operand)
		default:
			plain = append(plain, operand)
		}
	}
	if plain != nil {
		err = p.change(ctx, o, []string{"install"}, plain)
	}
	if forced != nil && err == nil {
		err = p.change(ctx, o, []string{"install", "-f"}, forced)
	}
	return err
}

// operand names a package at a version, which an origin cannot be followed by.
func (p pkgng) operand(ctx context.Context, name, version string, s Scope) (string, error) {
	if version == "" {
		return name, nil
	}
	if strings.Contains(name, "/") {
		rows, err := p.catalogue(ctx, []string{name}, s)
		i := slices.IndexFunc(rows, func(row []string) bool { return row[1] == version })
		if i < 0 {
			return "", cmp.Or(err, fmt.Errorf("no repository has %s at %s", name, version))
		}
		name = rows[i][0]
	}
	return name + "-" + version, nil
}

func (p pkgng) InstallFiles(ctx context.Context, paths []string, o Options) error {
	if o.DownloadOnly {
		return nil // they have been fetched
	}
	return p.change(ctx, Options{}, []string{"add", "-f"}, paths)
}

func (p pkgng) Upgrade(ctx context.Context, _ bool, o Options) error {
	return p.change(ctx, o, []string{"upgrade"}, nil)
}

func (p pkgng) Remove(ctx context.Context, names []string, _ bool) error {
	return p.change(ctx, Options{}, []string{"delete"}, names)
}

func (p pkgng) Hold(ctx context.Context, names []string, held bool) error {
	verb := "unlock"
	if held {
		verb = "lock"
	}
	for _, name := range names { // older versions take one at a time
		if err := p.change(ctx, Options{}, []string{verb}, []string{name}); err != nil {
			return err
		}
	}
	return nil
}

// NeedsReboot compares the installed kernel with the running one.
func (pkgng) NeedsReboot(ctx context.Context) (bool, error) {
	out, err := proc.Tool("freebsd-version", "-k", "-r").Output(ctx)
	return len(slices.Compact(strings.Fields(out))) > 1, err
}
