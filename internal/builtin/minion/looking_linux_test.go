package minion_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

func expect(t *testing.T, patterns [][2]string) {
	t.Helper()
	tr := newTree(t, &txtar.Archive{})
	for _, pair := range patterns {
		if got := tr.call(pair[0]); !regexp.MustCompile(pair[1]).MatchString(got) {
			t.Errorf("%s gave %s, want %s", pair[0], got, pair[1])
		}
	}
}

func TestStatusAndDisk(t *testing.T) {
	expect(t, [][2]string{
		{"status.time %Y!%m", `^2\d{3}![01]\d$`},
		{"status.uptime", `^\{'seconds': [1-9]\d*, 'since_iso': '2.*'time': '\d+:\d+'\}$`},
		{"status.loadavg", `^\{'1-min': \d+\.\d+, '5-min'`},
		{"status.meminfo", `'MemTotal': \{'value': '[1-9]\d+', 'unit': 'kB'\}`},
		{"status.cpuinfo", `'processor': '\d+'`},
		{"status.vmstats", `'pgfault': [1-9]`},
		{"status.netdev", `'lo': \{'iface': 'lo', 'rx_bytes': \d+,`},
		{"ps.num_cpus", `^[1-9]\d*$`},
		{"ps.boot_time", `^[1-9]\d{9}$`},
		{"ps.virtual_memory", `'total': [1-9]\d{7}.*'percent': \d+\.\d\}$`},
		{"disk.usage a", `'/': \{'filesystem': '.+?', '1K-blocks': '\d+', 'used': '\d+', 'available': '\d+', 'capacity': '\d+%'\}`},
		{"disk.percent /no/such", `^error: /no/such is not a mount point`},
	})
}

func TestFindingAndSignallingAProcess(t *testing.T) {
	mark := "mark" + rand.Text()
	child := exec.Command("sh", "-c", "read line", mark)
	if _, err := child.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	pid := child.Process.Pid
	for ready := false; !ready; time.Sleep(time.Millisecond) { // its command line appears a moment after exec
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		ready = len(line) > 0
	}
	expect(t, [][2]string{
		{"ps.pgrep " + mark, `^None$`},
		{fmt.Sprintf("ps.pgrep %s full=True user=%d", mark, os.Getuid()), fmt.Sprintf(`^\[%d\]$`, pid)},
		{"ps.pkill " + mark + " full=True", fmt.Sprintf(`^\{'killed': \[%d\]\}$`, pid)},
	})
	if err := child.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the child ended with %v", err)
	}
}

// serveDNS answers each question with the record of its type, if it has one.
func serveDNS(t *testing.T, records map[byte]string) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		const header = 12
		for query := make([]byte, 512); ; {
			_, from, err := conn.ReadFrom(query)
			if err != nil {
				return
			}
			question := query[header : header+slices.Index(query[header:], 0)+5]
			kind := question[len(question)-3]
			reply := slices.Concat(query[:2], []byte{0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, question)
			if data, ok := records[kind]; ok {
				reply[7] = 1
				reply = append(append(reply, 0xc0, header, 0, kind, 0, 1, 0, 0, 0, 60, 0, byte(len(data))), data...)
			}
			_, _ = conn.WriteTo(reply, from)
		}
	}()
	return conn.LocalAddr().String()
}

func TestDNS(t *testing.T) {
	const a, ns, ptr, mx, txt = 1, 2, 12, 15, 16
	at := " shop.test nameserver=" + serveDNS(t, map[byte]string{
		a: "\xc0\x00\x02\x07", ns: "\x02ns\x04test\x00", mx: "\x00\x0a\x04mail\x04test\x00", txt: "\x03a b", ptr: "\x03www\x04test\x00",
	})
	expect(t, [][2]string{
		{"dnsutil.A" + at, `^\['192.0.2.7'\]$`},
		{"dig.PTR" + strings.Replace(at, "shop.test", "192.0.2.7", 1), `^\['www.test.'\]$`},
		{"dig.CNAME" + at, `^('')?$`},
		{"dig.check_ip 10.0.0.0/33", `^False$`},
		{"dig.AAAA" + at, `^\[\]$`},
		{"dig.MX" + at, `^\[\['10', 'mail.test.'\]\]$`},
		{"dig.NS" + at, `^\['192.0.2.7'\]$`},
		{"dig.TXT" + at, `^\['"a b"'\]$`},
		{"dnsutil.serial shop update=True", `^2\d{7}01$`},
		{"dnsutil.serial shop update=True", `^2\d{7}02$`},
		{"dnsutil.serial shop", `^2\d{7}02$`},
	})
}
