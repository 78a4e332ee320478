// Package hosttest gives tests a part of the machine for themselves: a port or, as root, a throwaway copy of it all.
package hosttest

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"syscall"
)

// FreePort returns a TCP port on loopback for a daemon that a test will start, and may start again. It lies below those
// that the kernel hands out, and a UDP socket of the same number keeps other tests off it until the process ends.
func FreePort() int {
	const lowest, count = 20000, 12000
	for {
		port := lowest + rand.IntN(count)
		claim, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if errors.Is(err, syscall.EADDRINUSE) {
			continue
		} else if err != nil {
			panic(err)
		}
		go func() { _, _ = io.Copy(io.Discard, claim) }() // or the collector would close it
		if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			listener.Close()
			return port
		}
	}
}
