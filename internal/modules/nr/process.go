package nr

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/render/jmespath"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// processing says what is done to each result.
type processing struct {
	Steps    value.Value `arg:"dp,keyword" doc:"Data processors: names, or mappings with fun and its arguments."`
	JMESPath string      `arg:"jmespath,keyword" doc:"Keep what this expression finds; text is read as JSON."`
	Match    string      `arg:"match,keyword" doc:"Keep the lines with a match of this regular expression."`
	Before   int         `arg:"before,keyword" doc:"With match, so many lines before each as well."`
	TextFSM  bool        `arg:"ntfsm,keyword" doc:"Parse each command's output with its TextFSM template."`

	TTP          value.Value `arg:"run_ttp,keyword,unsupported"`
	TTPStructure value.Value `arg:"ttp_structure,keyword,unsupported" default:"flat_list"`
	XPath        value.Value `arg:"xpath,keyword,unsupported"`
	XMLFlake     value.Value `arg:"xml_flake,keyword,unsupported"`
	Lookup       value.Value `arg:"iplkp,keyword,unsupported"`
}

// A step gives a result a new value.
type step func(host nornir.Host, r nornir.Result) (value.Value, error)

// A stepMaker checks a step's arguments, before any device is touched.
type stepMaker func(name string, arguments *value.Dict) (step, error)

// processor returns what runs the steps on the results that did not fail.
func (p processing) processor() (func(*nornir.Visit), error) {
	var steps []step
	for _, arguments := range p.written() {
		makers := stepMakers()
		name, _ := arguments.Delete("fun")
		maker := makers[value.Str(name)]
		if maker == nil {
			return nil, mistake("Brine has no data processor '%s'", value.Str(name)).WithHint("it has %s", strings.Join(slices.Sorted(maps.Keys(makers)), ", "))
		}
		s, err := maker(value.Str(name), arguments)
		if err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	return func(v *nornir.Visit) {
		for i := range v.Results {
			for n, r := 0, &v.Results[i]; n < len(steps) && r.Err == nil; n++ {
				if processed, err := steps[n](v.Host, *r); err != nil {
					r.Value, r.Err = nil, fmt.Errorf("the result cannot be processed: %w", err)
				} else {
					r.Value = processed
				}
			}
		}
	}, nil
}

// written lists the steps as dp has them, in salt-nornir's order.
func (p processing) written() (steps []*value.Dict) {
	given := value.Listed(p.Steps)
	if names, ok := p.Steps.(string); ok {
		given = value.Strings(strings.FieldsFunc(names, func(c rune) bool { return c == ',' || c == ' ' })).Items
	}
	for _, item := range given {
		arguments, ok := item.(*value.Dict)
		if !ok {
			arguments = value.DictOf("fun", item)
		}
		steps = append(steps, arguments.Clone())
	}
	if p.JMESPath != "" {
		steps = append(steps, value.DictOf("fun", "jmespath", "expr", p.JMESPath))
	}
	if p.Match != "" {
		steps = append(steps, value.DictOf("fun", "match", "pattern", p.Match, "before", p.Before))
	}
	if p.TextFSM {
		steps = append(steps, value.DictOf("fun", "ntfsm"))
	}
	return steps
}

func stepMakers() map[string]stepMaker {
	return map[string]stepMaker{
		"to_str": simply(func(v value.Value) (value.Value, error) { return value.Str(v), nil }),
		"to_json": simply(func(v value.Value) (value.Value, error) {
			return json.Dump(v, json.Style{Indent: new(4), SortKeys: true, ASCII: true})
		}),
		"to_yaml": simply(func(v value.Value) (value.Value, error) {
			return yaml.Dump(v, yaml.Style{Flow: yaml.FlowNever, Sort: yaml.SortAll})
		}),
		"load_json":  simply(func(v value.Value) (value.Value, error) { return json.Load(value.Str(v), nil) }),
		"flatten":    simply(func(v value.Value) (value.Value, error) { return flattened(&value.Dict{}, "", v), nil }),
		"jmespath":   taking(newSearch),
		"match":      taking(newLineFilter),
		"path":       taking(newDescent),
		"key_filter": taking(newKeyFilter),
		"lod_filter": taking(newRowFilter),
		"ntfsm":      newParsingStep,
		"find":       taking(newFinder),
	}
}

// A change is a step that needs only the value.
type change func(value.Value) (value.Value, error)

func taking[A any](build func(A) (change, error)) stepMaker {
	return func(name string, given *value.Dict) (step, error) {
		var arguments A
		if err := device.ReadOptions(name, given, &arguments); err != nil {
			return nil, err
		}
		c, err := build(arguments)
		return func(_ nornir.Host, r nornir.Result) (value.Value, error) { return c(r.Value) }, err
	}
}

func simply(c change) stepMaker {
	return taking(func(fn.NoArgs) (change, error) { return c, nil })
}

func flattened(flat *value.Dict, path string, v value.Value) *value.Dict {
	under := func(key value.Value) string { return strings.TrimPrefix(path+"."+value.Str(key), ".") }
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			flattened(flat, under(key), item)
		}
	case *value.List:
		for i, item := range v.Items {
			flattened(flat, under(i), item)
		}
	default:
		flat.Set(path, v)
	}
	return flat
}

type searchArgs struct {
	Expression string `arg:"expr,required"`
}

func newSearch(a searchArgs) (change, error) {
	return func(data value.Value) (found value.Value, err error) {
		if text, ok := data.(string); ok {
			if data, err = json.Load(text, nil); err != nil {
				return nil, err
			}
		}
		defer func() {
			switch problem := recover().(type) {
			case nil:
			case py.Exception:
				err = problem.Err
			default:
				panic(problem)
			}
		}()
		thread := &py.Thread{Context: context.Background(), Library: &py.Library{}, Limits: py.Limits{}.WithDefaults()}
		return jmespath.Search(thread, a.Expression, data), nil
	}, nil
}

type matchArgs struct {
	Pattern string `arg:"pattern,required"`
	Before  int    `arg:"before"`
}

func newLineFilter(a matchArgs) (change, error) {
	pattern, err := pyre.Compile(a.Pattern, 0, 0)
	return func(v value.Value) (value.Value, error) {
		text, ok := v.(string)
		if !ok {
			return v, nil
		}
		var kept []string
		lines := splitLines(text)
		for i, line := range lines {
			switch match, err := pattern.Search(line); {
			case err != nil:
				return nil, err
			case match != nil && a.Before > 0:
				kept = append(kept, "--", strings.Join(lines[max(0, i-a.Before):i], "\n"), line)
			case match != nil:
				kept = append(kept, line)
			}
		}
		return strings.Join(kept, "\n"), nil
	}, err
}

func splitLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}
