package upgrade

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/pki"
)

const examinePatience = 30 * time.Second

// stage copies a file to be the program's candidate, with the program's mode.
func stage(file, sum, program string) error {
	old, err := os.Stat(program)
	if err != nil {
		return err
	}
	from, err := os.Open(file)
	if err != nil {
		return err
	}
	defer from.Close()
	candidate := candidateOf(program)
	os.Remove(candidate)
	to, err := os.OpenFile(candidate, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Chmod(old.Mode().Perm()), to.Sync(), to.Close()); err != nil {
		return err
	}
	got, err := pki.HashFile(crypto.SHA256, candidate)
	if err == nil && got != sum {
		return fmt.Errorf("the new program has the SHA-256 %s, and should have %s", got, sum)
	}
	return err
}

// examine starts a file that is to stand in for program, and returns its release.
func examine(ctx context.Context, file, program string) (release string, err error) {
	ctx, cancel := context.WithTimeout(ctx, examinePatience)
	defer cancel()
	run := func(words ...string) (string, error) {
		child := exec.CommandContext(ctx, file, words...)
		child.Args[0], child.WaitDelay = "brine", time.Second
		output, err := child.Output()
		return string(output), err
	}
	const platform = runtime.GOOS + "/" + runtime.GOARCH
	report, err := run("minion", "--versions-report")
	if err != nil {
		return "", fmt.Errorf("the program does not start on %s: %w", platform, err)
	}
	if _, err := fmt.Sscanf(report, "Brine: %s", &release); err != nil || !strings.Contains(report, "Platform: "+platform+"\n") {
		return "", errors.New("the program is not Brine for " + platform) // an emulator may run another architecture's
	}
	if filepath.Base(program) == "brine" {
		if _, err := run("version"); err != nil {
			return "", fmt.Errorf("this minion runs %s, and brine-minion in its place would lack the other commands", program)
		}
	}
	return release, nil
}
