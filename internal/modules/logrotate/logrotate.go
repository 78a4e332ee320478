// Package logrotate is the execution module that reads and edits logrotate's configuration.
package logrotate

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

type getArgs struct {
	Key   string `arg:"key,required" doc:"A global directive, or a log."`
	Value string `arg:"value" doc:"A directive of that log's stanza."`
	ConfArg
}

// New returns the module's functions.
func New(view *files.FS) []*fn.Function {
	show := func(_ context.Context, _ *fn.Job, a ConfArg) (*value.Dict, error) {
		c, err := a.Read(view)
		all := settings(c.directives)
		if all.Has("include") {
			all.Set("include files", c.included)
		}
		return all, err
	}
	get := func(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
		all, err := show(ctx, job, a.ConfArg)
		found := all.Get(a.Key)
		if a.Value != "" {
			found = all.Dict(a.Key).Get(a.Value)
		}
		if found == nil {
			return false, err
		}
		return found, err
	}
	set := func(ctx context.Context, _ *fn.Job, a Setting) (bool, error) {
		c, err := a.Read(view)
		if err != nil {
			return false, err
		}
		_, write, err := c.Set(a)
		if write == nil {
			return true, err
		}
		return true, write.Apply(ctx)
	}
	return []*fn.Function{
		fn.ReadOnly("show_conf", show, fn.Doc{Summary: "Return the whole configuration.", Example: "salt '*' logrotate.show_conf"}),
		fn.ReadOnly("get", get, fn.Doc{Summary: "Return a directive's value or a stanza, or False.", Example: "salt '*' logrotate.get /var/log/wtmp rotate"}),
		fn.Acting("set", set, fn.Doc{Summary: "Set a directive.", Example: "salt '*' logrotate.set /var/log/wtmp rotate 2"}),
	}
}
