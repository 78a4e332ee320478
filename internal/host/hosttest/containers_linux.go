//go:build integration

package hosttest

import (
	"fmt"
	"os"
	"syscall"
	"testing"
)

// forContainers gives a container engine a control group of its own, and no setting of the kernel's to change but the network's.
const forContainers = `umount -R /sys/fs/cgroup
mount -o remount,bind,ro /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir $D/net
mount --bind /proc/sys/net $D/net
mount --bind -o ro /proc/sys /proc/sys
mount --bind $D/net /proc/sys/net
mount -t tmpfs fresh /opt
"$0" "$@"`

// WithContainers is Sandboxed, for a test that starts a container engine.
func WithContainers(t *testing.T) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	inside := unshare(t, forContainers, append(rerun(t), fmt.Sprint("-test.v=", testing.Verbose()))...)
	inside.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: freshCgroup(t)}
	out, err := inside.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
	return false
}
