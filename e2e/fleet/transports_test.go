package fleet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

// bothWays runs a test over the link, and again in Salt's protocol. way is a line of a minion's configuration.
func bothWays(t *testing.T, test func(t *testing.T, way string)) {
	for _, way := range []string{"brine_link: true\n", "brine_link: false\n"} {
		t.Run(strings.TrimSpace(way), func(t *testing.T) {
			t.Parallel()
			test(t, way)
		})
	}
}

// reconfigure restarts the master with other options.
func reconfigure(f *fleettest.Fleet, config string) {
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(config)
}

// proveWork has a minion run a state that needs its pillar and a file, from a job's own process.
func proveWork(t *testing.T, f *fleettest.Fleet, id, way string) {
	t.Helper()
	f.Write("pillar/top.sls", "base: {'*': [own]}")
	f.Write("pillar/own.sls", "name: {{ grains.id }}")
	f.Write("salt/motd", "Welcome to {{ pillar.name }}")
	f.Write("salt/motd.sls", f.Path(id+".motd")+": {file.managed: [source: 'salt://motd', template: jinja]}")
	if got := f.Run("salt", id, "state.apply", "motd"); got.Status != 0 {
		t.Fatalf("%+v", got)
	}
	if got := ask(f, fleettest.Master, id, "file.read", f.Path(id+".motd")); got != id+": Welcome to "+id {
		t.Errorf("the file holds %q", got)
	}
	if want := "link=" + strings.Fields(way)[1]; !strings.Contains(f.Daemon(id).Log(), want) {
		t.Errorf("the minion did not log %s", want)
	}
}

// selfSigned writes a certificate, which is its own authority, and its key to one file.
func selfSigned(f *fleettest.Fleet, name string) (path string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	certificate := &pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))}
	f.Write(name, string(pem.EncodeToMemory(certificate))+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})))
	return f.Path(name)
}

func TestEachTransportCarriesAFleetThroughARestart(t *testing.T) {
	for _, transport := range []string{"transport: tcp", "transport: ws", "zmq_filtering: true"} {
		t.Run(transport, func(t *testing.T) {
			bothWays(t, func(t *testing.T, way string) {
				f := fleettest.New(t, impatient+transport)
				f.AddMinion("m", way+transport)
				reconfigure(f, impatient+transport)
				f.AwaitPing("m")
				proveWork(t, f, "m", way)
			})
		})
	}
}

func TestTLS(t *testing.T) {
	for _, transport := range []string{"transport: tcp\n", "transport: ws\n"} {
		t.Run(strings.TrimSpace(transport), func(t *testing.T) {
			bothWays(t, func(t *testing.T, way string) {
				f := fleettest.New(t, "")
				master, minion, stranger := selfSigned(f, "master.pem"), selfSigned(f, "minion.pem"), selfSigned(f, "stranger.pem")
				ssl := func(own, trusted string) string {
					return fmt.Sprintf("%sssl: {certfile: %q, ca_certs: %q, cert_reqs: CERT_REQUIRED}", transport, own, trusted)
				}
				reconfigure(f, fmt.Sprintf("%s%sssl: {certfile: %q}", impatient, transport, master))
				f.AddMinion("plain", way+ssl("", master))
				proveWork(t, f, "plain", way)

				// The master's own commands show its certificate, so it must trust that too.
				reconfigure(f, fmt.Sprintf("%s%sssl: {certfile: %q, verify_locations: [%[3]q, %q], cert_reqs: CERT_REQUIRED}", impatient, transport, master, minion))
				f.AddMinion("mutual", way+ssl(minion, master))
				proveWork(t, f, "mutual", way)
				f.StartMinion("stranger", way+ssl(stranger, master)).AwaitLog("Not taking jobs", 1)
				f.StartMinion("wary", way+ssl(minion, stranger)).AwaitLog("unknown authority", 1)
				if keys := f.Run("salt-key", "--out=txt").Stdout; strings.Contains(keys, "stranger") || strings.Contains(keys, "wary") {
					t.Errorf("the keys are %s", keys)
				}
			})
		})
	}
}

func TestWebSocketThroughAProxy(t *testing.T) {
	bothWays(t, func(t *testing.T, way string) {
		f := fleettest.New(t, impatient+"transport: ws")
		var tunnels atomic.Int32
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			port, known := strings.CutPrefix(r.Host, "behind.invalid:") // a name that only the proxy can resolve
			far, err := net.Dial("tcp", "127.0.0.1:"+port)
			if err != nil || !known || r.Method != http.MethodConnect {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			defer far.Close()
			tunnels.Add(1)
			near, _, _ := http.NewResponseController(w).Hijack()
			defer near.Close()
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(near, far) }()
			_, _ = io.Copy(far, near)
		}))
		t.Cleanup(proxy.Close)
		f.AddMinion("m", fmt.Sprintf("%stransport: ws\nmaster: %q\nproxy_host: 127.0.0.1\nproxy_port: %d",
			way, strings.Replace(f.Address, "127.0.0.1", "behind.invalid", 1), proxy.Listener.Addr().(*net.TCPAddr).Port))
		if proveWork(t, f, "m", way); tunnels.Load() == 0 {
			t.Error("the proxy was not used")
		}
	})
}

func TestIPv6(t *testing.T) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback: ", err)
	}
	probe.Close()
	bothWays(t, func(t *testing.T, way string) {
		f := fleettest.New(t, impatient+"ipv6: true\ninterface: '::1'")
		_, port, _ := net.SplitHostPort(f.Address)
		f.AddMinion("m", way+"ipv6: true\nmaster: '::1'\nmaster_port: "+port)
		proveWork(t, f, "m", way)
	})
}

func TestOneMasterServesTwoTransports(t *testing.T) {
	bothWays(t, func(t *testing.T, way string) {
		f := fleettest.New(t, "")
		address := f.AddMaster(second, "") // only for its free ports
		f.Daemon(second).Stop()
		ports := f.Options(second)
		reconfigure(f, fmt.Sprintf("%stransport_opts: {tcp: {ret_port: %d, publish_port: %d}}", impatient, ports.Get("ret_port"), ports.Get("publish_port")))
		f.AddMinion("old", way)
		f.AddMinion("new", fmt.Sprintf("%stransport: tcp\nmaster: %q", way, address))
		if got := ask(f, fleettest.Master, "--static", "*", "test.ping"); strings.Count(got, "True") != 2 {
			t.Errorf("got %q", got)
		}
	})
}
