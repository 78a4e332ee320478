package jinja

import (
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

// Output is rendered text. It is a diag.Locator: if it was rendered with a
// source map, it knows the template and line that produced each of its lines.
type Output struct {
	text     string
	spans    []span
	fallback *diag.Source

	once  sync.Once
	lines []origin
}

// span says where the text from start up to the next span came from.
type span struct {
	source     *diag.Source
	start      int
	line       int32
	literal    bool // copied from the template, so its lines are the template's
	startsLine bool // and so are its columns, from the first line on
}

// origin is the source of one line of output.
type origin struct {
	source  *diag.Source
	line    int32
	columns int32 // how many leading columns stand as they do in the source
}

// String returns the text.
func (o *Output) String() string { return o.text }

// TypeName implements value.Object.
func (o *Output) TypeName() string { return "str" }

// Repr implements value.Object.
func (o *Output) Repr() string { return value.Repr(o.text) }

// Locate implements diag.Locator. The column is kept only where no expression precedes it.
func (o *Output) Locate(line, column int) diag.Pos {
	o.once.Do(o.indexLines)
	if len(o.lines) == 0 || line < 1 {
		return diag.Pos{Source: o.fallback}
	}
	from := o.lines[min(line, len(o.lines))-1]
	if line > len(o.lines) || column > int(from.columns) {
		column = 0
	}
	return from.source.Locate(int(from.line), column)
}

// indexLines credits each line to the span that holds its first character that is not blank.
func (o *Output) indexLines() {
	if len(o.spans) == 0 {
		return
	}
	o.lines = make([]origin, 0, strings.Count(o.text, "\n")+1)
	start, current, breaks := 0, 0, int32(0) // breaks counts line breaks since the current span began
	for line := range strings.Lines(o.text) {
		anchor := start + min(len(line)-len(strings.TrimLeft(line, " \t")), len(line)-1)
		for current+1 < len(o.spans) && o.spans[current+1].start <= anchor {
			current, breaks = current+1, 0
		}
		s, end := o.spans[current], start+len(line)
		from := origin{source: s.source, line: s.line}
		if s.literal {
			from.line += breaks
		}
		if s.literal && (s.start < start || s.start == start && s.startsLine) {
			if from.columns = int32(len(line)); current+1 < len(o.spans) {
				from.columns = int32(min(end, o.spans[current+1].start+1) - start)
			}
		}
		o.lines = append(o.lines, from)
		for current+1 < len(o.spans) && o.spans[current+1].start < end {
			current, breaks = current+1, 0
		}
		start, breaks = end, breaks+1
	}
}

// buffer collects output. Macros and blocks write at its end, and cut their text off again.
type buffer struct {
	text  []byte
	spans []span
}

// write appends text that the current line produced. from says how.
func (r *render) write(text string, from span) {
	if text == "" {
		return
	}
	if r.mapped {
		from.source, from.line, from.start = r.pos.Source, r.pos.Line, len(r.out.text)
		r.addSpan(from)
	}
	r.appendText(text)
}

func (r *render) addSpan(s span) {
	const spanSize = 24
	if len(r.out.spans) == cap(r.out.spans) {
		r.AllocEach(2*len(r.out.spans), spanSize)
		r.out.spans = slices.Grow(r.out.spans, len(r.out.spans))
	}
	r.out.spans = append(r.out.spans, s)
}

func (r *render) appendText(text string) {
	size := len(r.out.text) + len(text)
	if size > r.Limits.Output {
		py.Throw(diag.Exceeded(diag.Pos{}, "the template prints too many bytes", "max_render_output", r.Limits.Output))
	}
	if size > cap(r.out.text) {
		room := min(2*size, r.Limits.Output)
		r.Alloc(room)
		r.out.text = append(make([]byte, 0, room), r.out.text...)
	}
	r.Scan(len(text))
	r.out.text = append(r.out.text, text...)
}

// writeOutput appends text that was rendered earlier, with its places.
func (r *render) writeOutput(o *Output) {
	r.Step(len(o.spans))
	for _, s := range o.spans {
		s.start += len(r.out.text)
		r.addSpan(s)
	}
	r.appendText(o.text)
}

// print appends a value.
func (r *render) print(v value.Value) {
	text := r.Str(v)
	if r.captured != nil && len(r.captured.spans) > 0 && strings.Contains(text, "\n") && r.captured.text == text {
		r.writeOutput(r.captured)
	} else {
		r.write(text, span{})
	}
}

// capture returns what run writes, instead of leaving it in the output.
func (r *render) capture(run func()) *Output {
	start, firstSpan := len(r.out.text), len(r.out.spans)
	run()
	r.Alloc(len(r.out.text) - start + (len(r.out.spans)-firstSpan+4)*2*py.ItemSize)
	o := &Output{text: string(r.out.text[start:]), spans: slices.Clone(r.out.spans[firstSpan:]), fallback: r.pos.Source}
	for i := range o.spans {
		o.spans[i].start -= start
	}
	r.out.text, r.out.spans, r.captured = r.out.text[:start], r.out.spans[:firstSpan], o
	return o
}

// asValue is captured text as a template sees it.
func (r *render) asValue(o *Output) value.Value {
	if r.Autoescape {
		return py.Markup(o.text)
	}
	return o.text
}
