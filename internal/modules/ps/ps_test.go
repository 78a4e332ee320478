package ps

import (
	"slices"
	"testing"
	"testing/fstest"
)

func TestNamesThatTheKernelCutsShort(t *testing.T) {
	m := module{proc: fstest.MapFS{
		"1/comm": {Data: []byte("systemd-journal\n")}, "1/cmdline": {Data: []byte("/lib/systemd/systemd-journald\x00-v\x00")},
		"2/comm": {Data: []byte("unattended-upgr\n")}, "2/cmdline": {Data: []byte("/usr/bin/python3\x00unattended-upgrade\x00")},
		"3/comm": {Data: []byte("nginx\n")}, "3/cmdline": {Data: []byte("nginx: worker process\x00")},
	}}
	if names := []string{m.name(1), m.name(2), m.name(3)}; !slices.Equal(names, []string{"systemd-journald", "unattended-upgr", "nginx"}) {
		t.Errorf("got the names %q", names)
	}
}
