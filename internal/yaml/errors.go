package yaml

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/brine-project/brine/internal/diag"
)

// errorAt reports a fault at a place in the text. Where a template made that
// line, the user's own line does not show the fault, so the message quotes it.
func (d *document) errorAt(line, column int, format string, args ...any) *diag.Error {
	err := diag.Errorf(diag.Syntax, d.locate(line, column), format, args...)
	rendered := &diag.Source{Text: d.text}
	read, whole := rendered.Locate(line, column).Excerpt(), strings.TrimSpace(rendered.Line(line))
	switch {
	case read == "" || read == err.Pos.Excerpt():
	case read != whole: // a secret that is cut short would escape masking
		err.Msg += fmt.Sprintf(", in a rendered line of %d bytes", len(whole))
	case err.Pos.Known():
		err.Msg += ", in the rendered line: " + read
	default:
		err.Msg += fmt.Sprintf(", in line %d: %s", line, read)
	}
	return err
}

func (d *document) tooDeep(pos diag.Pos) error {
	return diag.Exceeded(pos, "the YAML is nested too deeply", "max_nesting", d.limits.Nesting)
}

// explain rewords the parser's complaint, with the likeliest cure.
func (d *document) explain(err error) error {
	fault, ok := errors.AsType[*goyaml.LoadError](err)
	if !ok {
		return diag.Errorf(diag.Syntax, d.locate(0, 0), "invalid YAML: %w", err)
	}
	mark := fault.Mark
	switch {
	case strings.Contains(fault.Message, "depth"):
		return d.tooDeep(d.locate(mark.Line, mark.Column))
	case fault.Stage == goyaml.ReaderStage:
		return d.errorAt(d.firstUnreadableLine(), 0, "invalid YAML: %s", fault.Message).
			WithHint(`YAML is UTF-8 text; write a control character as an escape in double quotes, such as "\e"`)
	case fault.ContextMark.Line > 0 && blamesOpening(fault.Message):
		mark = fault.ContextMark
	}
	source := &diag.Source{Text: d.text}
	// It looks like a space, so no other hint would help; the parser notices it a line late at most.
	for n := mark.Line; n >= max(mark.Line-1, 1); n-- {
		if text := source.Line(n); strings.Contains(text, ":\u00a0") || strings.Contains(text, "-\u00a0") || strings.HasPrefix(strings.TrimLeft(text, " "), "\u00a0") {
			return d.errorAt(n, 0, "invalid YAML: a no-break space (U+00A0) stands where a space belongs").
				WithHint("it comes from pasting a web page or a document; type a plain space instead")
		}
	}
	line := []rune(source.Line(mark.Line))
	at := min(max(mark.Column-1, 0), len(line))
	return d.errorAt(mark.Line, mark.Column, "invalid YAML: %s", fault.Message).
		WithHint("%s", hintFor(fault, string(line[:at]), string(line[at:])))
}

// blamesOpening reports whether the parser notices this fault far from where it was made.
func blamesOpening(message string) bool {
	for _, sign := range []string{"expected ':'", "expected ',' or", "end of stream", "unexpected document indicator", "alphabetic or numeric"} {
		if strings.Contains(message, sign) {
			return true
		}
	}
	return false
}

// hintFor guesses the cure from the complaint and the text on either side of its place.
func hintFor(fault *goyaml.LoadError, before, after string) string {
	says := func(sign string) bool { return strings.Contains(fault.Message, sign) }
	line := before + after
	indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case says("tab character") || strings.Contains(indentation, "\t"):
		return "indent with spaces: YAML does not allow tabs there"
	case strings.HasPrefix(after, "{%") || strings.HasPrefix(after, "{{") || strings.HasSuffix(before, "{") && strings.HasPrefix(after, "%"):
		return "this looks like Jinja that was not rendered; quote it to keep it as text"
	case strings.HasPrefix(line, "```"):
		return "this is a Markdown fence that was pasted with the text; delete it, and the one that closes it"
	case says("unknown anchor"):
		return "quote a value that starts with '*', or define the anchor with '&' above its first use"
	case says("escape") || says("hexadecimal"):
		return "a backslash starts an escape inside double quotes: double it, or use single quotes"
	case says("end of stream") || says("unexpected document indicator"):
		return "close the quote that opens here"
	case says("expected ',' or"):
		return "close this bracket and put commas between its items, or quote the value if it is text"
	case says("expected ':'"):
		return "write 'key: value', with a space after the colon; indent text that continues the line above"
	case says("mapping values"):
		return "quote a value that contains ': ' or ends in ':', and check that the line above ends in ':' if this one is nested in it"
	case says("block sequence entries"):
		return "start a list on its own line, and quote a value that starts with '- '"
	case fault.ContextMsg == "while scanning a block scalar":
		return "start the text on the line after '|' or '>', or quote a value that begins with one"
	case after != "" && strings.Contains("*&!%@`", after[:1]):
		return "quote a value that starts with '" + after[:1] + "'"
	case strings.TrimSpace(before) != "":
		return "quote the whole value if it starts with a quote, a bracket or another sign"
	}
	return "check the indentation: the keys of one mapping, and the items of one list, must line up"
}

func (d *document) firstUnreadableLine() int {
	at := strings.IndexFunc(d.text, func(r rune) bool {
		return r == unicode.ReplacementChar || unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r)
	})
	return 1 + strings.Count(d.text[:max(at, 0)], "\n")
}
