package memory

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// unmapIdleCode lets go of the pages of the program that start-up and the last job have touched, which are most
// of what is resident. They stay in the page cache, where the kernel may now take them first, and come back on use.
func unmapIdleCode() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without /proc there is nothing to do
	var start, end uintptr
	var readOnlyFile bool
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 5 && strings.Contains(fields[0], "-"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnlyFile = err == nil && !strings.Contains(fields[1], "w") && fields[4] != "0"
		case readOnlyFile && len(fields) == 3 && fields[0] == "Anonymous:" && fields[1] == "0": // no relocation or breakpoint would be lost
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED) // it is only advice
		}
	}
}
