package snmp

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gosnmp/gosnmp"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/peertest"
	"github.com/brine-project/brine/internal/value"
)

func oid(text string) OID {
	parsed, _ := ParseOID(text)
	return parsed
}

// scripted is an agent that turns each request into its reply, or stays silent.
func scripted(t *testing.T, timeout float64, answer func(*gosnmp.SnmpPacket) bool) *Session {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			if packet, err := new(gosnmp.GoSNMP).SnmpDecodePacket(buffer[:n]); err == nil && answer(packet) {
				packet.PDUType = gosnmp.GetResponse
				reply, _ := packet.MarshalMsg()
				_, _ = socket.WriteTo(reply, from)
			}
		}
	}()
	extras := value.DictOf("port", socket.LocalAddr().(*net.UDPAddr).Port, "timeout", timeout, "retries", 50)
	return peertest.MustConnect(t, Open, device.Login{Host: "127.0.0.1", Extras: extras})
}

func TestAWalkEndsWhateverTheAgentDoes(t *testing.T) {
	var count uint32
	for words, answer := range map[string]func(*gosnmp.SnmpPacket){
		"went back": func(p *gosnmp.SnmpPacket) { p.Variables[0].Name = "1.3.6.1" },
		"GenErr":    func(p *gosnmp.SnmpPacket) { p.Error = gosnmp.GenErr },
		"limit of 32 MiB": func(p *gosnmp.SnmpPacket) {
			count++
			p.Variables[0] = gosnmp.SnmpPDU{Name: OID{1, 3, 6, count}.String(), Type: gosnmp.OctetString, Value: strings.Repeat("x", 9000)}
		},
	} {
		_, err := scripted(t, 30, func(p *gosnmp.SnmpPacket) bool { answer(p); return true }).Walk(t.Context(), 0, oid("1.3.6"))
		peertest.WantError(t, err, words)
	}
}

func TestAWriteIsSentOnce(t *testing.T) {
	var sets atomic.Int32
	s := scripted(t, 0.2, func(p *gosnmp.SnmpPacket) bool {
		if p.PDUType == gosnmp.SetRequest {
			sets.Add(1)
		}
		return p.PDUType != gosnmp.SetRequest
	})
	assignment, _ := Assign(oid("1.3.6.1"), "string", "x")
	_, _, err := s.Set(t.Context(), []Assignment{assignment}, false)
	peertest.WantError(t, err, "did not answer")
	if _, err := s.Get(t.Context(), oid("1.3.6.1")); err != nil || sets.Load() != 1 {
		t.Errorf("it was sent %d times; %v", sets.Load(), err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for words, extras := range map[string]*value.Dict{
		"did you mean 'community'": value.DictOf("comunity", "x"),
		"use one of v1, v2c, v3":   value.DictOf("version", "2"),
		"'priv' without 'auth'":    value.DictOf("version", "v3", "priv", value.DictOf("method", "aes")),
		"'auth' needs a password":  value.DictOf("version", "v3", "auth", value.DictOf("method", "md5")),
	} {
		_, err := newClient(device.Login{Credentials: device.Credentials{Username: "ops"}, Extras: extras})
		peertest.WantError(t, err, words)
	}
	_, err := ParseOID("sysName.0")
	peertest.WantError(t, err, "reads no MIBs")
	_, err = Assign(oid("1.3"), "integer", "up")
	peertest.WantError(t, err, "not of the type integer")
}

func TestTimeTicksReadAsInPython(t *testing.T) {
	for ticks, want := range map[uint32]string{0: "0:00:00", 6105: "0:01:01.050000", 9000000: "1 day, 1:00:00", 4294967295: "497 days, 2:27:52.950000"} {
		if got := timedelta(ticks); got != want {
			t.Errorf("%d gave %s, want %s", ticks, got, want)
		}
	}
}
