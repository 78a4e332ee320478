package packages

import (
	"archive/tar"
	"compress/gzip"
	"context"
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

const (
	apkDatabase = "/lib/apk/db/installed"
	apkWorld    = "/etc/apk/world"
)

// apk is the Backend of Alpine. A package is held by pinning its version in the world file.
type apk struct{}

func (apk) Kind() Kind                   { return Apk }
func (apk) Canonical(name string) string { return name }
func (apk) Compare(a, b string) int      { return CompareAPK(a, b) }

func (apk) run(ctx context.Context, o Options, verb []string, operands []string) (string, error) {
	if o.DownloadOnly || o.FromRepo != "" {
		return "", errors.New("apk takes neither downloadonly nor fromrepo")
	}
	return run(ctx, slices.Concat([]string{"apk"}, verb, []string{"--no-progress"}, flagIf(o.SkipVerify, "--allow-untrusted")), operands)
}

func (apk) List(context.Context) (Listing, error) {
	database, err := os.ReadFile(apkDatabase)
	world, _ := os.ReadFile(apkWorld) // without it nothing is pinned
	return parseAPKDatabase(string(database), string(world)), err
}

func parseAPKDatabase(database, world string) Listing {
	listing := Listing{}
	var name string
	for line := range strings.Lines(database) {
		switch field, text, _ := strings.Cut(strings.TrimSpace(line), ":"); field {
		case "P":
			name = text
		case "V":
			listing[name] = Package{Version: text}
		}
	}
	for wish := range strings.FieldsSeq(world) {
		if name, _, pinned := strings.Cut(wish, "="); pinned {
			listing.markHeld([]string{name})
		}
	}
	return listing
}

func (a apk) Refresh(ctx context.Context, _ time.Duration) ([]Index, error) {
	out, err := a.run(ctx, Options{}, []string{"update"}, nil)
	var indexes []Index
	for line := range strings.Lines(out) { // such as "v3.20.3-1-gabc [URL]"
		if _, url, ok := strings.Cut(strings.TrimSpace(line), " ["); ok {
			indexes = append(indexes, Index{Name: strings.TrimSuffix(url, "]"), Outcome: Updated})
		}
	}
	return indexes, err
}

func (a apk) Offers(ctx context.Context, names []string, scope Scope) (map[string]Offer, error) {
	out, err := a.run(ctx, Options{Scope: scope}, []string{"policy"}, names)
	offers := map[string]Offer{}
	var name, version string
	for line := range strings.Lines(out) { // "name policy:", then "  version:", then "    where it is"
		text := strings.TrimSpace(line)
		switch {
		case strings.HasSuffix(text, " policy:"):
			name = strings.TrimSuffix(text, " policy:")
		case !strings.HasPrefix(line, "    "):
			version = strings.TrimSuffix(text, ":")
		case !strings.HasPrefix(text, "@"): // a tagged repository is used only when a name asks for it
			addOffer(offers, name, version, CompareAPK)
		}
	}
	return offers, err
}

func (a apk) Upgradable(ctx context.Context, _ bool, scope Scope) (map[string]string, error) {
	out, err := a.run(ctx, Options{Scope: scope}, []string{"upgrade", "--simulate"}, nil)
	newer := map[string]string{}
	for line := range strings.Lines(out) { // such as "(1/2) Upgrading name (old -> new)"
		_, rest, _ := strings.Cut(line, ") Upgrading ")
		if words := strings.Fields(rest); len(words) == 4 {
			name, _, _ := strings.Cut(words[0], "@")
			newer[name] = strings.TrimSuffix(words[3], ")")
		}
	}
	return newer, err
}

// FileVersion reads .PKGINFO, which follows the signature in the file's run of gzipped archives.
func (apk) FileVersion(_ context.Context, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	for archive := tar.NewReader(unzipped); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil && header.Name == ".PKGINFO" {
			info, err := io.ReadAll(io.LimitReader(archive, 1<<20))
			_, rest, _ := strings.Cut(string(info), "\npkgver = ")
			version, _, _ := strings.Cut(rest, "\n")
			return version, err
		}
	}
	return "", fmt.Errorf("%s is not an apk package: %w", path, err)
}

func (a apk) Install(ctx context.Context, versions map[string]string, o Options) error {
	listing, _ := a.List(ctx) // the caller has met any error
	var names, operands []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if !o.OnlyUpgrade || listing.Has(name) {
			names, operands = append(names, name), append(operands, strings.TrimSuffix(name+"="+versions[name], "="))
		}
	}
	if len(names) == 0 {
		return nil
	}
	_, err := a.run(ctx, o, []string{"add", "--upgrade"}, operands)
	if err == nil && o.Reinstall {
		_, err = a.run(ctx, o, []string{"fix", "--reinstall"}, names)
	}
	if err == nil && !slices.Equal(names, operands) { // naming a version has pinned it
		err = a.Hold(ctx, names, false)
	}
	return err
}

func (a apk) InstallFiles(ctx context.Context, paths []string, o Options) error {
	_, err := a.run(ctx, o, []string{"add"}, paths)
	return err
}

func (a apk) Upgrade(ctx context.Context, _ bool, o Options) error {
	_, err := a.run(ctx, o, []string{"upgrade"}, nil)
	return err
}

func (a apk) Remove(ctx context.Context, names []string, purge bool) error {
	_, err := a.run(ctx, Options{}, append([]string{"del"}, flagIf(purge, "--purge")...), names)
	return err
}

func (a apk) Hold(ctx context.Context, names []string, held bool) error {
	if held {
		listing, err := a.List(ctx)
		if err != nil {
			return err
		}
		names = slices.Clone(names)
		for i, name := range names {
			names[i] += "=" + listing.Version(name)
		}
	}
	_, err := a.run(ctx, Options{}, []string{"add"}, names)
	return err
}

// NeedsReboot looks for the running kernel's modules, which an upgrade removes.
func (apk) NeedsReboot(ctx context.Context) (bool, error) {
	release, err := proc.Tool("uname", "-r").Output(ctx)
	kernels, _ := os.ReadDir("/lib/modules") // a container has none
	running := func(entry os.DirEntry) bool { return entry.Name() == strings.TrimSpace(release) }
	return len(kernels) > 0 && !slices.ContainsFunc(kernels, running), err
}
