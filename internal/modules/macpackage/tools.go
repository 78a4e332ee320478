package macpackage

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/plist"
	"github.com/brine-project/brine/internal/host/proc"
)

// Sole returns the one path that a pattern such as /Volumes/X/*.pkg matches, or else path itself. It is absolute, and so no option.
func Sole(path string) (string, error) {
	if dir, pattern := filepath.Split(path); strings.HasPrefix(pattern, "*.") {
		matches, err := Inside(dir, pattern[1:])
		if err != nil || len(matches) > 1 {
			return "", cmp.Or(err, fmt.Errorf("there are several packages, and installer takes one: %s", strings.Join(matches, ", ")))
		}
		path = matches[0]
	}
	return filepath.Abs(path)
}

// Inside returns the paths in a folder that have an extension and are not hidden, of which there must be some.
func Inside(dir, extension string) (paths []string, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, extension) && name[0] != '.' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if len(paths) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("there is no %s in %s", extension, dir))
	}
	return paths, nil
}

// Mount attaches a disk image, read-only and unseen, at a new folder. It also returns what hdiutil said.
func Mount(ctx context.Context, image string) (dir, said string, err error) {
	if image, err = filepath.Abs(image); err != nil {
		return "", "", err
	}
	if dir, err = os.MkdirTemp("", "dmg-"); err != nil {
		return "", "", err
	}
	if said, err = proc.Tool("hdiutil", "attach", "-readonly", "-nobrowse", "-mountpoint", dir, image).Output(ctx); err != nil {
		os.Remove(dir)
	}
	return dir, strings.TrimSpace(said), err
}

// InImage calls use with the folder where an image is mounted for that long.
func InImage(ctx context.Context, image string, use func(dir string) error) error {
	dir, _, err := Mount(ctx, image)
	if err != nil {
		return err
	}
	defer os.Remove(dir)
	err = use(dir)
	// It is read-only, so nothing is lost by forcing out Spotlight and its like.
	return errors.Join(err, proc.Tool("hdiutil", "detach", dir, "-force").Do(context.WithoutCancel(ctx)))
}

// Receipts returns the ids of the installed packages.
func Receipts(ctx context.Context) ([]string, error) {
	out, err := proc.Tool("pkgutil", "--pkgs").Output(ctx)
	return strings.Fields(out), err
}

// IDs returns the ids of the components of a package: a flat one, a bundle, or a metapackage.
func IDs(ctx context.Context, path string) (ids []string, _ error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir():
		return flatIDs(ctx, path)
	case filepath.Ext(path) != ".mpkg":
		text, err := os.ReadFile(filepath.Join(path, "Contents", "Info.plist"))
		if err != nil {
			return nil, err
		}
		about, err := plist.Dict(ctx, string(text))
		return strings.Fields(about.Text("CFBundleIdentifier")), err
	}
	if ids, err = idsBeneath(ctx, path); len(ids) > 0 || err != nil {
		return ids, err
	}
	return idsBeneath(ctx, filepath.Dir(path)) // some keep their packages beside them
}

func idsBeneath(ctx context.Context, dir string) (ids []string, _ error) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".pkg" {
			return err
		}
		more, err := IDs(ctx, path)
		if ids = append(ids, more...); err == nil && entry.IsDir() {
			return filepath.SkipDir
		}
		return err
	})
	return ids, err
}

// flatIDs reads every PackageInfo in a xar archive, which bsdtar prints one after another.
func flatIDs(ctx context.Context, path string) (ids []string, _ error) {
	out, err := proc.Tool("bsdtar", "-xOf", path, "*PackageInfo").Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s is not an installer package: %w", path, err)
	}
	for decoder := xml.NewDecoder(strings.NewReader(out)); ; {
		var info struct {
			ID string `xml:"identifier,attr"`
		}
		if err := decoder.Decode(&info); errors.Is(err, io.EOF) {
			return slices.DeleteFunc(ids, func(id string) bool { return id == "" }), nil
		} else if err != nil {
			return nil, fmt.Errorf("reading a PackageInfo in %s: %w", path, err)
		}
		ids = append(ids, info.ID)
	}
}

// Installation is the arguments that say where and how a package is installed.
type Installation struct {
	Target         string `arg:"target" default:"LocalSystem" doc:"The volume or domain; for an app, its folder or its own path."`
	Store          bool   `arg:"store" doc:"Install as the App Store would."`
	AllowUntrusted bool   `arg:"allow_untrusted" doc:"Accept a certificate that is untrusted or has expired."`
}

// Installer describes the run of installer(8).
func (i Installation) Installer(path string) proc.Command {
	tool := proc.Tool("installer", "-pkg", path, "-target", i.Target)
	if i.Store {
		tool.Args = append(tool.Args, "-store")
	}
	if i.AllowUntrusted {
		tool.Args = append(tool.Args, "-allowUntrusted")
	}
	return tool
}

// AppPath returns where an app is to be, given a folder or that path itself.
func AppPath(app, target string) string {
	if target = filepath.Clean(target); filepath.Ext(target) == ".app" {
		return target
	}
	return filepath.Join(target, filepath.Base(app))
}

// CopyApp puts an app at a path, and replaces the one that is there only once the copy is whole.
func CopyApp(ctx context.Context, app, to string) error {
	app, err := filepath.Abs(app)
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	beside, err := os.MkdirTemp(filepath.Dir(to), ".brine-")
	if err != nil {
		return err
	}
	fresh, old := filepath.Join(beside, "new"), filepath.Join(beside, "old")
	defer os.RemoveAll(beside)
	if err := proc.Tool("ditto", app, fresh).Do(ctx); err != nil { // it keeps what a signature covers
		return err
	}
	if err := os.Rename(to, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(fresh, to); err != nil {
		_ = os.Rename(old, to) // there may have been none
		return err
	}
	return nil
}
