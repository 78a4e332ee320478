package beacons

import "golang.org/x/sys/unix"

// usedShare leaves out the blocks that are kept for root, as df does.
func usedShare(mount string) (percent float64, ok bool) {
	var stat unix.Statfs_t
	err := unix.Statfs(mount, &stat)
	used := float64(stat.Blocks - stat.Bfree)
	return share(used, used+float64(stat.Bavail)), err == nil
}
