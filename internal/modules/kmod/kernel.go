package kmod

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

// Kernel loads and unloads modules, and records those to load at boot.
type Kernel struct{ Host *machine.View }

// canonical gives the kernel's spelling of the module that a line begins with.
func canonical(line string) string {
	words := strings.Fields(line)
	if len(words) == 0 {
		return ""
	}
	return strings.ReplaceAll(words[0], "-", "_")
}

// lines reads one of the kernel's lists. A kernel that takes no modules has none.
func (k Kernel) lines(path string) ([]string, error) {
	data, err := os.ReadFile(k.Host.Path(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return machine.Lines(string(data)), err
}

// Loaded lists the loaded modules, sorted.
func (k Kernel) Loaded() ([]string, error) {
	lines, err := k.lines("/proc/modules")
	for i, line := range lines {
		lines[i] = canonical(line)
	}
	slices.Sort(lines)
	return lines, err
}

// indexed lists the modules in one of depmod's indexes for the running kernel.
func (k Kernel) indexed(index string) ([]string, error) {
	release, err := k.lines("/proc/sys/kernel/osrelease")
	if len(release) == 0 {
		return nil, err
	}
	lines, err := k.lines("/lib/modules/" + release[0] + "/" + index)
	for i, line := range lines {
		file, _, _ := strings.Cut(line, ".ko")
		lines[i] = canonical(path.Base(file))
	}
	return lines, err
}

func (k Kernel) isLoaded(module string) (bool, error) {
	if loaded, ok := machine.Assumed[bool](k.Host, "kmod "+canonical(module)); ok {
		return loaded, nil
	}
	loaded, err := k.Loaded()
	return slices.Contains(loaded, canonical(module)), err
}

func (k Kernel) bootList(job *fn.Job) (*machine.File, error) {
	if job.Grains().Has("systemd") || k.Host.Systemd() {
		return k.Host.Read(k.Host.Path("/etc/modules-load.d/salt_managed.conf"))
	}
	return k.Host.Read(k.Host.Path("/etc/modules"))
}

// Load returns what it takes to have modules loaded, or built in, and the names of those that need it.
// A module's name may be followed by its parameters.
func (k Kernel) Load(job *fn.Job, modules []string, persist bool) (machine.Effects, []string, error) {
	builtIn, err := k.indexed("modules.builtin")
	if err != nil {
		return nil, nil, err
	}
	return k.plan(job, modules, func(module string, loaded bool, list *machine.File) (run machine.Effects, listed bool) {
		name := canonical(module)
		if !loaded && !slices.Contains(builtIn, name) {
			run = machine.Effects{k.Host.Change("kmod "+name, true, proc.Tool(append([]string{"modprobe", "--"}, strings.Fields(module)...)...).Do)}
		}
		if listed = persist && !slices.ContainsFunc(list.Lines, func(line string) bool { return canonical(line) == name }); listed {
			list.Put(func(line string) bool { return strings.TrimSpace(strings.TrimPrefix(line, "#")) == module }, module)
		}
		return run, listed
	})
}

// Unload is the opposite of Load. With comment, a module's line in the boot list is kept as a comment.
func (k Kernel) Unload(job *fn.Job, modules []string, persist, comment bool) (machine.Effects, []string, error) {
	return k.plan(job, modules, func(module string, loaded bool, list *machine.File) (run machine.Effects, listed bool) {
		name := canonical(module)
		if loaded {
			run = machine.Effects{k.Host.Change("kmod "+name, false, proc.Tool("rmmod", name).Do)}
		}
		for i, line := range slices.Backward(list.Lines) {
			if !persist || canonical(line) != name {
				continue
			}
			if list.Lines[i], listed = "#"+line, true; !comment {
				list.Lines = slices.Delete(list.Lines, i, i+1)
			}
		}
		return run, listed
	})
}

// decision says what to run for one module, and whether it has edited the boot list.
type decision func(module string, loaded bool, list *machine.File) (run machine.Effects, listed bool)

func (k Kernel) plan(job *fn.Job, modules []string, decide decision) (effects machine.Effects, touched []string, _ error) {
	list, err := k.bootList(job)
	if err != nil {
		return nil, nil, err
	}
	for _, module := range modules {
		name, _, _ := strings.Cut(module, " ")
		loaded, err := k.isLoaded(name)
		if err := errors.Join(err, machine.Word("a kernel module", name), machine.OneLine(module)); err != nil {
			return nil, nil, err
		}
		if run, listed := decide(module, loaded, list); run != nil || listed {
			effects, touched = append(effects, run...), append(touched, name)
		}
	}
	return append(effects, list.Save()...), touched, nil
}

// Since returns touched with the modules that came or went since before was Loaded, sorted.
func (k Kernel) Since(before, touched []string) ([]string, error) {
	after, err := k.Loaded()
	all := slices.Clone(touched)
	for _, name := range slices.Concat(before, after) {
		if slices.Contains(before, name) != slices.Contains(after, name) && !slices.ContainsFunc(all, func(have string) bool { return canonical(have) == name }) {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return all, err
}

func (k Kernel) carryOut(ctx context.Context, effects machine.Effects, touched []string) ([]string, error) {
	before, err := k.Loaded()
	if err == nil {
		err = effects.Apply(ctx)
	}
	if err != nil {
		return nil, err
	}
	return k.Since(before, touched)
}
