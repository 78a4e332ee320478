package transport

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

// selfSigned writes a certificate, which is its own authority, and its key to one file.
func selfSigned(t *testing.T) string {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})...)
	path := filepath.Join(t.TempDir(), "pair.pem")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMutualTLS(t *testing.T) {
	master, minion, stranger := selfSigned(t), selfSigned(t), selfSigned(t)
	for _, kind := range []string{plainTCP, webSocket} {
		with := func(own, trusted string) *Config {
			return configured(kind, "ssl", value.DictOf("certfile", own, "ca_certs", trusted, "cert_reqs", "CERT_REQUIRED"))
		}
		s, good, thief := newServer(t, with(master, minion)), with(minion, master), with(minion, master)
		address, _ := serveEcho(t, s, echo{})
		ask(t, good, address, "hello")
		stolen := tls.Certificate{Certificate: good.asServer.Certificates[0].Certificate, PrivateKey: with(stranger, master).asServer.Certificates[0].PrivateKey}
		thief.asClient.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &stolen, nil }
		for name, c := range map[string]*Config{
			"no TLS": configured(kind), "no certificate": with("", master), "another authority's": with(stranger, master),
			"a certificate without its key": thief, "a minion that trusts another": with(minion, stranger),
		} {
			if try(t, c, address, "hello") == nil {
				t.Errorf("%s: %s was answered", kind, name)
			}
		}
		link := must(good.Dial(t.Context(), address))
		must(link.Write([]byte{0x16}))
		if got := must(io.ReadAll(io.LimitReader(link, 1))); string(got) != "\x16" {
			t.Errorf("%s: the link inside TLS got %x", kind, got)
		}
		link.Close()
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	pair := selfSigned(t)
	for want, opts := range map[string]*value.Dict{
		"no transport 'raet'": value.DictOf("transport", "raet"),
		"zeromq cannot":       value.DictOf("ssl", value.DictOf("certfile", pair)),
		"'ciphers'":           value.DictOf("transport", "tcp", "ssl", value.DictOf("ciphers", "HIGH")),
		"CERT_REQUIRED":       value.DictOf("transport", "tcp", "ssl", value.DictOf("cert_reqs", "yes")),
		"needs a certfile":    value.DictOf("transport", "tcp", "ssl", true),
		"needs ca_certs":      value.DictOf("transport", "tcp", "ssl", value.DictOf("certfile", pair, "cert_reqs", "CERT_REQUIRED")),
	} {
		c, err := Configure(opts)
		if err == nil {
			_, err = c.NewServer(Limits{}, nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestOnlyWebSocketPassesThroughTheProxy(t *testing.T) {
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic YW5uOnB3" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		tunnels.Add(1)
		far := must(net.Dial("tcp", r.Host))
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		must(io.WriteString(near, "HTTP/1.0 200 Connection established\r\n\r\n"))
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()
	through := func(kind string, more ...value.Value) *Config {
		port := proxy.Listener.Addr().(*net.TCPAddr).Port
		return configured(kind, append([]value.Value{"proxy_host", "127.0.0.1", "proxy_port", port, "proxy_username", "ann", "proxy_password", "pw"}, more...)...)
	}
	for _, c := range []struct {
		config  *Config
		tunnels int32
	}{
		{through(webSocket), 1}, {through(webSocket, "ssl", value.DictOf("certfile", selfSigned(t))), 1},
		{through(zeroMQ), 0}, {through(webSocket, "no_proxy", value.NewList("127.0.0.1")), 0},
	} {
		address, _ := serveEcho(t, newServer(t, c.config), echo{})
		if ask(t, c.config, address, "hello"); tunnels.Swap(0) != c.tunnels {
			t.Errorf("%+v: want %d tunnels", c.config.options, c.tunnels)
		}
	}
	if err := try(t, through(webSocket, "proxy_password", "wrong"), "127.0.0.1:1", "hello"); err == nil || !strings.Contains(err.Error(), "407") {
		t.Errorf("a wrong password gives %v", err)
	}
}

func TestTheSourceIsHonouredOrNamed(t *testing.T) {
	address, _ := serveEcho(t, newServer(t, configured(zeroMQ)), echo{})
	ask(t, configured(zeroMQ, "source_address", "127.0.0.1"), address, "hello")
	for option, absent := range map[string]string{"source_address": "192.0.2.1", "source_interface_name": "absent0"} {
		if err := try(t, configured(zeroMQ, option, absent), address, "hello"); err == nil || !strings.Contains(err.Error(), absent) {
			t.Errorf("%s gives %v", option, err)
		}
	}
}

func TestASourcePortIsUsedWhileItIsFree(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	dialled := func(c *Config, as socketType) (from int, hangUp func()) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_, _ = c.dial(ctx, listener.Addr().String(), as) // nobody answers its handshake
		}()
		peer := must(listener.Accept())
		return peer.RemoteAddr().(*net.TCPAddr).Port, func() { cancel(); <-ended; peer.Close() }
	}
	for option, as := range map[string]socketType{"source_ret_port": req, "source_publish_port": sub} {
		port := hosttest.FreePort()
		first, endFirst := dialled(configured(zeroMQ, option, port), as)
		second, endSecond := dialled(configured(zeroMQ, option, port), as)
		if first != port || second == port {
			t.Errorf("with %s %d, it dialled from %d and %d", option, port, first, second)
		}
		endFirst()
		endSecond()
	}
}

func TestKeepAliveFollowsItsOptions(t *testing.T) {
	got := configured(zeroMQ, "tcp_keepalive_intvl", 7, "tcp_keepalive_cnt", 3).keepAlive()
	if want := (net.KeepAliveConfig{Enable: true, Idle: time.Minute, Interval: 7 * time.Second, Count: 3}); got != want || configured(zeroMQ, "tcp_keepalive", false).keepAlive().Enable {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
