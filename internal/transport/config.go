// Package transport carries opaque messages between masters and minions, in any
// of Salt's three ways: ZeroMQ (ZMTP 3, NULL mechanism), TCP and WebSocket. Each
// has request and reply on one port, and publish and subscribe on another.
//
// Every length is checked before it is believed, every handshake has a
// deadline, and no connection can delay another.
package transport

import (
	"crypto/tls"
	"net"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// The values of the option transport.
const (
	zeroMQ    = "zeromq"
	plainTCP  = "tcp"
	webSocket = "ws"
)

// A Config is how a program reaches its peers, as its options say.
type Config struct {
	options
	// Both are nil without the option ssl.
	asClient, asServer *tls.Config
}

type options struct {
	Kind      string `arg:"transport" default:"zeromq"`
	Role      string `arg:"__role"`
	Filtering bool   `arg:"zmq_filtering"`

	SourceAddress   string `arg:"source_address"`
	SourceInterface string `arg:"source_interface_name"`
	RequestSource   int    `arg:"source_ret_port"`
	PublishSource   int    `arg:"source_publish_port"`

	ProxyHost     string   `arg:"proxy_host"`
	ProxyPort     int      `arg:"proxy_port"`
	ProxyUser     string   `arg:"proxy_username"`
	ProxyPassword string   `arg:"proxy_password"`
	NoProxy       []string `arg:"no_proxy"`

	KeepAlive         bool          `arg:"tcp_keepalive" default:"true"`
	KeepAliveIdle     time.Duration `arg:"tcp_keepalive_idle"`
	KeepAliveInterval time.Duration `arg:"tcp_keepalive_intvl"`
	KeepAliveCount    int           `arg:"tcp_keepalive_cnt"`
}

// Configure reads the options that choose and secure a transport.
func Configure(opts *value.Dict) (*Config, error) {
	var c Config
	if err := bind.Decode(opts, &c.options); err != nil {
		return nil, err
	}
	if c.Kind != zeroMQ && c.Kind != plainTCP && c.Kind != webSocket {
		return nil, diag.Errorf(diag.Config, opts.Pos("transport"), "Brine has no transport '%s'", c.Kind).WithHint("use zeromq, tcp or ws")
	}
	if !opts.Pos("tcp_keepalive_idle").Known() { // Salt's default of five minutes is too long to notice a lost peer
		c.KeepAliveIdle = 0
	}
	if opts.Get("ssl") == nil || opts.Get("ssl") == false {
		return &c, nil
	}
	if c.Kind == zeroMQ {
		return nil, diag.Errorf(diag.Config, opts.Pos("ssl"), "the transport zeromq cannot use the option ssl").
			WithHint("set transport to tcp or ws; on a master with several, put ssl under transport_opts")
	}
	var err error
	if c.asClient, c.asServer, err = readSSL(opts.Dict("ssl")); err != nil {
		return nil, diag.Errorf(diag.Config, opts.Pos("ssl"), "the option ssl: %w", err)
	}
	return &c, nil
}

// Name returns the value of the option transport.
func (c *Config) Name() string { return c.Kind }

// keepAlive by default finds a peer that vanished within two minutes.
func (o options) keepAlive() net.KeepAliveConfig {
	return net.KeepAliveConfig{
		Enable: o.KeepAlive, Idle: positiveOr(o.KeepAliveIdle, time.Minute),
		Interval: positiveOr(o.KeepAliveInterval, 10*time.Second), Count: positiveOr(o.KeepAliveCount, 5),
	}
}

func positiveOr[T int | time.Duration](n, otherwise T) T {
	if n > 0 {
		return n
	}
	return otherwise
}
