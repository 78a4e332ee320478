package transport

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"syscall"
)

// Dial opens a stream to a port, through any proxy and inside any TLS. No protocol has been spoken on it yet.
func (c *Config) Dial(ctx context.Context, address string) (net.Conn, error) {
	stream, err := c.connect(ctx, address, c.RequestSource)
	if err != nil {
		return nil, err
	}
	return stream, nil
}

func (c *Config) connect(ctx context.Context, address string, sourcePort int) (*conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	// With the other transports, Salt's users set proxy_host for downloads alone.
	proxied := c.Kind == webSocket && c.Role != "master" && c.ProxyHost != "" && c.ProxyPort != 0 && !slices.Contains(c.NoProxy, host)
	first := address
	if proxied {
		first = net.JoinHostPort(c.ProxyHost, strconv.Itoa(c.ProxyPort))
	}
	socket, err := c.dialFrom(ctx, sourcePort, first)
	if err != nil {
		return nil, err
	}
	stream := newConn(socket)
	err = stream.handshake(ctx, func() error {
		if proxied {
			if err := c.tunnel(stream, address); err != nil {
				return fmt.Errorf("the proxy at %s: %w", first, err)
			}
		}
		if c.asClient == nil {
			return nil
		}
		settings := c.asClient.Clone()
		settings.ServerName = host
		return stream.secure(tls.Client, settings)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return stream, nil
}

// dial connects to a port, and speaks the transport's handshake.
func (c *Config) dial(ctx context.Context, address string, as socketType) (framer, error) {
	sourcePort := c.RequestSource
	if as == sub {
		sourcePort = c.PublishSource
	}
	stream, err := c.connect(ctx, address, sourcePort)
	if err != nil {
		return nil, err
	}
	f, err := c.open(ctx, stream, as, address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return f, nil
}

// dialFrom connects from a port, or from any if that is 0 or taken, as it is when a job's process dials beside the daemon.
func (o options) dialFrom(ctx context.Context, port int, address string) (net.Conn, error) {
	source, err := o.source()
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: handshakeTimeout, KeepAlive: -1, KeepAliveConfig: o.keepAlive()}
	if source != nil || port != 0 {
		source = cmp.Or(source, new(net.TCPAddr))
		source.Port, dialer.LocalAddr = port, source
	}
	socket, err := dialer.DialContext(ctx, "tcp", address)
	if port != 0 && errors.Is(err, syscall.EADDRINUSE) {
		return o.dialFrom(ctx, 0, address)
	}
	if tcp, ok := socket.(*net.TCPConn); ok && port != 0 {
		_ = tcp.SetLinger(0) // or the port would stay taken for a minute after each connection
	}
	return socket, err
}

// source returns the address to dial from, or nil for any. An interface's address may change, so it is found each time.
func (o options) source() (*net.TCPAddr, error) {
	if o.SourceInterface != "" {
		return interfaceAddress(o.SourceInterface)
	}
	if o.SourceAddress == "" {
		return nil, nil
	}
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(o.SourceAddress, "0"))
	if err != nil {
		return nil, fmt.Errorf("source_address: %w", err)
	}
	return address, nil
}

func interfaceAddress(name string) (*net.TCPAddr, error) {
	face, err := net.InterfaceByName(name)
	var addresses []net.Addr
	if err == nil {
		addresses, err = face.Addrs()
	}
	if err != nil {
		return nil, fmt.Errorf("source_interface_name %s: %w", name, err)
	}
	for _, address := range addresses {
		if subnet, err := netip.ParsePrefix(address.String()); err == nil && !subnet.Addr().IsLinkLocalUnicast() {
			return &net.TCPAddr{IP: subnet.Addr().AsSlice()}, nil
		}
	}
	return nil, fmt.Errorf("source_interface_name %s has no address", name)
}

// tunnel asks an HTTP proxy to join the stream to address.
func (o options) tunnel(stream *conn, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if o.ProxyUser != "" {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(o.ProxyUser+":"+o.ProxyPassword)))
	}
	response, err := exchangeHeads(stream, request) //nolint:bodyclose // only the head was read
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered CONNECT with %.80q: check proxy_username and proxy_password, and that it allows the master's ports", response.Status)
	}
	return err
}

// exchangeHeads sends an HTTP request, and reads nothing past the head of the response.
func exchangeHeads(stream *conn, request *http.Request) (*http.Response, error) {
	if err := request.Write(stream); err != nil {
		return nil, err
	}
	head, err := readHead(stream.in)
	if err != nil {
		return nil, err
	}
	return http.ReadResponse(bufio.NewReader(head), request)
}
