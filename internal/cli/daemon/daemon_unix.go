//go:build unix

package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"syscall"

	"github.com/brine-project/brine/internal/pki"
)

// Detached returns a command that starts this program again, in a session of its own and without a terminal.
func Detached(argv []string) (*exec.Cmd, error) {
	program, err := os.Executable()
	return &exec.Cmd{Path: program, Args: argv, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, err
}

// become gives up root for good, having first made any of the folders that are missing,
// and handed over the log, which jobs' processes and the user's commands open too.
func become(name string, folders []string, logFile string) error {
	if os.Geteuid() != 0 {
		return fmt.Errorf("the option user is '%s': start the daemon as that user, or as root", name)
	}
	account, err := user.Lookup(name)
	if err != nil {
		return fmt.Errorf("the option user: %w", err)
	}
	groups, err := account.GroupIds()
	if err != nil {
		return err
	}
	ids := make([]int, 0, 2+len(groups))
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.Atoi(text)
		if err != nil {
			return err
		}
		ids = append(ids, id)
	}
	uid, gid := ids[0], ids[1]
	for _, folder := range slices.Sorted(slices.Values(folders)) { // a parent first, or it would be made for root
		if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
			if err := errors.Join(pki.MakePrivateDir(folder), os.Lchown(folder, uid, gid)); err != nil {
				return err
			}
		}
	}
	if info, err := os.Lstat(logFile); err == nil && info.Mode().IsRegular() {
		if err := os.Lchown(logFile, uid, gid); err != nil {
			return err
		}
	}
	return errors.Join(
		syscall.Setgroups(ids[1:]), syscall.Setgid(gid), syscall.Setuid(uid),
		os.Setenv("HOME", account.HomeDir), os.Setenv("USER", name), os.Setenv("LOGNAME", name),
	)
}
