//go:build unix

package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
)

// outliveConnection catches these signals, as children would inherit their being ignored.
func outliveConnection() { signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE) }

func setUmask(mask int) { syscall.Umask(mask) }

// claimDataDir returns a folder of this user's alone. It is in the program's, unless sudo has made us one who cannot write there.
func claimDataDir(programDir string) (string, error) {
	uid := os.Geteuid()
	dir := filepath.Join(programDir, "data."+strconv.Itoa(uid))
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrPermission) {
		dir = filepath.Join("/var/tmp", filepath.Base(programDir)+"."+filepath.Base(dir))
		err = os.Mkdir(dir, 0o700)
	}
	if !errors.Is(err, fs.ErrExist) {
		return dir, err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != uid || !info.IsDir() || info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("%s is not a private folder of the user with id %d: remove it", dir, uid)
	}
	return dir, nil
}
