//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// A unit is that of a figure. Less is better, but for a rate.
type unit string

const (
	milliseconds unit = "ms"
	megabytes    unit = "MB"
	times        unit = "times"
	perSecond    unit = "a second"
)

// A figure is one measurement of one implementation.
type figure struct {
	name  string
	value float64
	unit  unit
}

func took(name string, d time.Duration) figure { return figure{name, d.Seconds() * 1000, milliseconds} }

func held(name string, bytes int) figure { return figure{name, float64(bytes) / (1 << 20), megabytes} }

// median repeats a trial at least thrice, and up to 25 times while that has taken less than three seconds.
func median(trial func() (time.Duration, error)) (time.Duration, error) {
	var all []time.Duration
	for began := time.Now(); len(all) < 3 || len(all) < 25 && time.Since(began) < 3*time.Second; {
		d, err := trial()
		if err != nil {
			return 0, err
		}
		all = append(all, d)
	}
	slices.Sort(all)
	return all[len(all)/2], nil
}

// A row is Brine's figure, and Salt's if it was measured.
type row struct {
	figure
	salt float64
}

const tableHead = "| Workload | Brine | Salt | Ratio |\n|---|--:|--:|--:|\n"

// ratio says how many times better Brine did, or is 0 when that cannot be said.
func (r row) ratio() float64 {
	switch {
	case r.value == 0 || r.salt == 0:
		return 0
	case r.unit == perSecond:
		return r.value / r.salt
	}
	return r.salt / r.value
}

func (r row) String() string {
	var salt, ratio string
	if r.salt != 0 {
		salt = rounded(r.salt) + " " + string(r.unit)
	}
	if r.ratio() != 0 {
		ratio = rounded(r.ratio())
	}
	return fmt.Sprintf("| %s | %s %s | %s | %s |", r.name, rounded(r.value), r.unit, salt, ratio)
}

func rounded(n float64) string {
	if n < 10 {
		return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', 0, 64)
}
