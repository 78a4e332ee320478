package minion

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

// outsideUnit returns the words that start this program in a systemd scope of its own. It
// returns nil unless the daemon is a service whose restart would kill the jobs' processes.
func outsideUnit() []string {
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there is no systemd
	var unit string
	for line := range strings.Lines(string(groups)) {
		if name := path.Base(strings.TrimSpace(line)); strings.HasSuffix(name, ".service") {
			unit = name
		}
	}
	run, err := exec.LookPath("systemd-run")
	if err != nil || unit == "" || os.Geteuid() != 0 {
		return nil
	}
	shown, err := exec.Command("systemctl", "show", "--property=KillMode,MainPID", "--", unit).Output()
	settings := strings.Fields(string(shown))
	if err != nil || !slices.Contains(settings, fmt.Sprint("MainPID=", os.Getpid())) || slices.Contains(settings, "KillMode=process") {
		return nil
	}
	return []string{run, "--scope", "--quiet", "--collect", "--description=Brine job", fmt.Sprintf("/proc/%d/exe", os.Getpid()), "minion"}
}
