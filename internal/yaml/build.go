package yaml

import (
	"errors"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// builder turns a node tree into values. An alias shares its anchor's value, as
// in Python, but counts against the limits as the copy that a reader will walk.
type builder struct {
	*document
	anchors map[*goyaml.Node]anchored
	nodes   int
	depth   int
	deepest int // reached inside the anchor that is being built
}

type anchored struct {
	value         value.Value
	nodes, height int
}

func (b *builder) node(n *goyaml.Node) (value.Value, error) {
	if n.Kind == goyaml.AliasNode {
		return b.alias(n)
	}
	if n.Anchor == "" {
		return b.content(n)
	}
	nodesBefore, deepestBefore := b.nodes, b.deepest
	b.deepest = b.depth
	v, err := b.content(n)
	if b.anchors == nil {
		b.anchors = map[*goyaml.Node]anchored{}
	}
	b.anchors[n] = anchored{value: v, nodes: b.nodes - nodesBefore, height: b.deepest - b.depth}
	b.deepest = max(b.deepest, deepestBefore)
	return v, err
}

func (b *builder) alias(n *goyaml.Node) (value.Value, error) {
	target, ok := b.anchors[n.Alias]
	if !ok {
		return nil, b.fault(n, "the alias *%s is inside the value that it names", n.Value).
			WithHint("data cannot contain itself")
	}
	return target.value, b.charge(n, target.nodes, target.height)
}

func (b *builder) charge(n *goyaml.Node, nodes, height int) error {
	b.nodes += nodes
	b.deepest = max(b.deepest, b.depth+height)
	switch {
	case b.nodes > b.limits.Nodes:
		return diag.Exceeded(b.place(n), "the YAML has too many nodes once its aliases are expanded", "max_yaml_nodes", b.limits.Nodes)
	case b.deepest > b.limits.Nesting:
		return b.tooDeep(b.place(n))
	}
	return nil
}

func (b *builder) content(n *goyaml.Node) (value.Value, error) {
	if n.Kind == goyaml.ScalarNode {
		if err := b.charge(n, 1, 0); err != nil {
			return nil, err
		}
		return b.scalar(n)
	}
	if err := b.charge(n, 1, 1); err != nil {
		return nil, err
	}
	b.depth++
	defer func() { b.depth-- }()
	if n.Kind == goyaml.MappingNode {
		return b.taggedMapping(n)
	}
	return b.taggedSequence(n)
}

func (b *builder) scalar(n *goyaml.Node) (value.Value, error) {
	if n.Style == 0 {
		return b.plain(n.Value), nil
	}
	if n.Style&goyaml.TaggedStyle == 0 {
		return n.Value, nil
	}
	v, fits, known := b.tagged(n.Tag, n.Value)
	switch {
	case !known:
		return nil, b.unknownTag(n)
	case !fits:
		return nil, b.fault(n, "%s is not a valid %s", value.Repr(n.Value), n.Tag).WithHint("correct the value, or remove the tag")
	}
	return v, nil
}

func (b *builder) taggedSequence(n *goyaml.Node) (value.Value, error) {
	list, err := b.sequence(n)
	if err != nil {
		return nil, err
	}
	switch n.Tag {
	case "!!seq", "!":
		return list, nil
	case "!!omap", "!!pairs":
		for i, item := range list.Items {
			pair, ok := value.Sole(item)
			if !ok {
				return nil, b.fault(n.Content[i], "each item of %s must be one key with its value", n.Tag)
			}
			list.Items[i] = value.Tuple{pair.Key, pair.Value}
		}
		return list, nil
	}
	return nil, b.unknownTag(n)
}

func (b *builder) sequence(n *goyaml.Node) (*value.List, error) {
	items := make([]value.Value, len(n.Content))
	places := make([]diag.Pos, len(n.Content))
	for i, child := range n.Content {
		var err error
		if items[i], err = b.node(child); err != nil {
			return nil, err
		}
		places[i] = b.place(child)
	}
	return value.ListAt(items, places), nil
}

func (b *builder) taggedMapping(n *goyaml.Node) (value.Value, error) {
	d, err := b.mapping(n)
	if err != nil {
		return nil, err
	}
	switch n.Tag {
	case "!!map", "!!omap", "!":
		return d, nil
	case "!!set":
		return value.NewSet(d.Keys()...), nil
	}
	return nil, b.unknownTag(n)
}

func (b *builder) mapping(n *goyaml.Node) (*value.Dict, error) {
	own := value.NewDict(len(n.Content) / 2)
	own.Ordered = b.ordered
	var merged []*value.Dict
	for i := 0; i < len(n.Content); i += 2 {
		keyNode := n.Content[i]
		key, err := b.key(keyNode)
		if err != nil {
			return nil, err
		}
		v, err := b.node(n.Content[i+1])
		if err != nil {
			return nil, err
		}
		if isMergeKey(keyNode) {
			if merged, err = b.appendMerged(merged, keyNode, v); err != nil {
				return nil, err
			}
			continue
		}
		if !b.standard && own.Has(key) {
			return nil, b.repeated(keyNode, key, own.Pos(key))
		}
		own.Put(value.Entry{Key: key, Value: v, Pos: b.place(keyNode)})
	}
	if merged == nil {
		return own, nil
	}
	return b.merge(n, merged, own)
}

func (b *builder) key(n *goyaml.Node) (value.Value, error) {
	key, err := b.node(n)
	if err == nil && !value.Hashable(key) {
		hint := "quote the key if it is meant as text"
		if n.Kind == goyaml.MappingNode && n.Style&goyaml.FlowStyle != 0 {
			hint = "if this is '{{ ... }}', Jinja has not rendered it; quote it to keep it as text"
		}
		return nil, b.fault(n, "%s cannot be a key", value.Describe(key)).WithHint("%s", hint)
	}
	return key, err
}

func isMergeKey(n *goyaml.Node) bool {
	return n.Kind == goyaml.ScalarNode && (n.Style == 0 && n.Value == "<<" || n.Tag == "!!merge")
}

// appendMerged adds the mappings that a merge key names, weakest first.
func (b *builder) appendMerged(merged []*value.Dict, key *goyaml.Node, v value.Value) ([]*value.Dict, error) {
	sources, ok := value.Sequence(v)
	if !ok {
		sources = []value.Value{v}
	}
	for i := len(sources) - 1; i >= 0; i-- {
		source, ok := sources[i].(*value.Dict)
		if !ok {
			return nil, b.fault(key, "'<<' merges mappings, but was given %s", value.Describe(sources[i])).
				WithHint("write '<<: *name' or '<<: [*one, *other]', where each anchor is on a mapping")
		}
		merged = append(merged, source)
	}
	return merged, nil
}

// merge puts the merged keys first, leaving out those that the mapping sets itself.
func (b *builder) merge(n *goyaml.Node, merged []*value.Dict, own *value.Dict) (*value.Dict, error) {
	all := &value.Dict{Ordered: b.ordered}
	for _, source := range merged {
		for e := range source.Entries() {
			if !b.standard && own.Has(e.Key) {
				continue
			}
			if !b.standard && all.Has(e.Key) {
				return nil, b.fault(n, "found conflicting ID '%s' in two of the mappings merged here", value.Str(e.Key)).
					WithHint("set that key in this mapping too, to say which value it takes")
			}
			all.Put(e)
		}
	}
	all.Update(own)
	return all, nil
}

func (b *builder) place(n *goyaml.Node) diag.Pos { return b.locate(n.Line, n.Column) }

func (b *builder) fault(n *goyaml.Node, format string, args ...any) *diag.Error {
	return b.errorAt(n.Line, n.Column, format, args...)
}

func (b *builder) unknownTag(n *goyaml.Node) error {
	return b.fault(n, "the YAML tag %s cannot be used here", n.Tag).WithHint("quote a value that starts with '!'")
}

func (b *builder) repeated(n *goyaml.Node, key value.Value, first diag.Pos) error {
	err := b.fault(n, "found conflicting ID '%s'", value.Str(key))
	err.Err = ErrDuplicateKey
	switch {
	case !first.Known():
		return err.WithHint("a key may appear once in a mapping: rename or remove one")
	case first.Source == err.Pos.Source && first.Line == err.Pos.Line && n.Column == int(first.Column):
		return err.WithHint("this line is rendered more than once with the same key: put the loop's variable in it")
	}
	return err.WithHint("the same key is at %s: rename or remove one", first)
}

// ErrDuplicateKey is the cause of the error for a key that a mapping has twice.
var ErrDuplicateKey = errors.New("a key is given twice")
