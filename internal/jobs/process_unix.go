//go:build unix

package jobs

import (
	"context"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-project/brine/internal/host/proc"
)

// signalFamily signals a process and its descendants, which may have process groups of their own.
func signalFamily(pid, signal int) error {
	parentOf, err := parents()
	if err != nil {
		return err
	}
	children := map[int][]int{}
	for child, parent := range parentOf {
		children[parent] = append(children[parent], child)
	}
	if err := syscall.Kill(pid, syscall.Signal(signal)); err != nil {
		return err
	}
	for family := children[pid]; len(family) > 0; family = family[1:] {
		_ = syscall.Kill(family[0], syscall.Signal(signal)) // it may have ended since
		family = append(family, children[family[0]]...)
		delete(children, family[0])
	}
	return nil
}

// ps prints two columns. Each has an -o of its own, as FreeBSD takes all that follows "=" for a heading.
func ps(first, second string, selection ...string) (string, error) {
	tool := proc.Tool(append([]string{"ps", "-o", first + "=", "-o", second + "="}, selection...)...)
	tool.Env = append(tool.Env, "TZ=UTC")
	return tool.Output(context.Background())
}

// birthByPS is birthOf for a system without /proc.
func birthByPS(pid int) string {
	out, _ := ps("stat", "lstart", "-p", strconv.Itoa(pid)) // it fails for a process that has gone
	if words := strings.Fields(out); len(words) > 1 && words[0][0] != 'Z' {
		return strings.Join(words[1:], " ")
	}
	return ""
}

// parentsByPS is parents for a system without /proc.
func parentsByPS() (map[int]int, error) {
	out, err := ps("pid", "ppid", "-A")
	parentOf := map[int]int{}
	for words := strings.Fields(out); len(words) >= 2; words = words[2:] {
		child, childErr := strconv.Atoi(words[0])
		if parent, parentErr := strconv.Atoi(words[1]); childErr == nil && parentErr == nil {
			parentOf[child] = parent
		}
	}
	return parentOf, err
}
