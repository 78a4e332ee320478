package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// A gauge is a figure from a daemon's /metrics that must stay flat.
type gauge struct {
	label, metric string
	unit          float64
	slack         float64 // how many units it may rise by chance
}

func gauges() []gauge {
	return []gauge{
		{"RSS MB", "process_resident_memory_bytes", 1 << 20, 4},
		{"heap MB", "go_memstats_heap_alloc_bytes", 1 << 20, 0.5},
		{"goroutines", "go_goroutines", 1, 2},
		{"fds", "process_open_fds", 1, 2},
	}
}

// A patient is a daemon, with its readings after each stage.
type patient struct {
	name     string
	port     int
	readings map[gauge][]float64
}

func (p *patient) config() string { return fmt.Sprint("metrics_listen: 127.0.0.1:", p.port) }

func (p *patient) measure(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/metrics", p.port), nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return p.read(string(page))
}

func (p *patient) read(page string) error {
	if p.readings == nil {
		p.readings = map[gauge][]float64{}
	}
	for _, g := range gauges() {
		var reading float64
		_, rest, _ := strings.Cut(page, "\n"+g.metric+" ")
		if _, err := fmt.Sscan(rest, &reading); err != nil {
			return fmt.Errorf("the %s's metrics lack %s: %w", p.name, g.metric, err)
		}
		p.readings[g] = append(p.readings[g], reading/g.unit)
	}
	return nil
}

func (p *patient) heading() string {
	row := fmt.Sprintf("%9s:", p.name)
	for _, g := range gauges() {
		row += fmt.Sprintf("%11s", g.label)
	}
	return row
}

func (p *patient) latest() string {
	row := strings.Repeat(" ", 10)
	for _, g := range gauges() {
		row += fmt.Sprintf("%11.3g", p.readings[g][len(p.readings[g])-1])
	}
	return row
}

// growth fails if each of the last three readings is well above all of the first three.
func (p *patient) growth() (err error) {
	const few = 3
	for _, g := range gauges() {
		all := p.readings[g]
		if early, late := slices.Max(all[:few]), slices.Min(all[len(all)-few:]); late > early+g.slack {
			err = errors.Join(err, fmt.Errorf("the %s grew: %s went from %.3g to %.3g", p.name, g.label, early, late))
		}
	}
	return err
}
