package policy

import (
	"math"
	"math/big"

	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/value"
)

// Fields lists every key of an input. A rule that reads any other does not compile.
func Fields() []string {
	return []string{
		"function", "args", "kwargs", "target", "target_type", "minions", "user", "via",
		"id", "name", "sls", "saltenv", "minion", "test",
	}
}

// State is what rules see of one state.
func State(c *compile.Chunk) *value.Dict {
	return value.DictOf("function", c.Module+"."+c.Function, "id", c.ID, "name", c.Name, "sls", c.SLS, "saltenv", c.Saltenv, "args", c.Args.Clone())
}

// Run is what they see beside it.
func Run(minion string, grains *value.Dict, test bool) *value.Dict {
	return value.DictOf("minion", value.DictOf("id", minion, "grains", grains.Clone()), "test", test)
}

func plainMapping(d *value.Dict) map[string]any {
	mapping := make(map[string]any, d.Len())
	for key, v := range d.All() {
		mapping[value.Str(key)] = plain(v)
	}
	return mapping
}

// plain gives what JSON lacks as text, so that no state or job is beyond the rules.
func plain(v value.Value) any {
	switch v := v.(type) {
	case nil, bool, int, *big.Int, string:
		return v
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return v
		}
	case value.Bytes:
		return string(v)
	case *value.Dict:
		return plainMapping(v)
	case *value.Set:
		return plain(value.Tuple(v.Items()))
	case *value.List:
		return plain(value.Tuple(v.Items))
	case value.Tuple:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = plain(item)
		}
		return items
	}
	return value.Str(v)
}
