package render_test

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"testing/fstest"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// tree serves one file system as every environment.
type tree struct{ fs.FS }

func (t tree) Read(_ context.Context, _, path string) ([]byte, error) {
	if info, err := fs.Stat(t, path); err != nil || info.IsDir() {
		return nil, fs.ErrNotExist
	}
	return fs.ReadFile(t, path)
}

// treeOf makes a tree of alternating names and contents.
func treeOf(pairs ...string) tree {
	files := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return tree{files}
}

type (
	anyArg struct {
		Value value.Value `arg:"value,required"`
	}
	textArg struct {
		Text string `arg:"text,required"`
	}
	dictArg struct {
		Dict *value.Dict `arg:"dict,required"`
	}
)

func probeFunctions() []*fn.Function {
	return []*fn.Function{
		fn.ReadOnly("repr", func(_ context.Context, _ *fn.Job, a anyArg) (string, error) {
			return value.Repr(a.Value), nil
		}, fn.Doc{}),
		fn.ReadOnly("fail", func(_ context.Context, _ *fn.Job, a textArg) (bool, error) {
			return false, errors.New(a.Text)
		}, fn.Doc{}),
		fn.ReadOnly("mark", func(_ context.Context, _ *fn.Job, a dictArg) (bool, error) {
			a.Dict.Set("marked", true)
			return true, nil
		}, fn.Doc{}),
		fn.ReadOnly("render", func(ctx context.Context, job *fn.Job, a textArg) (string, error) {
			req := render.Request{Source: &diag.Source{Name: "inner", Text: a.Text}, Context: value.DictOf("me", a.Text)}
			return render.New(nil, nil).Text(ctx, job, req)
		}, fn.Doc{}),
	}
}

func newJob(opts *value.Dict) *fn.Job {
	return fn.NewJob(fn.NewRegistry(fn.Modules[*fn.Function]{"probe": probeFunctions}), fn.Data{
		Opts:   opts,
		Grains: value.DictOf("id", "web1", "os", "Debian", "roles", value.NewList("web", "db")),
		Pillar: func(context.Context) (*value.Dict, error) {
			return value.DictOf("app", value.DictOf("port", 80, "name", "shop")), nil
		},
	}, slog.New(slog.DiscardHandler))
}
