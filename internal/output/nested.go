package output

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

const rule = "----------"

func (p *printer) nested(v value.Value, indent int, bullet string) {
	switch v := v.(type) {
	case nil, bool, int, *big.Int, float64:
		p.line(indent, lightYellow, bullet, value.Str(v))
	case *value.Dict:
		p.nestedDict(v, indent)
	case *value.List:
		p.nestedList(v.Items, indent)
	case value.Tuple:
		p.nestedList(v, indent)
	case *value.Set:
		p.nestedList(v.Items(), indent)
	default:
		text := value.Str(v)
		if data, ok := v.(value.Bytes); ok && utf8.ValidString(string(data)) {
			text = string(data)
		}
		for _, line := range splitLines(text) {
			p.line(indent, green, bullet, line)
			bullet = strings.Repeat(" ", len(bullet))
		}
	}
}

func (p *printer) nestedDict(d *value.Dict, indent int) {
	frame := p.unlessFailed(cyan)
	if indent > 0 {
		p.line(indent, frame, rule)
	}
	for _, e := range inOrder(d) {
		p.heading(indent, frame, e.Key)
		p.nested(e.Value, indent+4, "")
	}
}

func (p *printer) nestedList(items []value.Value, indent int) {
	for _, item := range items {
		switch item.(type) {
		case *value.Dict, *value.List, value.Tuple, *value.Set:
			p.line(indent, p.unlessFailed(green), "|_")
			p.nested(item, indent+2, "")
		default:
			p.nested(item, indent, "- ")
		}
	}
}

func (p *printer) heading(indent int, c colour, key value.Value) {
	p.pad(indent)
	p.paint(c, value.Str(key))
	p.WriteString(":\n")
}

func (p *printer) unlessFailed(c colour) colour {
	if p.failed {
		return red
	}
	return c
}

// noReturn shows why minions did not answer.
func (p *printer) noReturn(v value.Value, indent int) {
	margin := strings.Repeat(" ", indent)
	d, ok := v.(*value.Dict)
	if !ok {
		for line := range strings.SplitSeq(value.Str(v), "\n") {
			p.line(0, red, margin, line)
		}
	}
	for _, e := range sorted(d) {
		p.heading(0, cyan, margin+value.Str(e.Key))
		p.noReturn(e.Value, indent+4)
	}
}

// keys shows salt-key's lists of names, or of names with fingerprints.
func (p *printer) keys(data value.Value) {
	groups, ok := data.(*value.Dict)
	if !ok {
		p.nested(data, 0, "")
	}
	for _, group := range sorted(groups) {
		title, titleColour, keyColour := keyGroup(value.Str(group.Key))
		p.line(0, titleColour, title, ":")
		details, hasDetails := group.Value.(*value.Dict)
		if !hasDetails {
			details = &value.Dict{}
			for _, name := range value.Listed(group.Value) {
				details.Set(name, nil)
			}
		}
		for _, e := range sorted(details) {
			if hasDetails {
				p.line(0, keyColour, value.Str(e.Key), ":  ", value.Str(e.Value))
			} else {
				p.line(0, keyColour, value.Str(e.Key))
			}
		}
	}
}

func keyGroup(status string) (title string, titleColour, keyColour colour) {
	switch status {
	case "minions":
		return "Accepted Keys", lightGreen, green
	case "minions_pre":
		return "Unaccepted Keys", lightRed, red
	case "minions_denied":
		return "Denied Keys", lightMagenta, magenta
	case "minions_rejected":
		return "Rejected Keys", lightBlue, blue
	case "local":
		return "Local Keys", lightMagenta, magenta
	}
	return status, lightMagenta, magenta
}
