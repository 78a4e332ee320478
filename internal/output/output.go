// Package output holds Salt's outputters, which turn results into text for
// people and scripts.
package output

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Write prints data with the outputter that the option `output` names, or else
// format, or else nested. It appends to the option output_file, when that is
// set, instead of writing to w. Colour is used on a terminal, unless the
// options color, force_color or no_color say otherwise.
func Write(w io.Writer, format string, data value.Value, opts *value.Dict) error {
	return WriteResult(w, format, data, opts, 0)
}

// WriteResult is Write for a job's result, which nested shows in red unless retcode is 0.
func WriteResult(w io.Writer, format string, data value.Value, opts *value.Dict, retcode int) error {
	file := opts.Text("output_file")
	// A configured highstate would garble every result that is not a state run.
	if chosen := opts.Text("output"); chosen != "" && (chosen != "highstate" || format == "") {
		format = chosen
	}
	text, err := render(format, data, opts, file == "" && isTerminal(w), retcode != 0)
	if err != nil {
		return err
	}
	return WriteText(w, text, opts)
}

// WriteText prints what an outputter made, or appends it to the option output_file.
func WriteText(w io.Writer, text string, opts *value.Dict) (err error) {
	switch file := opts.Text("output_file"); {
	case file != "":
		return appendTo(file, text)
	case text != "":
		_, err = io.WriteString(w, text+"\n")
	}
	return err
}

// Format returns data as the named outputter shows it, without a final newline.
func Format(format string, data value.Value, opts *value.Dict) (string, error) {
	return render(format, data, opts, false, false)
}

// Names lists the outputters.
func Names() []string {
	return []string{
		"highstate", "json", "key", "nested", "newline_values_only", "no_return",
		"pprint", "profile", "quiet", "raw", Summary, "table", "txt", "yaml",
	}
}

// Check refuses a name that is not an outputter's, so that a command can do so before it acts.
func Check(format string) error {
	if format == "text" || format == "grains" || slices.Contains(Names(), format) {
		return nil
	}
	return diag.Errorf(diag.Config, diag.Pos{}, "there is no outputter '%s'", format).
		WithHint("use one of %s", strings.Join(Names(), ", ")).Suggest(format, Names())
}

func render(format string, data value.Value, opts *value.Dict, terminal, failed bool) (string, error) {
	if err := value.CheckFinite(data); err != nil {
		return "", fmt.Errorf("cannot show the result: %w", err)
	}
	colours, err := paletteFor(opts, terminal)
	if err != nil {
		return "", err
	}
	p := &printer{opts: opts, colours: colours, neutralise: option(opts, "strip_colors", true), failed: failed}
	err = p.show(format, data)
	return strings.TrimRightFunc(p.String(), unicode.IsSpace), err
}

func (p *printer) show(format string, data value.Value) error {
	switch format {
	case "highstate":
		p.highstate(data)
	case "json":
		return p.json(data)
	case "yaml":
		return p.yaml(data)
	case "txt", "text":
		p.txt(data)
	case "raw":
		p.WriteString(value.Str(data))
	case "pprint":
		p.pprint(data)
	case "newline_values_only":
		p.values(data)
	case "key":
		p.keys(data)
	case "no_return":
		p.noReturn(data, 0)
	case Summary:
		p.grouped(data)
	case "table":
		p.table(data)
	case "profile":
		p.profile(data)
	case "quiet":
	default: // also a name that a minion chose and we lack: its result must not be lost
		indent, _ := p.opts.Get("nested_indent").(int)
		p.nested(data, max(indent, 0), "")
	}
	return nil
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("writing the output: %w", err)
	}
	if text != "" {
		_, err = file.WriteString(text + "\n")
	}
	return errors.Join(err, file.Close())
}

func option(opts *value.Dict, name string, fallback bool) bool {
	if v := opts.Get(name); v != nil {
		return value.Truthy(v)
	}
	return fallback
}

// sorted orders a dict's entries by key; as text, if the keys cannot be compared.
func sorted(d *value.Dict) []value.Entry {
	mixed := false
	entries := slices.SortedFunc(d.Entries(), func(a, b value.Entry) int {
		order, err := value.Compare(a.Key, b.Key)
		mixed = mixed || err != nil
		return order
	})
	if mixed {
		slices.SortFunc(entries, func(a, b value.Entry) int { return cmp.Compare(value.Str(a.Key), value.Str(b.Key)) })
	}
	return entries
}

// inOrder is sorted, except for a dict that keeps the order it was written in.
func inOrder(d *value.Dict) []value.Entry {
	if d.Ordered {
		return slices.Collect(d.Entries())
	}
	return sorted(d)
}
