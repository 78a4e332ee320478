package status

import (
	"context"
	"math/big"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func (m module) cpuinfo(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	text, err := m.read("cpuinfo")
	info := &value.Dict{}
	for line := range strings.Lines(text) {
		if name, rest, found := strings.Cut(line, ":"); found && strings.TrimSpace(name) == "flags" {
			info.Set("flags", value.Strings(strings.Fields(rest)))
		} else if found {
			info.Set(strings.TrimSpace(name), strings.TrimSpace(rest))
		}
	}
	return info, err
}

// figures names the words of a row. Those that are numbers become numbers.
func figures(names string, words []string) *value.Dict {
	row := &value.Dict{}
	for i, name := range strings.Fields(names) {
		if number, isNumber := new(big.Int).SetString(words[i], 10); isNumber {
			row.Set(name, value.Int(number))
		} else {
			row.Set(name, words[i])
		}
	}
	return row
}

// table reads the rows of a file that have all the columns, by the word in the column key.
func (m module) table(file, columns string, key int) (*value.Dict, error) {
	text, err := m.read(file)
	rows := &value.Dict{}
	for line := range strings.Lines(text) {
		if words := strings.Fields(strings.Replace(line, ":", " ", 1)); len(words) >= len(strings.Fields(columns)) && !strings.Contains(line, "|") {
			rows.Set(words[key], figures(columns, words))
		}
	}
	return rows, err
}

func (m module) vmstats(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	counters, err := m.table("vmstat", "name count", 0)
	for _, name := range counters.Names() {
		counters.Set(name, counters.Dict(name).Get("count"))
	}
	return counters, err
}

func (m module) netdev(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	return m.table("net/dev", `iface rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
		tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`, 0)
}

func (m module) diskstats(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	return m.table("diskstats", `major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed
		writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`, 2)
}
