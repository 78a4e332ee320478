package dummy

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Packages returns the module pkg.
func (d *Device) Packages() []*fn.Function {
	doc := fn.Docs("pkg")
	return []*fn.Function{
		fn.ReadOnly("list_pkgs", d.listPackages, doc("List the packages, with their versions.", "list_pkgs")),
		fn.ReadOnly("version", d.version, doc("Report the version of a package, or those of several.", "version tinc")),
		fn.Acting("install", d.install, doc("Install a package.", "install vim version=9.0")),
		fn.Acting("remove", d.remove, doc("Remove a package, and list those that are left.", "remove tinc")),
		fn.Acting("upgrade", d.upgrade, doc("Raise every package's version by one.", "upgrade")),
	}
}

func (d *Device) listPackages(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	return d.read("packages")
}

type versionArgs struct {
	Names []string `arg:",rest" doc:"The packages."`
}

func (d *Device) version(_ context.Context, _ *fn.Job, a versionArgs) (value.Value, error) {
	packages, err := d.read("packages")
	if len(a.Names) == 1 {
		return packages.Text(a.Names[0]), err
	}
	versions := value.NewDict(len(a.Names))
	for _, name := range a.Names {
		versions.Set(name, packages.Text(name))
	}
	return versions, err
}

type packageArgs struct {
	Name string `arg:"name,required" doc:"The package."`
}

type installArgs struct {
	packageArgs
	Refresh bool        `arg:"refresh" doc:"Makes no difference."`
	Version value.Value `arg:"version,keyword" doc:"By default 1.0."`
}

func (d *Device) install(_ context.Context, _ *fn.Job, a installArgs) (*value.Dict, error) {
	installed := value.DictOf(a.Name, value.Str(cmp.Or[value.Value](a.Version, "1.0")))
	_, err := d.edit("packages", func(packages *value.Dict) error {
		packages.Update(installed)
		return nil
	})
	return installed, err
}

func (d *Device) remove(_ context.Context, _ *fn.Job, a packageArgs) (*value.Dict, error) {
	return d.edit("packages", func(packages *value.Dict) error {
		if _, had := packages.Delete(a.Name); !had {
			return fmt.Errorf("the package %s is not installed", a.Name)
		}
		return nil
	})
}

func (d *Device) upgrade(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	changes := &value.Dict{}
	_, err := d.edit("packages", func(packages *value.Dict) error {
		for _, name := range packages.Names() {
			old := value.Str(packages.Get(name))
			number, err := strconv.ParseFloat(old, 64)
			if err != nil {
				return fmt.Errorf("the version of %s is %s, which is not a number that can be raised", name, old)
			}
			packages.Set(name, value.Str(number+1))
			changes.Set(name, value.DictOf("old", old, "new", packages.Get(name)))
		}
		return nil
	})
	return changes, err
}
