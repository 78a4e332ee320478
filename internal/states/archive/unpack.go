package archive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/archive"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// tops returns the names at the top of the archive.
func (x *extraction) tops() []string {
	seen := map[string]bool{}
	for _, m := range x.members {
		top, _, _ := strings.Cut(m.Path, "/")
		seen[top] = true
	}
	delete(seen, ".")
	return slices.Sorted(maps.Keys(seen))
}

func (x *extraction) isOneDirectory(tops []string) bool {
	return len(tops) <= 1 && !slices.ContainsFunc(x.members, func(m archive.Member) bool { return m.Kind == files.File && m.Path == tops[0] })
}

func (x *extraction) inside(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(x.Name, name)
	}
	return paths
}

// compare says whether any member is missing, and which have something of another kind in their way.
func (x *extraction) compare() (missing bool, misfits []string, _ error) {
	for _, m := range x.members {
		// A link to a directory will do for one, as /lib must.
		found, err := x.fs.Lookup(filepath.Join(x.Name, m.Path), m.Kind == files.Dir)
		switch {
		case err != nil:
			return false, nil, err
		case !found.Exists():
			missing = true
		case found.Kind != m.Kind:
			misfits = append(misfits, m.Path)
		}
	}
	return missing, misfits, nil
}

func (x *extraction) removalSteps(misfits []string) ([]state.Step, error) {
	switch {
	case x.CleanParent:
		changes := value.DictOf("removed", "Directory "+x.Name+"/ was removed prior to the extraction")
		return []state.Step{{Effect: files.Remove{FS: x.fs, Path: x.Name}, Changes: changes}}, nil
	case x.Clean:
		misfits = slices.DeleteFunc(x.tops(), func(top string) bool {
			info, err := x.fs.Lstat(filepath.Join(x.Name, top))
			return err == nil && !info.Exists()
		})
	case len(misfits) > 0 && !x.Force:
		return nil, fmt.Errorf("%s is of another kind than the archive's member of that name; set force to True to replace it", x.inside(misfits)[0])
	}
	var steps []state.Step
	paths := value.Strings(x.inside(misfits)).Items
	for i, path := range paths {
		steps = append(steps, state.Step{Effect: files.Remove{FS: x.fs, Path: value.Str(path)}, Changes: value.DictOf("removed", value.NewList(paths[:i+1:i+1]...))})
	}
	return steps, nil
}

// sparesSource refuses removals that would take the archive itself, and so leave nothing to unpack.
func (x *extraction) sparesSource(removals []state.Step) error {
	local, err := x.fs.Stat(strings.TrimPrefix(x.ref.URL, "file://"))
	if err != nil {
		return nil // it is a URL
	}
	for _, step := range removals {
		if doomed, err := x.fs.Lstat(step.Effect.(files.Remove).Path); err == nil && files.Within(local.Path, doomed.Path) {
			return fmt.Errorf("%s would be deleted with %s before it is unpacked; keep it elsewhere", x.ref, doomed.Path)
		}
	}
	return nil
}

func (x *extraction) unpackSteps(ctx context.Context, misfits []string) ([]state.Step, error) {
	dir, err := x.fs.Stat(x.Name)
	if err != nil {
		return nil, err
	}
	if dir.Exists() && dir.Kind != files.Dir {
		return nil, fmt.Errorf("%s is %s, not a directory", x.Name, dir.Kind)
	}
	steps, err := x.removalSteps(misfits)
	if err != nil {
		return nil, err
	}
	if err := x.sparesSource(steps); err != nil {
		return nil, err
	}
	if !dir.Exists() || x.CleanParent {
		create := files.MakeDir{FS: x.fs, Path: x.Name, Attrs: files.Attrs{UID: x.owner.UID}}
		steps = append(steps, state.Step{Effect: create, Changes: value.DictOf("directories_created", value.NewList(x.Name+"/"))})
	}
	names := x.TrimOutput.Names(x.members)
	for i, name := range names {
		if x.members[i].Owner != nil && !x.Options.Given { // as Python's tarfile names them
			names[i] = strings.TrimSuffix(name, "/")
		}
	}
	owner := x.owner
	if x.EnforceOwnershipOn != "" {
		owner = files.Attrs{}
	}
	what := x.ref.String() + " into " + x.Name
	steps = append(steps, state.Step{
		Would: "Would unpack " + what, Did: "Unpacked " + what, Changes: value.DictOf("extracted_files", value.Strings(names)),
		Effect: archive.Extract{FS: x.fs, Archive: x.archive, Dir: x.Name, Attrs: x.Options.Attrs(ctx, x.db, owner), KeepExisting: x.Options.KeepExisting},
	})
	for i := range steps {
		steps[i].Preview = value.NewDict(0) // Salt's dry run shows no changes
	}
	return steps, nil
}

func (x *extraction) ownedPaths() []string {
	if x.EnforceOwnershipOn != "" {
		return []string{x.EnforceOwnershipOn}
	}
	return x.inside(x.tops())
}

// ownershipStep plans to enforce the owner. drifted says that something has another now.
func (x *extraction) ownershipStep(ctx context.Context, effect ownership, drifted bool) state.Step {
	recorded := x.Options.Attrs(ctx, x.db, files.Attrs{})
	step := state.Step{Effect: effect}
	if !drifted {
		step.Preview = value.NewDict(0)
	}
	if drifted || slices.ContainsFunc(x.members, func(m archive.Member) bool {
		had := recorded(m)
		return !x.owner.Unmet(files.Info{UID: *cmp.Or(had.UID, new(os.Geteuid())), GID: *cmp.Or(had.GID, new(os.Getegid()))}).Empty()
	}) {
		step.Would, step.Did, step.Changes = "Would set the owner in "+x.Name, "Set the owner in "+x.Name, value.DictOf("updated ownership", true)
	}
	return step
}

// ownership gives an owner to some paths and all that is in them.
type ownership struct {
	fs    *files.FS
	paths []string
	owner files.Attrs
}

func (o ownership) wrong() (fixes []files.SetAttrs, _ error) {
	check := func(_ string, entry files.Info) (bool, error) {
		if entry.Exists() && !o.owner.Unmet(entry).Empty() {
			fixes = append(fixes, files.SetAttrs{FS: o.fs, Path: entry.Path, Attrs: o.owner})
		}
		return true, nil
	}
	for _, path := range o.paths {
		top, err := o.fs.Lstat(path)
		if err == nil {
			_, err = check("", top)
		}
		if err == nil && top.Kind == files.Dir {
			err = o.fs.Walk(top, check)
		}
		if err != nil {
			return nil, err
		}
	}
	return fixes, nil
}

func (o ownership) Apply(ctx context.Context) error {
	fixes, err := o.wrong()
	for _, fix := range fixes {
		if err := fix.Apply(ctx); err != nil {
			return err
		}
	}
	return err
}

func (o ownership) Assume() {
	fixes, _ := o.wrong() // the planner has met any error
	for _, fix := range fixes {
		fix.Assume()
	}
}
