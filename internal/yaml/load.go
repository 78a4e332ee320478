// Package yaml reads and writes YAML as Salt does: YAML 1.1 scalars, Salt's own
// rules for octals, timestamps and repeated keys, and PyYAML's layout.
package yaml

import (
	"cmp"
	"errors"
	"io"
	"strings"

	goyaml "go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Limits bounds a document. A zero field takes its default.
type Limits struct {
	Nesting int // option max_nesting
	Nodes   int // option max_yaml_nodes, counted with aliases expanded
}

const (
	defaultNesting = 500
	defaultNodes   = 10_000_000
)

// LimitsFrom reads the limits from a configuration.
func LimitsFrom(opts *value.Dict) Limits {
	nesting, _ := opts.Get("max_nesting").(int)
	nodes, _ := opts.Get("max_yaml_nodes").(int)
	return Limits{Nesting: nesting, Nodes: nodes}
}

// Load reads one document as Salt's yaml renderer does: mappings are Ordered,
// 0644 is 644, timestamps stay text and a repeated key is an error. An empty
// document is None. where may be nil. Errors are *diag.Error.
func Load(text string, where diag.Locator, limits Limits) (value.Value, error) {
	return load(text, where, limits, dialect{ordered: true})
}

// LoadPlain is Load with plain dicts, whose keys Dump sorts. Salt reads
// import_yaml, load_yaml, configuration and command-line arguments this way.
func LoadPlain(text string, where diag.Locator, limits Limits) (value.Value, error) {
	return load(text, where, limits, dialect{})
}

// LoadStandard reads YAML 1.1 without Salt's own rules, as its yaml serializer
// does: 0644 is octal, timestamps are dates and the last of repeated keys wins.
func LoadStandard(text string, where diag.Locator, limits Limits) (value.Value, error) {
	return load(text, where, limits, dialect{standard: true})
}

// LoadStream reads any number of documents as Kubernetes does: like LoadStandard, but timestamps stay text.
func LoadStream(text string, where diag.Locator, limits Limits) (documents []value.Value, _ error) {
	d := documentOf(text, where, limits, dialect{standard: true, stream: true})
	roots, err := d.parse()
	if err != nil {
		return nil, d.explain(err)
	}
	b := builder{document: d}
	for _, root := range roots {
		v, err := b.node(root.Content[0])
		if err != nil {
			return nil, err
		}
		documents = append(documents, v)
	}
	return documents, nil
}

type dialect struct{ ordered, standard, stream bool }

// document is one text being read, and the rules that it is read by.
type document struct {
	dialect
	text    string
	where   diag.Locator
	limits  Limits
	padding map[int]int // what repair added to each line of text
}

func documentOf(text string, where diag.Locator, limits Limits, rules dialect) *document {
	limits = Limits{cmp.Or(limits.Nesting, defaultNesting), cmp.Or(limits.Nodes, defaultNodes)}
	return &document{dialect: rules, text: strings.TrimPrefix(text, "\ufeff"), where: where, limits: limits}
}

func load(text string, where diag.Locator, limits Limits, rules dialect) (value.Value, error) {
	doc := documentOf(text, where, limits, rules)
	if v, ok := doc.loadQuickly(); ok {
		return v, nil
	}
	return doc.loadTree()
}

// loadTree has the library parse the text, and types the nodes that it gives.
func (d *document) loadTree() (value.Value, error) {
	roots, err := d.parse()
	if err != nil {
		d.text, d.padding = repair(d.text)
		roots, err = d.parse()
	}
	switch {
	case err != nil:
		return nil, d.explain(err)
	case len(roots) == 0:
		return nil, nil
	case len(roots) > 1:
		return nil, d.errorAt(roots[1].Line, roots[1].Column, "a second YAML document starts here").
			WithHint("a file holds one document: remove this '---'")
	}
	b := builder{document: d}
	return b.node(roots[0].Content[0])
}

// parse returns the documents of a stream, and otherwise at most the first two.
func (d *document) parse() (roots []*goyaml.Node, _ error) {
	depth := loaderlimits.New(loaderlimits.DepthValue(d.limits.Nesting + 1))
	loader, err := goyaml.NewLoader(strings.NewReader(d.text), goyaml.WithPlugin(depth))
	for err == nil && (len(roots) < 2 || d.stream) {
		root := &goyaml.Node{}
		if err = loader.Load(root); errors.Is(err, io.EOF) {
			return roots, nil
		}
		roots = append(roots, root)
	}
	return roots, err
}

func (d *document) locate(line, column int) diag.Pos {
	if d.where == nil {
		return diag.Pos{}
	}
	return d.where.Locate(line, max(0, column-d.padding[line]))
}
