package ps

import (
	"cmp"
	"context"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// totals returns the number after the first word of each of a file's lines.
func (m module) totals(file string) (map[string]int64, error) {
	data, err := fs.ReadFile(m.proc, file)
	found := map[string]int64{}
	for line := range strings.Lines(string(data)) {
		if words := strings.Fields(line); len(words) > 1 {
			number, _ := strconv.ParseInt(words[1], 10, 64)
			if words[len(words)-1] == "kB" {
				number *= 1024
			}
			found[strings.TrimSuffix(words[0], ":")] = number
		}
	}
	return found, err
}

func (m module) processors(context.Context, *fn.Job, fn.NoArgs) (count int, _ error) {
	lines, err := m.totals("stat")
	for name := range lines {
		if strings.HasPrefix(name, "cpu") && name != "cpu" {
			count++
		}
	}
	return count, err
}

func (m module) bootTime(context.Context, *fn.Job, fn.NoArgs) (int64, error) {
	lines, err := m.totals("stat")
	return lines["btime"], err
}

func (m module) totalMemory(context.Context, *fn.Job, fn.NoArgs) (int64, error) {
	sizes, err := m.totals("meminfo")
	return sizes["MemTotal"], err
}

func withPercent(sizes map[string]int64, taken int64) value.Value {
	described := value.From(sizes).(*value.Dict)
	described.Set("percent", math.Round(1000*float64(taken)/float64(max(1, sizes["total"])))/10)
	return described
}

func (m module) memory(context.Context, *fn.Job, fn.NoArgs) (value.Value, error) {
	s, err := m.totals("meminfo")
	total, cached := s["MemTotal"], s["Cached"]+s["SReclaimable"]
	return withPercent(map[string]int64{
		"total": total, "available": s["MemAvailable"], "used": total - s["MemFree"] - s["Buffers"] - cached, "free": s["MemFree"],
		"active": s["Active"], "inactive": s["Inactive"], "buffers": s["Buffers"], "cached": cached, "shared": s["Shmem"], "slab": s["Slab"],
	}, total-s["MemAvailable"]), err
}

func (m module) swap(context.Context, *fn.Job, fn.NoArgs) (value.Value, error) {
	s, err := m.totals("meminfo")
	pages, pagesErr := m.totals("vmstat")
	used, page := s["SwapTotal"]-s["SwapFree"], int64(os.Getpagesize())
	return withPercent(map[string]int64{"total": s["SwapTotal"], "used": used, "free": s["SwapFree"], "sin": page * pages["pswpin"], "sout": page * pages["pswpout"]}, used), cmp.Or(err, pagesErr)
}
