package jobs

import (
	"os"
	"strconv"
	"strings"
)

// The fields of /proc/PID/stat, counted from the one after the program's name.
const (
	stateField  = 0
	parentField = 1
	startField  = 19
)

// statOf returns the fields of a live process, or nil.
func statOf(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // a process that has gone has no fields
	text := string(data)
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) <= startField || fields[stateField] == "Z" {
		return nil
	}
	return fields
}

// birthOf returns a text that no other process with this id has had, or "" if it is not alive.
func birthOf(pid int) string {
	fields := statOf(pid)
	if fields == nil {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, the start time is nearly as good
	return strings.TrimSpace(string(boot)) + "/" + fields[startField]
}

// parents maps each process to its parent.
func parents() (map[int]int, error) {
	entries, err := os.ReadDir("/proc")
	parentOf := map[int]int{}
	for _, entry := range entries {
		child, _ := strconv.Atoi(entry.Name())
		if fields := statOf(child); fields != nil {
			parentOf[child], _ = strconv.Atoi(fields[parentField])
		}
	}
	return parentOf, err
}
