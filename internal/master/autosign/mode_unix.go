//go:build unix

package autosign

import (
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// othersCanWrite excuses a file's group under permissive_pki_access, if root is in that group or the master is not root.
func othersCanWrite(file fs.FileInfo, permissive bool) bool {
	switch mode := file.Mode(); {
	case mode&0o022 == 0:
		return false
	case mode&0o002 != 0 || !permissive:
		return true
	}
	stat, ok := file.Sys().(*syscall.Stat_t)
	groups, _ := os.Getgroups() // without them, only the master's own group is excused
	return !ok || os.Getuid() == 0 && !slices.Contains(append(groups, os.Getgid()), int(stat.Gid))
}
