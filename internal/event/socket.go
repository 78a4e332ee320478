//go:build !windows

package event

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
)

// maxSocketPath is the longest path that every system can put in a socket's address.
const maxSocketPath = 103

type localConn = net.UnixConn

func dial(path string) (conn *localConn, err error) {
	err = withAddress(path, func(address *net.UnixAddr) error {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	return conn, err
}

// socket is a listener that removes its file when it is first closed.
type socket struct {
	*net.UnixListener
	remove func()
}

func (s socket) Close() error {
	s.remove()
	return s.UnixListener.Close()
}

func listen(path string) (net.Listener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := socket{remove: sync.OnceFunc(func() { os.Remove(path) })}
	err := withAddress(path, func(address *net.UnixAddr) (err error) {
		s.UnixListener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.SetUnlinkOnClose(false) // its address may no longer lead to it
	if err := os.Chmod(path, 0o600); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func withAddress(path string, use func(*net.UnixAddr) error) error {
	if len(path) <= maxSocketPath {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	if err := withShortAddress(path, use); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
