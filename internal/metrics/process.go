package metrics

import (
	"runtime"
	"time"

	"github.com/brine-project/brine/internal/version"
)

// writeProcess uses the names that Prometheus's own library gives these figures.
func writeProcess(p *Page, started time.Time) {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	p.Gauge("brine_build_info", "Always 1, with the release.", "version").Sample(1, version.Brine)
	p.Gauge("go_goroutines", "Goroutines that exist.").Count(runtime.NumGoroutine())
	p.Gauge("go_memstats_heap_alloc_bytes", "Heap that is allocated, garbage included.").Sample(float64(memory.HeapAlloc))
	p.Gauge("go_memstats_heap_inuse_bytes", "Heap in spans that are in use.").Sample(float64(memory.HeapInuse))
	p.Gauge("go_memstats_stack_inuse_bytes", "Memory in stacks.").Sample(float64(memory.StackInuse))
	p.Gauge("process_start_time_seconds", "When the daemon started, in Unix time.").Sample(float64(started.Unix()))
	writeKernel(p)
}
