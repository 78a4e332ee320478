package config

import (
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// placePaths puts the daemon's own files under root_dir.
func placePaths(opts, set *value.Dict) error {
	var o struct {
		RootDir string `arg:"root_dir" default:"/"`
	}
	if err := bind.Decode(opts, &o); err != nil {
		return err
	}
	root, err := filepath.Abs(o.RootDir)
	if err != nil {
		return err
	}
	opts.Set("root_dir", root)
	if !value.Truthy(set.Get("extension_modules")) {
		opts.Set("extension_modules", filepath.Join(opts.Text("cachedir"), "extmods"))
	}
	for _, name := range []string{
		"pki_dir", "cachedir", "sock_dir", "extension_modules", "pidfile",
		"log_file", "key_logfile", "ssh_log_file", "autosign_file", "autoreject_file",
	} {
		path := opts.Text(name)
		alreadyInside := path == root || filepath.VolumeName(path) != "" || strings.HasPrefix(path, root+string(filepath.Separator))
		if path != "" && !alreadyInside && !strings.Contains(path, "://") {
			opts.Put(value.Entry{Key: name, Value: filepath.Join(root, path), Pos: opts.Pos(name)})
		}
	}
	return nil
}

const separateOption = "append_minionid_config_dirs"

// hasOwn reports whether the minion is to have its id in the path that an option holds.
func hasOwn(opts *value.Dict, option string) bool {
	return value.Contains(value.Listed(opts.Get(separateOption)), option)
}

// separateByID keeps apart the files of minions that share a configuration, as proxies do.
func separateByID(opts *value.Dict) error {
	for _, item := range value.Listed(opts.Get(separateOption)) {
		id, option := opts.Text("id"), value.Str(item)
		if err := pki.CheckID(id); err != nil {
			return err
		}
		path := opts.Text(option)
		switch option {
		case "pki_dir", "cachedir", "extension_modules":
			path = filepath.Join(path, id)
		case "default_include":
			path = filepath.Join(filepath.Dir(path), id, filepath.Base(path))
		case "pidfile":
			path = filepath.Join(filepath.Dir(path), "salt", id, filepath.Base(path))
		default:
			return diag.Errorf(diag.Config, opts.Pos(separateOption), "%s cannot name '%s'", separateOption, option).
				WithHint("it takes pki_dir, cachedir, extension_modules, default_include and pidfile")
		}
		opts.Put(value.Entry{Key: option, Value: path, Pos: opts.Pos(option)})
	}
	return nil
}

// expandRoots gives each environment of file_roots or pillar_roots a text name
// and a list of folders, with any wildcards expanded.
func expandRoots(opts *value.Dict, option string) error {
	const shape = "write it as  %s: {base: [/srv/folder]}"
	environments, ok := opts.Get(option).(*value.Dict)
	if !ok {
		return diag.Errorf(diag.Config, opts.Pos(option), "%s must map environments to folders, and is %s",
			option, value.Describe(opts.Get(option))).WithHint(shape, option)
	}
	expanded := value.NewDict(environments.Len())
	for e := range environments.Entries() {
		folders := value.NewList()
		for _, item := range value.Listed(e.Value) {
			folder, ok := item.(string)
			if !ok {
				return diag.Errorf(diag.Config, e.Pos, "a folder in %s is %s", option, value.Describe(item)).WithHint(shape, option)
			}
			matches := []string{folder}
			if strings.ContainsAny(folder, "*?[") {
				var err error
				if matches, err = matching(folder, "."); err != nil {
					return diag.Errorf(diag.Config, e.Pos, "the folder '%s' in %s: %w", folder, option, err)
				}
			}
			folders.Append(value.Strings(matches).Items...)
		}
		expanded.Put(value.Entry{Key: value.Str(e.Key), Value: folders, Pos: e.Pos})
	}
	opts.Put(value.Entry{Key: option, Value: expanded, Pos: opts.Pos(option)})
	return nil
}

// addConsoleBackend has a console's files served before all others, unless they are given a place or turned off.
func addConsoleBackend(opts *value.Dict) {
	const option, backend = "fileserver_backend", "console"
	console, backends := opts.Dict("console"), value.Listed(opts.Get(option))
	if console.Len() > 0 && console.Get("files") != false && !value.Contains(backends, backend) {
		opts.Put(value.Entry{Key: option, Value: value.NewList(append([]value.Value{backend}, backends...)...), Pos: opts.Pos(option)})
	}
}
