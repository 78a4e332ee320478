//go:build !linux && !windows

package event

import (
	"fmt"
	"net"
)

func withShortAddress(string, func(*net.UnixAddr) error) error {
	return fmt.Errorf("a socket's path is limited to %d bytes: choose a shorter sock_dir or root_dir", maxSocketPath)
}
