package config

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows/registry"

	"github.com/brine-project/brine/internal/value"
)

// SystemRoot returns the folder that holds the configuration and the data, found as Salt finds it.
func SystemRoot() string {
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Salt Project\salt`, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		named, _, _ := key.GetStringValue("root_dir") // it may be missing
		if root, err := registry.ExpandString(named); err == nil && root != "" {
			return root
		}
	}
	// Salt would also take C:\salt, which any user may create.
	return filepath.Join(os.Getenv("ProgramData"), "Salt Project", "Salt")
}

func systemDir() string { return filepath.Join(SystemRoot(), "conf") }

// adaptDefaults replaces those that differ on Windows.
func adaptDefaults(role Role, opts *value.Dict) {
	if role == Console {
		return
	}
	root := SystemRoot()
	roots := func(name string) *value.Dict {
		return value.DictOf("base", value.NewList(filepath.Join(root, "srv", name), filepath.Join(root, "srv", "spm", name)))
	}
	opts.Update(value.DictOf(
		"root_dir", root, "pki_dir", `\conf\pki\`+string(role), "ipc_mode", "tcp", "file_roots", roots("salt"), "pillar_roots", roots("pillar"),
	))
}
