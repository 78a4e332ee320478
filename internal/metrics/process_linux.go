package metrics

import (
	"fmt"
	"os"
	"syscall"
)

func writeKernel(p *Page) {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		p.Counter("process_cpu_seconds_total", "Processor time of the daemon, without its children.").Sample(float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9)
	}
	var virtual, resident int
	statm, _ := os.ReadFile("/proc/self/statm") // then it does not scan
	if _, err := fmt.Sscan(string(statm), &virtual, &resident); err == nil {
		p.Gauge("process_resident_memory_bytes", "Resident memory.").Count(resident * os.Getpagesize())
	}
	if open, err := os.ReadDir("/proc/self/fd"); err == nil {
		p.Gauge("process_open_fds", "Open files and connections.").Count(len(open))
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		p.Gauge("process_max_fds", "The limit on open files and connections.").Sample(float64(limit.Cur))
	}
}
