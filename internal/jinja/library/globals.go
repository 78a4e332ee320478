package library

import (
	"math/rand/v2"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

func globals() map[string]py.Value {
	return map[string]py.Value{
		"cycler":    py.Named("cycler", "*", newCycler),
		"dict":      DictType("dict", false),
		"joiner":    py.Named("joiner", "sep", newJoiner),
		"lipsum":    py.Named("lipsum", "n html min max", loremIpsum),
		"namespace": py.Named("namespace", "* **", func(c *py.Call) py.Value { return &namespace{c.Fill(&value.Dict{})} }),
		"range":     py.Named("range", "start stop step", newRange),
	}
}

// dictType is dict as a global: a function that also has the method fromkeys.
type dictType struct {
	*py.Builtin
	ordered bool
}

// DictType returns a global like dict, under any name, whose dicts are Ordered or not.
func DictType(name string, ordered bool) py.Value {
	return dictType{py.Named(name, "* **", func(c *py.Call) py.Value { return c.Fill(&value.Dict{Ordered: ordered}) }), ordered}
}

func (d dictType) Attr(t *py.Thread, name string) (py.Value, bool) {
	if name != "fromkeys" {
		return nil, false
	}
	return t.OwnAttr(&value.Dict{Ordered: d.ordered}, name)
}

func newRange(c *py.Call) py.Value {
	exact := func(i int) int {
		if n := c.Int(i); c.Equal(n, c.Arg(i)) {
			return n
		}
		panic(py.Exception{Err: py.Errorf("range was given a number that is too large")})
	}
	r := py.Range{Stop: exact(0), Step: 1}
	if c.Given(1) {
		r.Start, r.Stop = r.Stop, exact(1)
	}
	if c.Given(2) {
		r.Step = exact(2)
	}
	if r.Step == 0 {
		py.Raise("the step of a range cannot be zero")
	}
	if r.Len() > c.Limits.Steps {
		py.Throw(diag.Exceeded(diag.Pos{}, r.Repr()+" has too many items", "max_render_steps", c.Limits.Steps))
	}
	return r
}

// namespace is the one thing whose attributes the set tag can assign.
type namespace struct{ attrs *value.Dict }

func (n *namespace) TypeName() string { return "namespace" }
func (n *namespace) Repr() string     { return "<Namespace " + value.Repr(n.attrs) + ">" }
func (n *namespace) Held() py.Value   { return n.attrs }
func (n *namespace) Names() []string  { return n.attrs.Names() }

func (n *namespace) Attr(_ *py.Thread, name string) (py.Value, bool) { return n.attrs.Lookup(name) }
func (n *namespace) SetAttr(_ *py.Thread, name string, v py.Value)   { n.attrs.Set(name, v) }

type cycler struct {
	items value.Tuple
	at    int
}

func newCycler(c *py.Call) py.Value {
	if len(c.Rest) == 0 {
		py.Raise("cycler needs at least one value")
	}
	return &cycler{items: c.Rest}
}

func (y *cycler) TypeName() string { return "cycler" }
func (y *cycler) Repr() string     { return "<Cycler>" }
func (y *cycler) Names() []string  { return []string{"current", "next", "reset"} }

func (y *cycler) Attr(_ *py.Thread, name string) (py.Value, bool) {
	switch name {
	case "current":
		return y.items[y.at], true
	case "items":
		return y.items, true
	case "pos":
		return y.at, true
	case "reset":
		return py.Named(name, "", func(*py.Call) py.Value { y.at = 0; return nil }), true
	case "next":
		return py.Named(name, "", func(*py.Call) py.Value {
			current := y.items[y.at]
			y.at = (y.at + 1) % len(y.items)
			return current
		}), true
	}
	return nil, false
}

func newJoiner(c *py.Call) py.Value {
	next := py.Value("")
	return py.Named("joiner", "", func(*py.Call) py.Value {
		current := next
		next = c.Or(0, ", ")
		return current
	})
}

func loremIpsum(c *py.Call) py.Value {
	const wordsInSentence = 12
	words := strings.Fields("lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor ut labore et magna aliqua")
	fewest, most := max(c.IntOr(2, 20), 1), c.IntOr(3, 100)
	var paragraphs []string
	for range c.IntOr(0, 5) {
		var sentences []string
		for left := fewest + rand.IntN(max(most-fewest, 1)); left > 0; left -= wordsInSentence {
			c.AllocEach(wordsInSentence, 2*py.ItemSize)
			sentence := make([]string, min(left, wordsInSentence))
			for i := range sentence {
				sentence[i] = words[rand.IntN(len(words))]
			}
			sentences = append(sentences, py.Capitalize(strings.Join(sentence, " "))+".")
		}
		paragraphs = append(paragraphs, c.Join(sentences, " "))
	}
	if !c.Flag(1, true) || len(paragraphs) == 0 {
		return c.Join(paragraphs, "\n\n")
	}
	return py.Markup("<p>" + c.Join(paragraphs, "</p>\n<p>") + "</p>")
}
