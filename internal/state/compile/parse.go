package compile

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// problems gathers errors, so that one compile reports them all.
type problems []error

func (p *problems) add(err error) { *p = append(*p, diag.Split(err)...) }

func (p *problems) addf(pos diag.Pos, format string, args ...any) recorded {
	err := diag.Errorf(diag.Compile, pos, format, args...)
	*p = append(*p, err)
	return recorded{err}
}

// recorded is an error that is already among the problems: it may gain a hint, and needs no handling.
type recorded struct{ err *diag.Error }

func (r recorded) WithHint(format string, args ...any) recorded {
	return recorded{r.err.WithHint(format, args...)}
}

func (r recorded) Suggest(name string, candidates []string) recorded {
	return recorded{r.err.Suggest(name, candidates)}
}

// sheet is one rendered SLS file.
type sheet struct {
	*problems
	sls, env string

	blocks, extends []*block
	excludes        []value.Value
	includes        value.Entry
}

const shapeHint = "a state reads like  ID: {module.function: [{name: value}]}"

func (s *sheet) parse(data value.Value, origin diag.Pos) {
	if !value.Truthy(data) {
		return
	}
	ids, ok := data.(*value.Dict)
	if !ok {
		s.addf(origin, "SLS '%s' renders to %s, not to a mapping of IDs", s.sls, value.Describe(data)).WithHint(shapeHint)
		return
	}
	for e := range ids.Entries() {
		e.Pos = e.Pos.Or(origin)
		switch e.Key {
		case "include":
			if s.isList(e) {
				s.includes = e
			}
		case "exclude", "__exclude__":
			if s.isList(e) {
				s.excludes = append(s.excludes, value.Listed(e.Value)...)
			}
		case "extend":
			s.parseExtend(e)
		case "__extend__":
			for item, pos := range value.Placed(e.Value, e.Pos) {
				s.parseExtend(value.Entry{Value: item, Pos: pos})
			}
		default:
			if b := s.parseBlock(e); b != nil {
				s.blocks = append(s.blocks, b)
			}
		}
	}
}

func (s *sheet) isList(e value.Entry) bool {
	_, ok := value.Sequence(e.Value)
	if !ok {
		s.addf(e.Pos, "%s in SLS '%s' must be a list, and is %s", e.Key, s.sls, value.Describe(e.Value)).
			WithHint("put each item on its own line after '- ', or leave %s out when it has none", e.Key)
	}
	return ok
}

func (s *sheet) parseExtend(e value.Entry) {
	ids, ok := e.Value.(*value.Dict)
	if !ok {
		s.addf(e.Pos, "extend in SLS '%s' must be a mapping of IDs, and is %s", s.sls, value.Describe(e.Value)).
			WithHint("leave extend out when it has nothing under it")
	}
	for e := range ids.Entries() {
		if b := s.parseBlock(e); b != nil {
			s.extends = append(s.extends, b)
		}
	}
}

func (s *sheet) parseBlock(e value.Entry) *block {
	id, ok := e.Key.(string)
	if !ok {
		s.addf(e.Pos, "the ID %s in SLS '%s' is %s, not a string", value.Repr(e.Key), s.sls, value.Describe(e.Key)).
			WithHint("put it in quotes")
		return nil
	}
	if strings.HasPrefix(id, "__") {
		return nil
	}
	b := &block{id: id, sls: s.sls, env: s.env, pos: e.Pos}
	switch body := e.Value.(type) {
	case *value.Dict:
		s.parseBody(b, body)
		return b
	case string:
		if strings.Contains(body, ".") {
			s.parseDecl(b, value.Entry{Key: body, Value: value.Tuple{}, Pos: e.Pos})
			return b
		}
	}
	s.addf(e.Pos, "the ID '%s' in SLS '%s' holds %s, not a state", id, s.sls, value.Describe(e.Value)).
		WithHint(shapeHint).Suggest(id, []string{"include", "exclude"})
	return nil
}

func (s *sheet) parseBody(b *block, body *value.Dict) {
	// Under one ID, Salt orders `module:` before `module.function:`.
	for _, dotted := range []bool{false, true} {
		for e := range body.Entries() {
			switch key := value.Str(e.Key); {
			case key == "__sls__":
				b.sls = value.Str(e.Value)
			case key == "__env__":
				b.env = value.Str(e.Value)
			case !strings.HasPrefix(key, "__") && strings.Contains(key, ".") == dotted:
				e.Pos = e.Pos.Or(b.pos)
				s.parseDecl(b, e)
			}
		}
	}
}

func (s *sheet) parseDecl(b *block, e value.Entry) {
	key := value.Str(e.Key)
	module, function, _ := strings.Cut(key, ".")
	items, isList := value.Sequence(e.Value)
	switch {
	case e.Value == nil:
		s.addf(e.Pos, "'%s' under the ID '%s' in SLS '%s' has a colon and then nothing", key, b.id, s.sls).
			WithHint("without arguments, leave out the colon or write `%s: []`", key)
		return
	case !isList:
		s.addf(e.Pos, "'%s' under the ID '%s' in SLS '%s' holds %s, not a list", key, b.id, s.sls, value.Describe(e.Value)).
			WithHint("start each argument with '- '")
		return
	case b.decl(module) != nil:
		s.addf(e.Pos, "the ID '%s' in SLS '%s' has two states of the module '%s'", b.id, s.sls, module).
			WithHint("give each its own ID")
		return
	}
	d := &decl{block: b, module: module, pos: e.Pos, args: make([]arg, 0, len(items)+1)}
	for item, pos := range value.Placed(e.Value, e.Pos) {
		if word, ok := item.(string); ok {
			s.setFunction(d, word, pos)
		}
		settings, _ := item.(*value.Dict)
		joined := false
		for e := range settings.Entries() {
			d.args = append(d.args, arg{key: value.Str(e.Key), value: e.Value, pos: e.Pos.Or(pos), joined: joined})
			joined = true
		}
	}
	if function != "" {
		s.setFunction(d, function, e.Pos)
	}
	// Salt passes over a requisite that was indented as if it were a module.
	if d.function != "" || !slices.Contains([]string{"require", "watch"}, module) {
		b.decls = append(b.decls, d)
	}
}

func (s *sheet) setFunction(d *decl, function string, pos diag.Pos) {
	const hint = "an argument needs a colon and a space after its name"
	switch {
	case strings.Contains(function, "\u00a0"):
		s.addf(pos, "a no-break space (U+00A0) stands where a space belongs, under the ID '%s' in SLS '%s'", d.id, s.sls).
			WithHint("it comes from pasting a web page or a document; type a plain space instead")
	case strings.Contains(strings.TrimSpace(function), " "):
		s.addf(pos, "'%s' under the ID '%s' in SLS '%s' is neither a function nor an argument", function, d.id, s.sls).WithHint(hint)
	case d.function != "":
		s.addf(d.pos, "the ID '%s' in SLS '%s' has too many functions: '%s' and '%s'", d.id, s.sls, d.function, function).WithHint(hint)
	default:
		d.function, d.functionAt, d.pos = function, len(d.args), pos
	}
}
