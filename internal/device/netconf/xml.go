package netconf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
)

const maxDepth = 128

func newDecoder(text string) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\uFEFF")))
	// NETCONF is UTF-8, whatever a declaration says.
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	return decoder
}

// escape makes text fit for an element or an attribute.
func escape(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // it writes to memory
	return out.String()
}

// leaf is an element that holds text, or nothing if there is no text.
func leaf(name, text string) string {
	if text == "" {
		return ""
	}
	return element(name, escape(text))
}

func element(name, inner string) string { return "<" + name + ">" + inner + "</" + name + ">" }

// A Fragment is XML that is known to be whole elements, so that it cannot break out of the message that carries it.
type Fragment struct{ text, root string }

// ParseFragment checks a user's XML. what names it in an error.
func ParseFragment(what, text string) (Fragment, error) {
	var p printer
	err := p.print(text)
	if err == nil && p.root == "" {
		err = errors.New("it has no element")
	}
	if err != nil {
		return Fragment{}, diag.Errorf(diag.Argument, diag.Pos{}, "%s is not well-formed XML: %w", what, err)
	}
	return Fragment{p.out.String(), p.root}, nil
}

// within puts f in an element of that name, unless it is one.
func (f Fragment) within(name, attributes string) string {
	if f.root == name {
		return f.text
	}
	return "<" + name + attributes + ">" + f.text + "</" + name + ">"
}

// A printer writes XML with an element to a line, keeping its prefixes and dropping comments and declarations.
// The library's encoder would rewrite the prefixes, which values may refer to.
type printer struct {
	// omit leaves out attributes, if it is set.
	omit func(depth int, name xml.Name) bool

	out       strings.Builder
	root      string
	open      []string
	text      []byte
	childless bool // the last tag was a start tag, and still lacks its ">"
}

func (p *printer) print(text string) error {
	decoder := newDecoder(text)
	for p.out.Len() <= 2*device.MaxReply {
		token, err := decoder.RawToken()
		switch token := token.(type) {
		case xml.StartElement:
			err = p.start(token)
		case xml.EndElement:
			err = p.end(qualified(token.Name))
		case xml.CharData:
			if len(p.open) > 0 {
				p.text = append(p.text, token...)
			} else if stray := strings.TrimSpace(string(token)); stray != "" {
				err = fmt.Errorf("the text %.30q is outside any element", stray)
			}
		case nil:
			if !errors.Is(err, io.EOF) {
				return err
			} else if len(p.open) == 0 {
				return nil
			}
			err = fmt.Errorf("<%s> is not closed", p.open[len(p.open)-1])
		}
		if err != nil {
			line, _ := decoder.InputPos()
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
	return device.ReplyTooLong()
}

func (p *printer) start(tag xml.StartElement) error {
	if len(p.open) >= maxDepth {
		return fmt.Errorf("elements are nested more than %d deep", maxDepth)
	}
	if p.root == "" {
		p.root = tag.Name.Local
	}
	if p.childless {
		p.out.WriteString(">\n")
	}
	p.flushMixedText()
	p.indent()
	p.out.WriteString("<" + qualified(tag.Name))
	for _, a := range tag.Attr {
		if p.omit == nil || !p.omit(len(p.open), a.Name) {
			p.out.WriteString(" " + qualified(a.Name) + `="` + escape(a.Value) + `"`)
		}
	}
	p.open, p.childless = append(p.open, qualified(tag.Name)), true
	return nil
}

func (p *printer) end(name string) error {
	last := len(p.open) - 1
	if last < 0 || p.open[last] != name {
		return fmt.Errorf("</%s> closes no open element of that name", name)
	}
	if !p.childless {
		p.flushMixedText()
	}
	text := string(p.text)
	p.open, p.text = p.open[:last], p.text[:0]
	switch isLayout := strings.TrimSpace(text) == "" && strings.Contains(text, "\n"); {
	case !p.childless:
		p.indent()
		p.out.WriteString("</" + name + ">\n")
	case text == "" || isLayout:
		p.out.WriteString("/>\n")
	default:
		p.out.WriteString(">" + escapeContent(text) + "</" + name + ">\n")
	}
	p.childless = false
	return nil
}

// flushMixedText writes text that stands beside elements.
func (p *printer) flushMixedText() {
	if text := strings.TrimSpace(string(p.text)); text != "" {
		p.indent()
		p.out.WriteString(escapeContent(text) + "\n")
	}
	p.text = p.text[:0]
}

func (p *printer) indent() { p.out.WriteString(strings.Repeat("  ", len(p.open))) }

// escapeContent leaves lines and quotes readable.
func escapeContent(text string) string {
	if !strings.ContainsAny(text, "&<>\r") {
		return text
	}
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;").Replace(text)
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
