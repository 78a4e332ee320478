// Package plist reads Apple's property lists.
package plist

import (
	"context"
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// element is any element of the XML form.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// Parse reads a list, with plutil's help if it is in the binary form. Dates and data stay text.
func Parse(ctx context.Context, text string) (_ value.Value, err error) {
	if strings.HasPrefix(text, "bplist") {
		convert := proc.Tool("plutil", "-convert", "xml1", "-o", "-", "-")
		convert.Stdin = text
		if text, err = convert.Output(ctx); err != nil {
			return nil, err
		}
	}
	var top element
	if err := xml.Unmarshal([]byte(text), &top); err != nil {
		return nil, fmt.Errorf("not a property list: %w", err)
	}
	if top.XMLName.Local != "plist" || len(top.Children) != 1 {
		return nil, fmt.Errorf("not a property list: <%s> has %d values", top.XMLName.Local, len(top.Children))
	}
	return top.Children[0].value(), nil
}

// Dict is Parse for a list that is a dictionary. Any other counts as an empty one.
func Dict(ctx context.Context, text string) (*value.Dict, error) {
	parsed, err := Parse(ctx, text)
	dict, _ := parsed.(*value.Dict)
	return dict, err
}

func (e element) value() value.Value {
	switch e.XMLName.Local {
	case "dict":
		dict := value.NewDict(len(e.Children) / 2)
		for i := 1; i < len(e.Children); i += 2 {
			dict.Set(e.Children[i-1].Text, e.Children[i].value())
		}
		return dict
	case "array":
		list := value.NewList()
		for _, child := range e.Children {
			list.Append(child.value())
		}
		return list
	case "true", "false":
		return e.XMLName.Local == "true"
	case "integer":
		if n, err := strconv.Atoi(strings.TrimSpace(e.Text)); err == nil {
			return n
		}
	case "real":
		if x, err := strconv.ParseFloat(strings.TrimSpace(e.Text), 64); err == nil {
			return x
		}
	}
	return e.Text
}
