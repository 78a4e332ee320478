package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlySteadyGrowthFails(t *testing.T) {
	for want, goroutines := range map[string][]int{
		"<nil>":                         {20, 21, 20, 90, 20, 20, 60},
		"goroutines went from 22 to 26": {20, 21, 22, 24, 26, 28, 30},
	} {
		p := &patient{name: "master"}
		for _, count := range goroutines {
			page := fmt.Sprint("#\nprocess_resident_memory_bytes 3e+07\ngo_memstats_heap_alloc_bytes 1000\nprocess_open_fds 9\ngo_goroutines ", count)
			if err := p.read(page); err != nil {
				t.Fatal(err)
			}
		}
		if got := fmt.Sprint(p.growth()); !strings.Contains(got, want) {
			t.Errorf("%v gave %s", goroutines, got)
		}
	}
}
