// Package pip is the command salt-pip.
package pip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/python"
)

const usage = `Usage: salt-pip COMMAND [ARGUMENTS]

Run pip for the interpreter that runs a tree's own Python, which the option python_executable names.
The option is read in /etc/salt, or in $SALT_CONFIG_DIR. 'salt-pip help' lists pip's commands.
`

// Main runs the command with the words after its name, and returns pip's exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(argv) == 0 || argv[0] == "--help" || argv[0] == "-h" {
		fmt.Fprint(stdout, usage)
		return 0
	}
	pip, err := command(ctx, argv)
	if err == nil {
		pip.Stdin, pip.Stdout, pip.Stderr = stdin, stdout, stderr
		err = pip.Run()
	}
	if failed, ran := errors.AsType[*exec.ExitError](err); ran {
		return failed.ExitCode()
	} else if err != nil {
		fmt.Fprintln(stderr, "salt-pip:", err)
		return 1
	}
	return 0
}

// command goes by the minion's options, or on a host that is only a master by that's.
func command(ctx context.Context, words []string) (*exec.Cmd, error) {
	dir, role := config.DefaultDir(), config.Minion
	missing := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return errors.Is(err, fs.ErrNotExist)
	}
	if missing("minion") && !missing("master") {
		role = config.Master
	}
	loaded, err := config.Load(role, dir, nil)
	if err != nil {
		return nil, err
	}
	return python.Pip(ctx, loaded.Opts, words)
}
