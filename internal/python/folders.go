package python

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
)

// Kinds returns the kinds of plug-in that Brine runs. A tree keeps each in a folder with an underscore before that name.
func Kinds() []string {
	return []string{"beacons", "engines", "grains", "modules", "output", "pillar", "renderers", "returners", "sdb", "states", "tops", "utils"}
}

// MasterKinds returns those that only a master has.
func MasterKinds() []string { return []string{"auth", "runners", "wheel"} }

type options struct {
	Program   string        `arg:"python_executable" default:"python3"`
	Patience  time.Duration `arg:"python_timeout" default:"3600"`
	Largest   int           `arg:"max_message_size" default:"134217728"`
	Cachedir  string        `arg:"cachedir"`
	Synced    string        `arg:"extension_modules"`
	Modules   []string      `arg:"module_dirs"`
	States    []string      `arg:"states_dirs"`
	Grains    []string      `arg:"grains_dirs"`
	Renderers []string      `arg:"render_dirs"`
	Returners []string      `arg:"returner_dirs"`
	Output    []string      `arg:"outputter_dirs"`
	Utils     []string      `arg:"utils_dirs"`
	Beacons   []string      `arg:"beacons_dirs"`
	Engines   []string      `arg:"engines_dirs"`
	Runners   []string      `arg:"runner_dirs"`
	Wheel     []string      `arg:"wheel_dirs"`
	Auth      []string      `arg:"auth_dirs"`
}

// folders returns where a kind's files may be, in order of precedence, without installed packages.
func (o options) folders(kind string) []string {
	folders := slices.Clone(map[string][]string{
		"modules": o.Modules, "states": o.States, "grains": o.Grains, "renderers": o.Renderers,
		"returners": o.Returners, "output": o.Output, "utils": o.Utils,
		"beacons": o.Beacons, "engines": o.Engines, "runners": o.Runners, "wheel": o.Wheel, "auth": o.Auth,
	}[kind])
	for _, dir := range o.Modules {
		folders = append(folders, filepath.Join(dir, kind), filepath.Join(dir, "_"+kind))
	}
	if o.Synced != "" {
		folders = append(folders, filepath.Join(o.Synced, kind))
	}
	return folders
}

// installed returns the saltext.* packages that the interpreter, or Salt's own, has. Asking Python would mean starting it.
func (o options) installed() []string {
	patterns := []string{"/opt/saltstack/salt/extras-3*"}
	if program := proc.Which(context.Background(), o.Program); program != "" {
		prefix := filepath.Dir(filepath.Dir(program))
		patterns = append(patterns, filepath.Join(prefix, "lib", "python3*", "*-packages"), filepath.Join(prefix, "local", "lib", "python3*", "*-packages"))
	}
	var packages []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(pattern, "saltext", "*"))
		packages = append(packages, found...)
	}
	return packages
}

// filesIn maps each module name that the files in some folders claim to its file:
// by the file's name, and by a __virtualname__ that it plainly states.
func filesIn(folders []string) map[string]string {
	files := map[string]string{}
	var virtualName *regexp.Regexp
	for _, folder := range slices.Backward(folders) {
		entries, _ := os.ReadDir(folder) // most of these folders do not exist
		for _, entry := range entries {
			name, isFile := strings.CutSuffix(entry.Name(), ".py")
			path := filepath.Join(folder, entry.Name())
			if !isFile {
				path = filepath.Join(path, "__init__.py")
			}
			text, err := os.ReadFile(path)
			if err != nil || strings.HasPrefix(name, "_") {
				continue
			}
			if files[name] = path; virtualName == nil {
				virtualName = regexp.MustCompile(`(?m)^__virtualname__\s*=\s*["'](\w+)["']`)
			}
			if match := virtualName.FindSubmatch(text); match != nil {
				files[string(match[1])] = path
			}
		}
	}
	return files
}
