// Package notify tells whoever has started a daemon that it is ready: systemd, for a unit with Type=notify, or the command that put it in the background.
package notify

import (
	"log/slog"
	"net"
	"os"
)

// Ready says that the daemon has started. If nobody waits for that, it does nothing.
func Ready(log *slog.Logger) {
	tellStarter("")
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return
	}
	conn, err := net.Dial("unixgram", socket)
	if err == nil {
		defer conn.Close()
		_, err = conn.Write([]byte("READY=1"))
	}
	if err != nil {
		log.Warn("Cannot tell systemd that the daemon is ready", "error", err)
	}
}
