package output

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pytext"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

type colour uint8

const (
	reset colour = iota
	red
	lightRed
	green
	lightGreen
	lightYellow
	blue
	lightBlue
	magenta
	lightMagenta
	cyan
	darkGray
	lightGray
	white
	colourCount
)

// palette holds each colour's escape sequence; all are empty when colour is off.
type palette [colourCount]string

func paletteFor(opts *value.Dict, terminal bool) (colours palette, err error) {
	if !option(opts, "force_color", false) && (option(opts, "no_color", false) || !option(opts, "color", terminal)) {
		return colours, nil
	}
	theme, err := readTheme(opts.Text("color_theme"))
	for c, standard := range [colourCount]struct{ name, code string }{
		reset: {"ENDC", "0;0"}, red: {"RED", "0;31"}, lightRed: {"LIGHT_RED", "0;1;31"},
		green: {"GREEN", "0;32"}, lightGreen: {"LIGHT_GREEN", "0;1;32"}, lightYellow: {"LIGHT_YELLOW", "0;1;33"},
		blue: {"BLUE", "0;34"}, lightBlue: {"LIGHT_BLUE", "0;1;34"},
		magenta: {"MAGENTA", "0;35"}, lightMagenta: {"LIGHT_MAGENTA", "0;1;35"}, cyan: {"CYAN", "0;36"},
		darkGray: {"DARK_GRAY", "0;1;30"}, lightGray: {"LIGHT_GRAY", "0;37"}, white: {"WHITE", "0;1;37"},
	} {
		if code, ok := theme.Lookup(standard.name); ok {
			standard.code = value.Str(code)
		}
		colours[c] = "\x1b[" + standard.code + "m"
	}
	return colours, err
}

func readTheme(path string) (*value.Dict, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading color_theme: %w", err)
	}
	source := &diag.Source{Name: path, Text: string(data)}
	loaded, err := yaml.LoadPlain(source.Text, source, yaml.Limits{})
	theme, _ := loaded.(*value.Dict)
	return theme, err
}

// printer gathers the text of one result.
type printer struct {
	strings.Builder
	opts       *value.Dict
	colours    palette
	neutralise bool // so that a minion's text cannot drive the operator's terminal
	failed     bool
}

// aside returns the text that show prints, instead of adding it to p's.
func (p *printer) aside(show func(*printer)) string {
	other := &printer{opts: p.opts, colours: p.colours, neutralise: p.neutralise}
	show(other)
	return strings.TrimRight(other.String(), " \n")
}

func (p *printer) pad(width int) {
	for range width {
		p.WriteByte(' ')
	}
}

func (p *printer) text(texts ...string) {
	for _, text := range texts {
		if p.neutralise {
			text = strings.ReplaceAll(text, "\x1b", "?")
		}
		p.WriteString(text)
	}
}

func (p *printer) paint(c colour, texts ...string) {
	p.WriteString(p.colours[c])
	p.text(texts...)
	p.WriteString(p.colours[reset])
}

func (p *printer) line(indent int, c colour, texts ...string) {
	p.pad(indent)
	p.paint(c, texts...)
	p.WriteByte('\n')
}

const lineWidth = 80

func width(text string) int { return utf8.RuneCountInString(text) }

func splitLines(text string) []string { return slices.Collect(pytext.Lines(text, false)) }
