//go:build unix

package states_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/brine-project/brine/internal/modules/archive"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/minion"
	"github.com/brine-project/brine/internal/modules/network"
)

func TestPacking(t *testing.T) {
	h := newTestHost(t, false)
	h.sh("mkdir -p app/sub; echo a > app/sub/a; echo b > b")
	h.calls(archive.New(h.machine.Accounts, h.sources), [][2]string{
		{"zip {zip_file: '@/x.zip', sources: 'ap*,b', cwd: '@/'}", `^\['app/', 'app/sub/', 'app/sub/a', 'b'\]$`},
		{"unzip ['@/x.zip', '@/home']", "app/sub/a"},
		{"zip ['@/y.zip', '@/none']", "error: .*does not exist"},
		{"gzip ['@/b']", `^\[\]$`},
		{"gunzip {gzipfile: '@/b.gz', options: -c}", `^\['b'\]$`},
	})
	h.sh("cmp app/sub/a home/app/sub/a; test ! -e y.zip")
}

func TestMovingIntoADirectory(t *testing.T) {
	h := newTestHost(t, false)
	h.sh("echo new > f; echo old > home/f")
	h.calls(file.New(h.view, h.machine.Accounts), [][2]string{{"move ['@/f', '@/home']", "error: .*exists already"}, {"move ['@/f', '@/srv']", "'result': True"}})
	h.sh("is $(cat home/f) old; is $(cat srv/f) new")
}

func TestFATByAnotherName(t *testing.T) {
	setup := standIns(t, map[string]string{"blkid": "echo vfat"}) + "touch image"
	run(t, []example{{name: "not formatted again", setup: setup, state: "blockdev.formatted {name: '@/image', fs_type: fat, force: true}", changes: "{}"}})
}

func TestTheLocalMastersMinions(t *testing.T) {
	h := newTestHost(t, false)
	h.sh("mkdir -p master/minions; cd master/minions; touch B a .hidden")
	h.job.Opts().Set("pki_dir", h.dir+"/minion")
	h.calls(minion.New(), [][2]string{{"list {}", `^\{'minions': \['a', 'B'\], 'minions_pre': \[\],`}})
}

func TestConnecting(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	h, call := newTestHost(t, false), fmt.Sprintf("connect [127.0.0.1, %d]", listener.Addr().(*net.TCPAddr).Port)
	h.calls(network.Probes(h.machine), [][2]string{{call, "'result': True"}})
	listener.Close()
	h.calls(network.Probes(h.machine), [][2]string{{call, "'result': False"}})
}
