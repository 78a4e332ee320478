package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Build compiles Brine into a new scratch folder, and gives it Salt's names. It must be called within the repository.
func Build(ctx context.Context) (bin string, err error) {
	if bin, err = os.MkdirTemp("", "brine-bin"); err != nil {
		return "", err
	}
	const programs = "github.com/brine-project/brine/cmd/"
	for _, argv := range [][]string{
		{"go", "build", "-o", bin, programs + "brine", programs + "brine-minion"},
		{filepath.Join(bin, "brine"), "symlink", bin},
	} {
		step := exec.CommandContext(ctx, argv[0], argv[1:]...)
		step.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := step.CombinedOutput(); err != nil {
			os.RemoveAll(bin)
			return "", fmt.Errorf("%s: %w\n%s", step, err, out)
		}
	}
	return bin, nil
}
