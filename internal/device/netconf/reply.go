package netconf

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// A reply is what Brine needs to know of a message from the device.
type reply struct {
	kind, id string
	problems []problem
}

// A problem is an rpc-error.
type problem struct {
	Tag      string `xml:"error-tag"`
	Severity string `xml:"error-severity"`
	Path     string `xml:"error-path"`
	Message  string `xml:"error-message"`
	Element  string `xml:"error-info>bad-element"`
}

func (p problem) String() string {
	text := strings.TrimSpace(p.Message)
	if tag := strings.TrimSpace(p.Tag); tag != "" {
		text = strings.TrimSuffix(tag+": "+text, ": ")
	}
	if place := strings.TrimSpace(cmp.Or(p.Path, p.Element)); place != "" {
		text += " (at " + place + ")"
	}
	return text
}

// parseReply finds errors at any depth outside the data, as Junos nests them in its own elements.
func parseReply(message string) (r reply, err error) {
	decoder := newDecoder(message)
	for err == nil {
		var token xml.Token
		token, err = decoder.Token()
		switch tag, isStart := token.(xml.StartElement); {
		case !isStart:
		case r.kind == "":
			r.kind = tag.Name.Local
			for _, a := range tag.Attr {
				if a.Name.Local == "message-id" {
					r.id = a.Value
				}
			}
		case tag.Name.Local == "data":
			err = decoder.Skip()
		case tag.Name.Local == "rpc-error":
			var p problem
			err = decoder.DecodeElement(&p, &tag)
			r.problems = append(r.problems, p)
		}
	}
	if errors.Is(err, io.EOF) {
		return r, nil
	}
	return r, err
}

// refusal is the device's errors in words, or "".
func (r reply) refusal(withWarnings bool) string {
	var said []string
	for _, p := range r.problems {
		if withWarnings || strings.TrimSpace(p.Severity) != "warning" {
			said = append(said, cmp.Or(p.String(), "an error without a message"))
		}
	}
	return strings.Join(said, "; ")
}
