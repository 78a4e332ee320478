// Package macpackage is the execution module for macOS's installer packages, disk images and apps.
package macpackage

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ forget func() }

// New returns the module's functions. forget is called after an installation, which may change anything on the host.
func New(forget func()) []*fn.Function {
	m, doc := module{forget}, fn.Docs("macpackage")
	return []*fn.Function{
		fn.Acting("install", m.install, doc("Install a package, and return how installer ended.", "install /tmp/Tool.pkg")),
		fn.Acting("install_app", m.installApp, doc("Copy an app into a folder.", "install_app /tmp/Tool.app")),
		fn.Acting("uninstall_app", m.uninstallApp, doc("Delete an app.", "uninstall_app /Applications/Tool.app")),
		fn.Acting("mount", mount, doc("Attach a disk image, and return hdiutil's report and the folder.", "mount /tmp/Tool.dmg")),
		fn.Acting("unmount", unmount, doc("Detach a disk image.", "unmount /tmp/dmg-1")),
		fn.ReadOnly("installed_pkgs", installed, doc("List the ids of the installed packages.", "installed_pkgs")),
		fn.Acting("get_pkg_id", pkgIDs, doc("List the ids in a package.", "get_pkg_id /tmp/Tool.pkg")),
		fn.Acting("get_mpkg_ids", mpkgIDs, doc("List the ids in a metapackage.", "get_mpkg_ids /tmp/Tools.mpkg")),
	}
}

type (
	pkgArgs struct {
		Path string `arg:"pkg,required" doc:"The package."`
	}
	mpkgArgs struct {
		Path string `arg:"mpkg,required" doc:"The metapackage."`
	}
	installArgs struct {
		pkgArgs
		Installation
	}
	appArgs struct {
		Path string `arg:"app,required" doc:"The app."`
	}
	installAppArgs struct {
		appArgs
		Target string `arg:"target" default:"/Applications/" doc:"Its folder, or its own new path."`
	}
	mountArgs struct {
		Image string `arg:"dmg,required" doc:"The disk image."`
	}
	unmountArgs struct {
		Dir string `arg:"mountpoint,required" doc:"Where it is mounted."`
	}
)

func (m module) install(ctx context.Context, _ *fn.Job, a installArgs) (*value.Dict, error) {
	path, err := Sole(a.Path)
	if err != nil {
		return nil, err
	}
	defer m.forget()
	result, err := a.Installer(path).Run(ctx)
	return value.DictOf("pid", result.PID, "retcode", result.Code, "stdout", strings.TrimSpace(result.Stdout), "stderr", strings.TrimSpace(result.Stderr)), err
}

func (m module) installApp(ctx context.Context, _ *fn.Job, a installAppArgs) (string, error) {
	defer m.forget()
	return "", CopyApp(ctx, a.Path, AppPath(a.Path, a.Target))
}

func (m module) uninstallApp(_ context.Context, _ *fn.Job, a appArgs) (bool, error) {
	path := filepath.Clean(a.Path)
	if !filepath.IsAbs(path) || filepath.Ext(path) != ".app" {
		return false, fmt.Errorf("'%s' is not the whole path of an app", a.Path)
	}
	defer m.forget()
	_, absent := os.Lstat(path)
	return absent == nil, os.RemoveAll(path)
}

func mount(ctx context.Context, _ *fn.Job, a mountArgs) (value.Tuple, error) {
	dir, said, err := Mount(ctx, a.Image)
	return value.Tuple{said, dir}, err
}

func unmount(ctx context.Context, _ *fn.Job, a unmountArgs) (string, error) {
	dir, err := filepath.Abs(a.Dir)
	if err != nil {
		return "", err
	}
	said, err := proc.Tool("hdiutil", "detach", dir).Output(ctx)
	return strings.TrimSpace(said), err
}

func installed(ctx context.Context, _ *fn.Job, _ fn.NoArgs) ([]string, error) { return Receipts(ctx) }

func pkgIDs(ctx context.Context, _ *fn.Job, a pkgArgs) ([]string, error) {
	path, err := Sole(a.Path)
	if err != nil {
		return nil, err
	}
	return IDs(ctx, path)
}

func mpkgIDs(ctx context.Context, job *fn.Job, a mpkgArgs) ([]string, error) {
	return pkgIDs(ctx, job, pkgArgs(a))
}
