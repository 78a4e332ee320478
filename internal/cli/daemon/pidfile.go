package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// claimPIDFile writes this process's id, unless the file is that of a daemon that still runs.
func claimPIDFile(ctx context.Context, path string) (release func(), err error) {
	if old, err := os.ReadFile(path); err == nil {
		if pid, _ := strconv.Atoi(strings.TrimSpace(string(old))); pid != os.Getpid() && isOurProgram(ctx, pid) {
			return func() {}, errors.New(path + " belongs to a process that is running")
		}
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		err = os.WriteFile(path, []byte(strconv.Itoa(os.Getpid())), 0o644)
	}
	if err != nil {
		return func() {}, err
	}
	return func() { os.Remove(path) }, nil
}

// isOurProgram reports whether a process runs this same program. On Windows it cannot tell, and says no.
func isOurProgram(ctx context.Context, pid int) bool {
	if runtime.GOOS == "darwin" || runtime.GOOS == "freebsd" { // they have no /proc
		return hasOurName(ctx, pid)
	}
	theirs, theirErr := os.Stat("/proc/" + strconv.Itoa(pid) + "/exe")
	ours, ourErr := os.Stat("/proc/self/exe")
	return theirErr == nil && ourErr == nil && os.SameFile(theirs, ours)
}

func hasOurName(ctx context.Context, pid int) bool {
	name := programName(ctx, pid)
	return name != "" && name == programName(ctx, os.Getpid())
}

// programName is the kernel's name for a live process, which its arguments do not change, or "".
func programName(ctx context.Context, pid int) string {
	out, err := proc.Tool("ps", "-o", "stat=", "-o", "ucomm=", "-p", strconv.Itoa(pid)).Output(ctx)
	status, name, _ := strings.Cut(strings.TrimSpace(out), " ")
	if err != nil || pid <= 0 || strings.HasPrefix(status, "Z") {
		return ""
	}
	return strings.TrimSpace(name)
}
