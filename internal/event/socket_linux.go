package event

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// withShortAddress reaches a socket with a long path through its open folder.
func withShortAddress(path string, use func(*net.UnixAddr) error) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(&net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path))})
}
