package flags

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Loaded is what a command runs with.
type Loaded struct {
	Opts  *value.Dict
	Log   *slog.Logger
	Close func() // closes the log file
}

// Load reads the configuration under the flags, resolves its sdb:// values,
// starts logging and logs the configuration's warnings.
func (s *Set) Load(ctx context.Context) (*Loaded, error) {
	dir := cmp.Or(s.Overrides.Text("config_dir"), config.DefaultDir())
	loaded, err := config.Load(s.Role, dir, s.Overrides)
	if err != nil {
		return nil, err
	}
	opts := loaded.Opts
	opts.Set("__cli", s.Name())
	if s.LogOption != "" { // a name from a flag or the Saltfile is not under root_dir
		opts.Set("log_file", cmp.Or(s.Overrides.Text("log_file"), s.Overrides.Text(s.LogOption), opts.Text(s.LogOption)))
	}
	if err := errors.Join(s.keepTypedPaths(opts), sdb.ResolveOptions(ctx, opts), s.prepareOutput(opts)); err != nil {
		return nil, err
	}
	log, closeLog, err := logging.New(opts, s.stderr)
	if err != nil {
		return nil, err
	}
	if s.Overrides.Has("config_dir") {
		if _, err := os.Stat(dir); err != nil {
			log.Warn("The configuration folder " + dir + " cannot be read, so the defaults apply")
		}
	}
	for _, warning := range loaded.Warnings {
		log.Warn(warning.Error())
	}
	return &Loaded{Opts: opts, Log: log, Close: closeLog}, nil
}

// keepTypedPaths takes a file that a flag names as the shell would, and not under root_dir.
func (s *Set) keepTypedPaths(opts *value.Dict) error {
	for flag, option := range map[string]string{"log-file": "log_file", "pid-file": "pidfile"} {
		if typed := s.Overrides.Text(option); s.Changed(flag) && typed != "" && !strings.Contains(typed, "://") {
			path, err := filepath.Abs(typed)
			if err != nil {
				return err
			}
			opts.Set(option, path)
		}
	}
	return nil
}

// readSaltfile takes the options under the command's name, except those that a flag has set.
func (s *Set) readSaltfile() error {
	source, err := s.findSaltfile()
	if source == nil {
		return err
	}
	loaded, err := yaml.LoadPlain(source.Text, source, yaml.Limits{})
	if err != nil {
		return err
	}
	commands, ok := loaded.(*value.Dict)
	if !ok && loaded != nil {
		return diag.Errorf(diag.Config, source.Locate(1, 0), "a Saltfile maps each command's name to its options")
	}
	for e := range commands.Dict(s.Name()).Entries() {
		if !s.Overrides.Has(e.Key) {
			s.Overrides.Put(e)
		}
	}
	return nil
}

func (s *Set) findSaltfile() (*diag.Source, error) {
	named := cmp.Or(*s.saltfile, os.Getenv("SALT_SALTFILE"))
	candidates := []string{cmp.Or(named, "Saltfile")}
	if home, err := os.UserHomeDir(); err == nil && named == "" {
		candidates = append(candidates, filepath.Join(home, ".salt", "Saltfile"))
	}
	for _, path := range candidates {
		data, err := os.ReadFile(path)
		if err == nil {
			return diag.NewSource(path, data)
		}
		// After su or sudo, the current folder is often one that we may not search.
		if named != "" || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("reading the Saltfile: %w", err)
		}
	}
	return nil, nil
}
