package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/phrase"
	"github.com/brine-project/brine/internal/value"
)

// globalNames are the arguments that any state may have, besides name.
func globalNames() []string {
	return []string{
		"require", "require_any", "require_in", "watch", "watch_any", "watch_in", "prereq", "prereq_in",
		"onchanges", "onchanges_any", "onchanges_in", "onfail", "onfail_any", "onfail_all", "onfail_in", "onfail_stop",
		"listen", "listen_in", "use", "use_in", "onlyif", "unless", "creates", "check_cmd", "cmd_opts_exclude",
		"order", "failhard", "retry", "parallel", "aggregate", "runas", "runas_password", "umask", "saltenv", "no_log",
		"reload_modules", "force_reload_modules", "reload_grains", "reload_pillar", "fire_event", "names", "fun",
	}
}

// LikelyGlobals leaves out the names so short that real arguments, such as user, are near them.
func LikelyGlobals() []string {
	return slices.DeleteFunc(globalNames(), func(name string) bool { return name == "use" || name == "fun" })
}

// IsGlobal reports whether an argument is one that any state may have.
func IsGlobal(key string) bool {
	return compile.IsRequisite(key) || slices.Contains(globalNames(), key)
}

// ownArgs returns the arguments that are the function's own, with slots filled in.
func (c *call) ownArgs(ctx context.Context) (*value.Dict, error) {
	signature := c.function.Signature()
	own := value.NewDict(c.args.Len())
	for e := range c.args.Entries() {
		if key := value.Str(e.Key); !signature.Has(key) && IsGlobal(key) {
			continue
		}
		var err error
		if e.Value, err = c.fillSlots(ctx, e.Value); err != nil {
			return nil, diag.At(diag.Argument, e.Pos, err)
		}
		own.Put(e)
	}
	return own, nil
}

// nearMisses finds arguments that would have no effect: slips that a function's
// **kwargs would swallow, and global arguments that Brine does not honour.
func nearMisses(n *node) []error {
	if n.function == nil {
		return nil
	}
	var found []error
	signature := n.function.Signature()
	for e := range n.Args.Entries() {
		key, pos := value.Str(e.Key), e.Pos.Or(n.Pos)
		switch {
		case signature.Has(key):
		case strings.HasSuffix(key, "_"): // how a tree hands on a word that the state itself takes, as in name_
		case key == "runas_password" && value.Truthy(e.Value):
			lacking := diag.Errorf(diag.Argument, pos, "Brine does not support the argument '%s', which has no effect", key)
			lacking.Err, found = errors.ErrUnsupported, append(found, lacking)
		case !IsGlobal(key) && signature.Extra != nil && n.function.Foreign == nil:
			slip := diag.Errorf(diag.Argument, pos, "%s"+phrase.NoArgument+"'%s'", n.function.Name, key)
			if slip.Suggest(key, append(signature.Names(), LikelyGlobals()...)).Hint != "" {
				found = append(found, slip)
			}
		}
	}
	return found
}
