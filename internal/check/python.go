package check

import (
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// ownCode is one kind of the tree's Python, as an fn.Overlay. It is read and never run. Python can
// make a function in many ways, so any word in a module's file is taken to be one.
type ownCode[F fn.Declared] struct {
	modules   map[string]bool
	functions map[string]F
}

func readOwnCode[F fn.Declared](ctx context.Context, tree *files, kind string, declare func(*fn.Declaration) F) ownCode[F] {
	own := ownCode[F]{map[string]bool{}, map[string]F{}}
	word, renamed := regexp.MustCompile(`[A-Za-z]\w*`), regexp.MustCompile(`(?m)(?:^__virtualname__\s*=|def __virtual__[^"']*?return)\s*["'](\w+)["']`)
	anything := func() *bind.Signature { return bind.Described(nil, true, true) }
	for env, l := range tree.envs {
		for _, file := range beginning(l.paths, "_"+kind+"/") {
			if path.Ext(file) != ".py" {
				continue
			}
			code, _ := tree.Read(ctx, env, file) // one that cannot be read supplies nothing
			module, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(file, "_"+kind+"/"), ".py"), "/")
			if match := renamed.FindSubmatch(code); match != nil {
				module = string(match[1])
			}
			own.modules[module] = true
			for _, name := range word.FindAllString(string(code), -1) {
				if name = module + "." + name; !own.has(name) {
					own.functions[name] = declare(&fn.Declaration{Name: name, Signature: anything})
				}
			}
		}
	}
	return own
}

func (o ownCode[F]) has(name string) bool {
	_, ok := o.functions[name]
	return ok
}

func (o ownCode[F]) Claims(module string) bool { return o.modules[module] }
func (o ownCode[F]) Functions() map[string]F   { return o.functions }
func (ownCode[F]) Failure(string) error        { return nil }

// idlePlugins is an fn.Plugins that knows the tree's renderers, and runs none.
type idlePlugins struct{ tree *files }

func (p idlePlugins) Provides(kind, module string) bool {
	for _, l := range p.tree.envs {
		if _, ok := l.byPath["_"+kind+"/"+module+".py"]; ok {
			return true
		}
	}
	return false
}

func (idlePlugins) Call(context.Context, *fn.Job, fn.PluginCall) (value.Value, error) {
	return nil, errOpaque
}

func (idlePlugins) Close() {}
