package metrics

import (
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

const buckets = 13

// bounds are the upper ends of the buckets, in seconds.
func bounds() [buckets]float64 {
	return [...]float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600}
}

// A Histogram counts durations. Its zero value is ready, and it is safe for concurrent use.
type Histogram struct {
	counts [buckets + 1]atomic.Int64
	micros atomic.Int64
}

// Since counts the time from then until now.
func (h *Histogram) Since(then time.Time) {
	took, ends := time.Since(then), bounds()
	i, _ := slices.BinarySearch(ends[:], took.Seconds())
	h.counts[i].Add(1)
	h.micros.Add(took.Microseconds())
}

// Histogram starts a metric whose samples are written by Family.Spread.
func (p *Page) Histogram(name, help string, labels ...string) Family {
	return p.family("histogram", name, help, labels)
}

// Spread writes a histogram, with a value for each of the family's labels.
func (f Family) Spread(h *Histogram, values ...string) {
	bucket := Family{f.page, f.name + "_bucket", append(slices.Clip(f.labels), "le")}
	var total int64
	for i := range h.counts {
		end := "+Inf"
		if i < buckets {
			end = strconv.FormatFloat(bounds()[i], 'f', -1, 64)
		}
		total += h.counts[i].Load()
		bucket.Sample(float64(total), append(slices.Clip(values), end)...)
	}
	Family{f.page, f.name + "_sum", f.labels}.Sample(float64(h.micros.Load())/1e6, values...)
	Family{f.page, f.name + "_count", f.labels}.Sample(float64(total), values...)
}
