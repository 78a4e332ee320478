package transport

import (
	"context"
	"net"

	"github.com/brine-project/brine/internal/value"
)

// A Config is how a program reaches its peers, as its options say.
type Config struct{}

// Configure reads the options that choose and secure a transport.
func Configure(*value.Dict) (*Config, error) { return &Config{}, nil }

// Dial opens a stream to a port, on which no protocol has been spoken yet.
func (c *Config) Dial(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: handshakeTimeout, KeepAliveConfig: keepAlive()}
	return dialer.DialContext(ctx, "tcp", address)
}
