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
	"github.com/brine-project/brine/internal/value"
)

// Kinds returns the kinds of plug-in that Brine runs. A tree keeps each in a folder with an underscore before that name.
func Kinds() []string {
	return []string{"beacons", "engines", "grains", "modules", "output", "pillar", "proxy", "renderers", "returners", "sdb", "states", "tops", "utils"}
}

// SyncName returns what saltutil's functions and their results call a kind.
func SyncName(kind string) string {
	if kind == "proxy" {
		return "proxymodules"
	}
	return kind
}

// MasterKinds returns those that only a master has.
func MasterKinds() []string { return []string{"auth", "runners", "wheel"} }

type options struct {
	Program  string        `arg:"python_executable" default:"python3"`
	Patience time.Duration `arg:"python_timeout" default:"3600"`
	Largest  int           `arg:"max_message_size" default:"134217728"`
	Root     string        `arg:"root_dir"`
	Cachedir string        `arg:"cachedir"`
	Synced   string        `arg:"extension_modules"`
}

// foldersOf returns where a kind's files may be, in order of precedence, without installed packages.
// Every job asks, so it reads only the options that it needs.
func foldersOf(opts *value.Dict, kind string) (folders []string) {
	option := map[string]string{
		"modules": "module_dirs", "states": "states_dirs", "grains": "grains_dirs", "renderers": "render_dirs", "returners": "returner_dirs",
		"output": "outputter_dirs", "utils": "utils_dirs", "beacons": "beacons_dirs", "engines": "engines_dirs",
		"runners": "runner_dirs", "wheel": "wheel_dirs", "auth": "auth_dirs", "proxy": "proxy_dirs",
	}[kind]
	for _, dir := range value.Listed(opts.Get(option)) {
		folders = append(folders, value.Str(dir))
	}
	for _, dir := range value.Listed(opts.Get("module_dirs")) {
		folders = append(folders, filepath.Join(value.Str(dir), kind), filepath.Join(value.Str(dir), "_"+kind))
	}
	if synced := opts.Text("extension_modules"); synced != "" {
		folders = append(folders, filepath.Join(synced, kind))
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
