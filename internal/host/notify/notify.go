// Package notify speaks to the systemd that runs this process as a unit with Type=notify.
package notify

import (
	"log/slog"
	"net"
	"os"
)

// Ready says that the daemon has started. Under any other unit, or none, it does nothing.
func Ready(log *slog.Logger) {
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
