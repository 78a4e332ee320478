// Package metrics serves a daemon's figures in Prometheus's text format. There is no registry:
// whoever owns a figure writes it to a Page when it is asked for, so nothing works between scrapes.
package metrics

import (
	"bytes"
	"strconv"
	"strings"
)

// A Page is the answer to one scrape.
type Page struct{ text bytes.Buffer }

// A Family takes the samples of one metric, until the page is given the next.
type Family struct {
	page   *Page
	name   string
	labels []string
}

// Counter starts a metric that only grows.
func (p *Page) Counter(name, help string, labels ...string) Family {
	return p.family("counter", name, help, labels)
}

// Gauge starts a metric that goes up and down.
func (p *Page) Gauge(name, help string, labels ...string) Family {
	if strings.HasSuffix(name, "_total") { // a name that dashboards fix, and that Prometheus's linter keeps for counters
		return p.family("untyped", name, help, labels)
	}
	return p.family("gauge", name, help, labels)
}

func (p *Page) family(kind, name, help string, labels []string) Family {
	p.text.WriteString("# HELP " + name + " " + help + "\n# TYPE " + name + " " + kind + "\n")
	return Family{p, name, labels}
}

// Sample writes a figure, with a value for each of the family's labels.
func (f Family) Sample(figure float64, values ...string) {
	line := append(f.page.text.AvailableBuffer(), f.name...)
	separator := byte('{')
	for i, label := range f.labels {
		line = append(append(append(line, separator), label...), '=')
		line, separator = appendQuoted(line, values[i]), ','
	}
	if len(f.labels) > 0 {
		line = append(line, '}')
	}
	line = strconv.AppendFloat(append(line, ' '), figure, 'f', -1, 64)
	f.page.text.Write(append(line, '\n'))
}

// Count is Sample for a whole number.
func (f Family) Count(n int, values ...string) { f.Sample(float64(n), values...) }

// Flag is Sample for 1 or 0.
func (f Family) Flag(set bool, values ...string) {
	if set {
		f.Sample(1, values...)
	} else {
		f.Sample(0, values...)
	}
}

// appendQuoted uses the format's only three escapes.
func appendQuoted(line []byte, text string) []byte {
	line = append(line, '"')
	for _, c := range []byte(text) {
		switch c {
		case '\\', '"':
			line = append(line, '\\', c)
		case '\n':
			line = append(line, '\\', 'n')
		default:
			line = append(line, c)
		}
	}
	return append(line, '"')
}
