//go:build linux || darwin || freebsd

package doctor

import (
	"errors"

	"golang.org/x/sys/unix"
)

const hasModes = true

func mayWrite(path string) error { return unix.Access(path, unix.R_OK|unix.W_OK) }

//nolint:unconvert // the fields' types differ between systems
func spaceAt(path string) (space, error) {
	var system unix.Statfs_t
	var file unix.Stat_t
	err := errors.Join(unix.Statfs(path, &system), unix.Stat(path, &file))
	block := uint64(system.Bsize)
	return space{
		device: uint64(file.Dev), free: uint64(max(system.Bavail, 0)) * block, total: uint64(system.Blocks) * block,
		outOfInodes: system.Files > 0 && system.Ffree == 0,
	}, err
}
