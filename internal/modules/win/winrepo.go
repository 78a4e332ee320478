package win

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/modules/file/source"
)

// Repo is the packages.Backend of Windows: the programs in the registry, and the definitions on the file server.
type Repo struct {
	Host Host
	Job  func() *fn.Job

	mu    sync.Mutex
	known *catalogue
}

var errNoFiles = errors.New("on Windows a package is installed by its definition in winrepo_source_dir, and not from sources")

// Kind implements packages.Backend.
func (*Repo) Kind() packages.Kind { return packages.WinRepo }

// Canonical implements packages.Backend.
func (*Repo) Canonical(name string) string { return name }

// Compare implements packages.Backend.
func (*Repo) Compare(a, b string) int { return CompareVersions(a, b) }

// FileVersion refuses.
func (*Repo) FileVersion(context.Context, string) (string, error) { return "", errNoFiles }

// InstallFiles refuses.
func (*Repo) InstallFiles(context.Context, []string, packages.Options) error { return errNoFiles }

// Hold refuses.
func (*Repo) Hold(context.Context, []string, bool) error {
	return errors.New("packages cannot be held on Windows; give a version instead")
}

// NeedsReboot implements packages.Backend.
func (r *Repo) NeedsReboot(ctx context.Context) (bool, error) {
	return r.Host.PendingReboot(ctx, fn.NoArgs{})
}

// catalogue reads the definitions once in a job.
func (r *Repo) catalogue(ctx context.Context) (*catalogue, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil {
		c, err := readCatalogue(ctx, r.Job(), r.Host.Sources)
		if err != nil {
			return nil, err
		}
		r.known = c
	}
	return r.known, nil
}

// Refresh implements packages.Backend. No copy is kept between jobs, so none is ever stale.
func (r *Repo) Refresh(ctx context.Context, _ time.Duration) ([]packages.Index, error) {
	c, err := r.catalogue(ctx)
	if err != nil {
		return nil, err
	}
	return c.files, nil
}

// programs maps the titles in "Programs and Features" to their versions.
func (r *Repo) programs() (map[string][]string, error) {
	found := map[string][]string{}
	for _, view32 := range []bool{false, true} {
		all := registry.Key{Hive: "HKEY_LOCAL_MACHINE", Path: `SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall`, View32: view32}
		contents, err := r.Host.Registry.Read(all)
		if err != nil {
			return nil, err
		}
		for _, name := range cmp.Or(contents, &registry.Contents{}).Keys {
			program, err := r.Host.Registry.Read(all.Child(name))
			if err != nil {
				return nil, err
			}
			if title := program.Text("DisplayName"); title != "" {
				found[title] = append(found[title], cmp.Or(program.Text("DisplayVersion"), "Not Found"))
			}
		}
	}
	return found, nil
}

// List implements packages.Backend. A program that no definition has as its full_name is listed by its title.
func (r *Repo) List(ctx context.Context) (packages.Listing, error) {
	c, catalogueErr := r.catalogue(ctx)
	programs, err := r.programs()
	if err := cmp.Or(catalogueErr, err); err != nil {
		return nil, err
	}
	byName := maps.Clone(programs)
	defined := map[string][]string{}
	for name, versions := range c.packages {
		for version, d := range versions {
			installed := programs[d.FullName]
			if delete(byName, d.FullName); installed != nil && len(versions) == 1 && version == latest {
				installed = []string{latest}
			}
			defined[name] = append(defined[name], installed...)
		}
	}
	maps.Copy(byName, defined)
	listing := packages.Listing{}
	for name, versions := range byName {
		if len(versions) > 0 {
			listing[name] = packages.Package{Version: strings.Join(slices.Compact(slices.SortedFunc(slices.Values(versions), CompareVersions)), ",")}
		}
	}
	return listing, nil
}

// Offers implements packages.Backend.
func (r *Repo) Offers(ctx context.Context, names []string, _ packages.Scope) (map[string]packages.Offer, error) {
	c, err := r.catalogue(ctx)
	if err != nil {
		return nil, err
	}
	offers := map[string]packages.Offer{}
	for _, name := range names {
		if versions := c.versions(name); len(versions) > 0 {
			offers[name] = packages.Offer{Candidate: versions[len(versions)-1], Versions: versions}
		}
	}
	return offers, nil
}

// Upgradable implements packages.Backend.
func (r *Repo) Upgradable(ctx context.Context, _ bool, scope packages.Scope) (map[string]string, error) {
	listing, err := r.List(ctx)
	if err != nil {
		return nil, err
	}
	offers, err := r.Offers(ctx, slices.Collect(maps.Keys(listing)), scope)
	newer := map[string]string{}
	for name, offer := range offers {
		if CompareVersions(offer.Candidate, listing.Newest(name)) > 0 {
			newer[name] = offer.Candidate
		}
	}
	return newer, err
}

