//go:build integration

package hosttest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const insideVariable = "BRINE_TEST_SANDBOX"

// throwaway covers the system's folders with overlays, in new namespaces. $D is a scratch folder.
const throwaway = `mount -t tmpfs scratch $D
for top in etc usr var home; do
	mkdir $D/$top $D/$top.work
	mount -t overlay overlay -o lowerdir=/$top,upperdir=$D/$top,workdir=$D/$top.work /$top
done
mount -t tmpfs -o mode=755 fresh /run
`

// bootSystemd makes systemd the first process, with no stock unit and nothing of the machine's to write to.
const bootSystemd = `umount -R /sys/fs/cgroup
mount -o remount,bind,ro /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --bind -o ro /proc/sys /proc/sys
mkdir $D/dev
for node in null zero random urandom; do cp -a /dev/$node $D/dev/; done
mount --bind $D/dev /dev
for folder in /etc/systemd/system /lib/systemd/system /lib/systemd/system-generators; do mount -t tmpfs empty $folder; done
for target in default sysinit basic multi-user; do printf '[Unit]\nDefaultDependencies=no\n' > /lib/systemd/system/$target.target; done
exec env container=test /lib/systemd/systemd --system --log-target=null
`

func unshare(t *testing.T, script string, args ...string) *exec.Cmd {
	flags := []string{"--mount", "--net", "--uts", "--ipc", "--cgroup", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", throwaway + script}
	command := exec.Command("unshare", append(flags, args...)...)
	command.Env = append(os.Environ(), "D="+t.TempDir(), insideVariable+"=1")
	return command
}

func rerun(t *testing.T) []string { return []string{os.Args[0], "-test.run=^" + t.Name() + "$"} }

// Inside reports whether this is the run on a throwaway copy.
func Inside() bool { return os.Getenv(insideVariable) != "" }

// Sandboxed runs the calling test again on a throwaway copy of the machine, and reports whether this is that run.
// That is given the flags, and under -v its log is shown.
func Sandboxed(t *testing.T, flags ...string) bool {
	if Inside() {
		return true
	}
	flags = append(flags, fmt.Sprint("-test.v=", testing.Verbose()))
	out, err := unshare(t, `"$0" "$@"`, append(rerun(t), flags...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
	return false
}

// UnderSystemd is Sandboxed, with a real systemd as the first process.
func UnderSystemd(t *testing.T) bool {
	if Inside() {
		return true
	}
	var log strings.Builder
	boot := unshare(t, bootSystemd)
	boot.Stderr, boot.SysProcAttr = &log, &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: freshCgroup(t)}
	if err := boot.Start(); err != nil {
		t.Fatal(err)
	}
	stop := func() { _, _ = boot.Process.Kill(), boot.Wait() }
	defer stop()
	for range 200 {
		time.Sleep(50 * time.Millisecond)
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", boot.Process.Pid))
		first := strings.TrimSpace(string(children))
		if name, _ := os.ReadFile("/proc/" + first + "/comm"); string(name) != "systemd\n" {
			continue
		}
		if _, err := os.Stat("/proc/" + first + "/root/run/systemd/private"); err == nil {
			inside := exec.Command("nsenter", append([]string{"--all", "--target", first}, rerun(t)...)...)
			inside.Env = boot.Env
			if out, err := inside.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			return false
		}
	}
	stop()
	t.Fatalf("systemd did not start\n%s", &log)
	return false
}

// freshCgroup makes a child of this process's control group, to be removed when the test ends.
func freshCgroup(t *testing.T) (fd int) {
	mounts, err := exec.Command("findmnt", "--noheadings", "--first-only", "--types", "cgroup2", "--output", "TARGET").Output()
	if err != nil {
		t.Fatal("no cgroup2 hierarchy: ", err)
	}
	membership, _ := os.ReadFile("/proc/self/cgroup")
	_, own, _ := strings.Cut(string(membership), "0::")
	dir, err := os.MkdirTemp(strings.TrimSpace(string(mounts))+strings.TrimSpace(own), "brine-test-")
	if err != nil {
		t.Fatal(err)
	}
	group, err := os.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		group.Close()
		for range 100 { // its processes take a moment to die
			var groups []string
			_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.IsDir() {
					groups = append(groups, path)
				}
				return nil
			})
			if len(groups) == 0 {
				return
			}
			for _, path := range slices.Backward(groups) {
				_ = os.Remove(path)
			}
			time.Sleep(20 * time.Millisecond)
		}
		t.Errorf("%s could not be removed", dir)
	})
	return int(group.Fd())
}
