// Package syntax parses the text of a Jinja template into a tree.
package syntax

import (
	"cmp"
	"errors"
	"fmt"
)

// Options are the settings of a Jinja environment that decide how text is
// read. The zero value holds Jinja's defaults.
type Options struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatementPrefix        string
	LineCommentPrefix          string
	Newline                    string // what each line break of the template becomes
	TrimBlocks                 bool
	LstripBlocks               bool
	KeepTrailingNewline        bool
}

func (o Options) withDefaults() Options {
	o.BlockStart, o.BlockEnd = cmp.Or(o.BlockStart, "{%"), cmp.Or(o.BlockEnd, "%}")
	o.VariableStart, o.VariableEnd = cmp.Or(o.VariableStart, "{{"), cmp.Or(o.VariableEnd, "}}")
	o.CommentStart, o.CommentEnd = cmp.Or(o.CommentStart, "{#"), cmp.Or(o.CommentEnd, "#}")
	o.Newline = cmp.Or(o.Newline, "\n")
	return o
}

// Check reports settings that cannot work.
func (o Options) Check() error {
	o = o.withDefaults()
	if o.BlockStart == o.VariableStart || o.BlockStart == o.CommentStart || o.VariableStart == o.CommentStart {
		return errors.New("blocks, variables and comments must each start with a different string")
	}
	if o.Newline != "\n" && o.Newline != "\r\n" && o.Newline != "\r" {
		return fmt.Errorf(`newline_sequence is %q, but must be "\n", "\r\n" or "\r"`, o.Newline)
	}
	return nil
}

// Tag describes a statement that is not part of Jinja itself.
type Tag struct {
	Form Form
	End  string // the closing tag, for the forms that have a body
}

// Form is the grammar of a Tag.
type Form uint8

// The forms of Tag.
const (
	CaptureForm Form = iota // {% tag as target %}body{% end %}
	ImportForm              // {% tag template as name [with context] %}
	LabelForm               // {% tag as expression %}body{% end %}
)
