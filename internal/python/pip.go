package python

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// librariesDir is laid out as Python's per-user base, so each version of Python has its own libraries.
func (o options) librariesDir() string { return filepath.Join(o.Root, "var", "lib", "brine", "python") }

// Pip returns the command that runs pip for the interpreter of a tree's plug-ins. In a virtualenv
// it installs there. Otherwise it installs into a folder of Brine's, and leaves the system's libraries alone.
func Pip(ctx context.Context, opts *value.Dict, words []string) (*exec.Cmd, error) {
	var o options
	if err := bind.Decode(opts, &o); err != nil {
		return nil, err
	}
	pip := exec.CommandContext(ctx, o.Program, append([]string{"-m", "pip"}, words...)...)
	if exec.CommandContext(ctx, o.Program, "-c", "import sys; sys.exit(sys.prefix != sys.base_prefix)").Run() != nil {
		return pip, nil
	}
	// pip cannot tell that this base is one which the system's own programs never read.
	pip.Env = append(os.Environ(), "PYTHONUSERBASE="+o.librariesDir(), "PIP_USER=1", "PIP_BREAK_SYSTEM_PACKAGES=1", "PIP_ROOT_USER_ACTION=ignore")
	return pip, os.MkdirAll(o.librariesDir(), 0o755)
}
