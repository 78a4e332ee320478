// Package toml reads TOML into the value model, keeping the order and the places of keys.
package toml

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Load reads a document whose keys are at most nesting deep. Errors are *diag.Error.
func Load(text string, where diag.Locator, nesting int) (value.Value, error) {
	l := &loader{text: text, where: where, nesting: nesting, line: 1, declared: map[*value.Dict]bool{}}
	l.parser.Reset([]byte(text))
	root := table{Dict: &value.Dict{}}
	for current := root; l.parser.NextExpression(); {
		var err error
		if node := l.parser.Expression(); node.Kind == unstable.KeyValue {
			err = l.assign(current, node)
		} else {
			current, err = l.header(root, node)
		}
		if err != nil {
			return nil, err
		}
	}
	if err, ok := errors.AsType[*unstable.ParserError](l.parser.Error()); ok {
		offset := min(len(text), cap(l.parser.Data())-cap(err.Highlight))
		return nil, diag.Errorf(diag.Syntax, l.pos(offset), "this is not TOML: %s", err.Message).
			WithHint("write each setting as key = value, with text in quotes")
	}
	return root.Dict, nil
}

type loader struct {
	parser       unstable.Parser
	text         string
	where        diag.Locator
	nesting      int
	offset, line int                  // the last place asked for
	declared     map[*value.Dict]bool // tables that have had a header
}

type table struct {
	*value.Dict
	depth int
}

func (l *loader) pos(offset int) diag.Pos {
	if offset < l.offset {
		l.offset, l.line = 0, 1
	}
	l.line += strings.Count(l.text[l.offset:offset], "\n")
	l.offset = offset
	return l.where.Locate(l.line, 0)
}

func repeated(e value.Entry) error {
	return diag.Errorf(diag.Syntax, e.Pos, "the key '%s' is defined twice", e.Key).WithHint("remove or rename one of them")
}

func (l *loader) tooDeep() error {
	return diag.Exceeded(l.pos(l.offset), "the data is nested too deeply", "max_nesting", l.nesting)
}

// descend follows a dotted key to the table that holds its last part, making tables on the way.
func (l *loader) descend(t table, node *unstable.Node) (table, value.Entry, error) {
	var e value.Entry
	for parts := node.Key(); parts.Next(); {
		e = value.Entry{Key: string(parts.Node().Data), Pos: l.pos(int(parts.Node().Raw.Offset))}
		if t.depth++; t.depth > l.nesting {
			return t, e, l.tooDeep()
		}
		e.Value, _ = t.Lookup(e.Key)
		if parts.IsLast() {
			break
		}
		if e.Value == nil {
			e.Value = &value.Dict{}
			t.Put(e)
		}
		if items, _ := value.Sequence(e.Value); len(items) > 0 {
			e.Value = items[len(items)-1]
		}
		var ok bool
		if t.Dict, ok = e.Value.(*value.Dict); !ok {
			return t, e, repeated(e)
		}
	}
	return t, e, nil
}

// header opens [table] or [[table]].
func (l *loader) header(root table, node *unstable.Node) (table, error) {
	holder, e, err := l.descend(root, node)
	if err != nil {
		return root, err
	}
	opened := table{&value.Dict{}, holder.depth}
	if e.Value == nil {
		if e.Value = opened.Dict; node.Kind == unstable.ArrayTable {
			e.Value = value.NewList()
		}
		holder.Put(e)
	}
	if list, ok := e.Value.(*value.List); ok && node.Kind == unstable.ArrayTable {
		list.Append(opened.Dict)
		return opened, nil
	}
	if opened.Dict, _ = e.Value.(*value.Dict); opened.Dict == nil || node.Kind == unstable.ArrayTable || l.declared[opened.Dict] {
		return root, repeated(e)
	}
	l.declared[opened.Dict] = true
	return opened, nil
}

func (l *loader) assign(t table, node *unstable.Node) error {
	holder, e, err := l.descend(t, node)
	if err != nil {
		return err
	}
	if e.Value != nil {
		return repeated(e)
	}
	e.Value, err = l.value(node.Value(), holder.depth)
	holder.Put(e)
	return err
}

func (l *loader) value(node *unstable.Node, depth int) (value.Value, error) {
	if depth > l.nesting {
		return nil, l.tooDeep()
	}
	switch children := node.Children(); node.Kind {
	case unstable.Array:
		list := value.NewList()
		for children.Next() {
			item, err := l.value(children.Node(), depth+1)
			if err != nil {
				return nil, err
			}
			list.Append(item)
		}
		return list, nil
	case unstable.InlineTable:
		inline := table{&value.Dict{}, depth}
		for children.Next() {
			if err := l.assign(inline, children.Node()); err != nil {
				return nil, err
			}
		}
		return inline.Dict, nil
	}
	if v, ok := scalar(node.Kind, string(node.Data)); ok {
		return v, nil
	}
	return nil, diag.Errorf(diag.Syntax, l.pos(l.offset), "%.40s is not a number or a date", node.Data).WithHint("put text in quotes")
}

// scalar converts a value. A time of day, and a time with a zone, stay text: the value model has neither.
func scalar(kind unstable.Kind, text string) (value.Value, bool) {
	const longestInteger = 100
	switch kind {
	case unstable.Bool:
		return text == "true", true
	case unstable.Integer:
		if n, ok := new(big.Int).SetString(text[:min(len(text), longestInteger)], 0); ok && len(text) <= longestInteger {
			return value.Int(n), true
		}
		return nil, false
	case unstable.Float:
		if strings.HasSuffix(text, "nan") {
			text = "nan"
		}
		f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		return f, err == nil
	case unstable.LocalDate:
		t, err := time.Parse(time.DateOnly, text)
		return value.DateTime{Time: t, DateOnly: true}, err == nil
	case unstable.LocalDateTime:
		t, err := time.Parse(time.DateTime, strings.Replace(strings.ToUpper(text), "T", " ", 1))
		return value.DateTime{Time: t}, err == nil
	}
	return text, true
}