// Upgrade implements packages.Backend.
func (r *Repo) Upgrade(ctx context.Context, full bool, o packages.Options) error {
	newer, err := r.Upgradable(ctx, full, o.Scope)
	if err != nil {
		return err
	}
	return r.Install(ctx, newer, o)
}

// Install implements packages.Backend.
func (r *Repo) Install(ctx context.Context, versions map[string]string, o packages.Options) error {
	if o.DownloadOnly || o.FromRepo != "" {
		return errors.New("neither downloadonly nor fromrepo is supported on Windows")
	}
	c, err := r.catalogue(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		offered := c.versions(name)
		if len(offered) == 0 {
			return fmt.Errorf("no file in winrepo_source_dir defines the package %s; pkg.refresh_db shows any that are faulty", name)
		}
		d := c.packages[name][cmp.Or(versions[name], offered[len(offered)-1])]
		if d.MSIExec && d.AllUsers {
			d.InstallFlags += " ALLUSERS=1"
		}
		if err := r.run(ctx, c, d, d.Installer, "/I", d.InstallFlags); err != nil {
			return fmt.Errorf("installing %s: %w", name, err)
		}
	}
	return nil
}

// Remove implements packages.Backend.
func (r *Repo) Remove(ctx context.Context, names []string, _ bool) error {
	listing, err := r.List(ctx)
	if err != nil {
		return err
	}
	c, _ := r.catalogue(ctx) // List has read it
	for _, name := range names {
		for version := range strings.SplitSeq(listing.Version(name), ",") {
			d := cmp.Or(c.packages[name][version], c.packages[name][latest])
			if d.Uninstaller != "" && d.Uninstaller != d.Installer {
				d.SourceHash = ""
			}
			if err := r.run(ctx, c, d, cmp.Or(d.Uninstaller, d.Installer), "/X", d.UninstallFlags); err != nil {
				return fmt.Errorf("removing %s %s: %w", name, version, err)
			}
		}
	}
	return nil
}

// run has the shell run an installer or an uninstaller, as their flags and paths may hold variables.
func (r *Repo) run(ctx context.Context, c *catalogue, d definition, program, msiVerb, flags string) error {
	switch {
	case program == "":
		return errors.New("no definition names a program for this version")
	case d.UseScheduler:
		return errors.New("use_scheduler is not supported; a job goes on even if the minion stops")
	}
	dir, err := os.MkdirTemp(r.Job().Opts().Text("cachedir"), "installer-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if strings.Contains(program, "://") {
		if program, err = r.fetch(ctx, c, d, program, dir); err != nil {
			return err
		}
	}
	line := proc.Word(program)
	if strings.Contains(program, "%") {
		line = `"` + program + `"` // what a variable holds may have spaces
	}
	if d.MSIExec {
		line = "msiexec " + msiVerb + " " + line
	}
	command := proc.Tool(proc.ShellWords(proc.UsualShell(ctx), line+" "+flags)...)
	command.Dir = dir
	_, err = r.Host.output(ctx, command, restartBegun, restartNeeded)
	return err
}

// fetch puts a program in dir under its own name, with the files that its definition asks for.
func (r *Repo) fetch(ctx context.Context, c *catalogue, d definition, url, dir string) (string, error) {
	place := func(url, hash, name string) error {
		content, _, err := r.Host.Sources.Verified(ctx, r.Job(), source.Ref{URL: url, Saltenv: c.saltenv, Hash: hash, SkipVerify: hash == ""})
		if err != nil {
			return err
		}
		if !filepath.IsLocal(name) {
			return fmt.Errorf("'%s' cannot be the name of an installer's file", name)
		}
		to := filepath.Join(dir, name)
		return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), files.Write{FS: r.Host.Sources.FS, Path: to, Content: content}.Apply(ctx))
	}
	if saltenv, onServer, ok := fileserver.ParseURL(url, c.saltenv); ok && d.CacheDir {
		folder, _ := path.Split(onServer)
		neighbours, err := r.Host.Sources.Server.Files(ctx, saltenv, folder)
		for i := 0; i < len(neighbours) && err == nil; i++ {
			err = place(fileserver.Scheme+neighbours[i]+"?saltenv="+saltenv, "", strings.TrimPrefix(neighbours[i], folder))
		}
		if err != nil {
			return "", err
		}
	}
	if d.CacheFile != "" {
		if err := place(d.CacheFile, "", lastPart(d.CacheFile)); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, lastPart(url)), place(url, d.SourceHash, lastPart(url))
}

func lastPart(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return strings.ReplaceAll(path.Base(url), "%", "_") // which the shell would expand
}
