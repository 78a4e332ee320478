package yaml

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// Flow says which collections are written in brackets: PyYAML's default_flow_style.
type Flow uint8

// The choices of Flow.
const (
	FlowLeaves Flow = iota // None: those that hold only scalars
	FlowAlways             // True
	FlowNever              // False
)

// FlowOf reads a value given for default_flow_style.
func FlowOf(v value.Value) Flow {
	switch {
	case v == nil:
		return FlowLeaves
	case value.Truthy(v):
		return FlowAlways
	}
	return FlowNever
}

// Sort says which mappings have their keys sorted. Keys that cannot be compared keep their order.
type Sort uint8

// The choices of Sort.
const (
	SortPlain Sort = iota // all but Ordered dicts, as Salt's filters and outputter do
	SortAll
	SortNone
)

// Style is the layout that Dump writes.
type Style struct {
	Flow         Flow
	Sort         Sort
	Indent       int  // 2 to 9; anything else means 2
	Width        int  // 0 means 80; negative means no limit
	AllowUnicode bool // otherwise text outside ASCII is escaped; Salt's filters and outputter allow it
	Quote        byte // default_style: one of ' " | >, or 0 for the simplest that will do

	ExplicitStart, ExplicitEnd bool // write "---" and "..."
}

// Dump writes v as PyYAML does on libyaml, ending in a newline. A list or dict
// that occurs twice gets an anchor. Data that contains itself is refused.
func Dump(v value.Value, style Style) (string, error) {
	r := representer{style: style, seen: map[value.Value]*outNode{}}
	root, err := r.node(v, 0)
	if err != nil {
		return "", err
	}
	e := newEmitter(style)
	e.document(root)
	return string(e.out), nil
}

// Encode is the yaml_encode filter: one scalar on one line, with text in double quotes.
func Encode(v value.Value) (string, error) {
	if text, ok := v.(string); ok {
		return DoubleQuote(text), nil
	}
	n, ok := scalarNode(v)
	if !ok {
		return "", fmt.Errorf("yaml_encode takes a scalar, not %s; use the yaml filter instead", value.Describe(v))
	}
	return n.text, nil
}

// DoubleQuote is the yaml_dquote filter: ASCII on one line.
func DoubleQuote(text string) string {
	e := newEmitter(Style{Width: -1})
	e.doubleQuoted(text, false)
	return string(e.out)
}

// SingleQuote is the yaml_squote filter.
func SingleQuote(text string) string {
	e := newEmitter(Style{Width: -1})
	e.singleQuoted(text, false)
	return string(e.out)
}

// outNode is a value with its presentation settled.
type outNode struct {
	shape    shape
	tag      string
	text     string
	isText   bool // a string, which reads back the same in any quotes
	quote    byte
	flow     bool
	children []*outNode // of a mapping, keys and values in turn
	anchor   string
	complete bool // false while its children are being represented
	written  bool
}

type shape uint8

const (
	scalarShape shape = iota
	sequenceShape
	mappingShape
)

type representer struct {
	style   Style
	seen    map[value.Value]*outNode
	anchors int
}

// deepestWritten is about where Python's own writers give up.
const deepestWritten = 1000

func (r *representer) node(v value.Value, depth int) (*outNode, error) {
	if depth > deepestWritten {
		return nil, fmt.Errorf("cannot write YAML nested more than %d deep", deepestWritten)
	}
	switch v := v.(type) {
	case value.Tuple:
		return r.fill(&outNode{shape: sequenceShape}, v, depth)
	case *value.List, *value.Dict, *value.Set:
		if n := r.seen[v]; n != nil {
			return r.again(n)
		}
		n, children := r.collection(v)
		r.seen[v] = n
		return r.fill(n, children, depth)
	}
	n, ok := scalarNode(v)
	if !ok {
		n = &outNode{text: "NULL"} // Salt's word for what YAML cannot hold
	}
	if n.quote == 0 {
		n.quote = r.style.Quote
	}
	return n, nil
}

func (r *representer) again(n *outNode) (*outNode, error) {
	if !n.complete {
		return nil, errors.New("cannot write YAML for data that contains itself")
	}
	if n.anchor == "" {
		r.anchors++
		n.anchor = fmt.Sprintf("id%03d", r.anchors)
	}
	return n, nil
}

func (r *representer) collection(v value.Value) (*outNode, []value.Value) {
	n := &outNode{shape: mappingShape}
	var d *value.Dict
	switch v := v.(type) {
	case *value.List:
		return &outNode{shape: sequenceShape}, v.Items
	case *value.Dict:
		d = v
	case *value.Set:
		n.tag, d = "!!set", value.NewDict(v.Len())
		for _, member := range v.Items() {
			d.Set(member, nil)
		}
	}
	entries := slices.Collect(d.Entries())
	if r.style.Sort == SortAll || r.style.Sort == SortPlain && !d.Ordered {
		entries = sortedIfPossible(entries)
	}
	children := make([]value.Value, 0, 2*len(entries))
	for _, e := range entries {
		children = append(children, e.Key, e.Value)
	}
	return n, children
}

func sortedIfPossible(entries []value.Entry) []value.Entry {
	possible := true
	sorted := slices.SortedFunc(slices.Values(entries), func(a, b value.Entry) int {
		order, err := value.Compare(a.Key, b.Key)
		possible = possible && err == nil
		return order
	})
	if possible {
		return sorted
	}
	return entries
}

func (r *representer) fill(n *outNode, children []value.Value, depth int) (*outNode, error) {
	n.children = make([]*outNode, len(children))
	leaf := true
	for i, v := range children {
		child, err := r.node(v, depth+1)
		if err != nil {
			return nil, err
		}
		n.children[i] = child
		leaf = leaf && child.shape == scalarShape && child.quote == 0
	}
	n.flow = r.style.Flow == FlowAlways || r.style.Flow == FlowLeaves && leaf
	n.complete = true
	return n, nil
}

func scalarNode(v value.Value) (*outNode, bool) {
	switch v := v.(type) {
	case nil:
		return &outNode{text: "null"}, true
	case bool:
		return &outNode{text: strings.ToLower(value.Str(v))}, true
	case int, *big.Int, value.DateTime:
		return &outNode{text: value.Str(v)}, true
	case float64:
		return &outNode{text: formatFloat(v)}, true
	case string:
		if !utf8.ValidString(v) {
			return scalarNode(value.Bytes(v))
		}
		return &outNode{text: v, isText: true}, true
	case value.Bytes:
		const bytesPerLine = 57
		var lines strings.Builder
		for chunk := range slices.Chunk([]byte(v), bytesPerLine) {
			lines.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
		}
		return &outNode{tag: "!!binary", text: lines.String(), quote: '|'}, true
	}
	return nil, false
}

func formatFloat(f float64) string {
	text := value.FormatFloat(f)
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 0):
		return strings.Replace(text, "inf", ".inf", 1)
	case !strings.Contains(text, "."): // YAML 1.1 reads 1e+20 as text
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}
