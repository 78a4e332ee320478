package content

import (
	"cmp"
	"context"
	"errors"
	"testing/fstest"
	"time"

	"github.com/brine-project/brine/internal/check"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

const (
	checkTime      = 30 * time.Second
	maxPillarNodes = 100_000
)

// Findings are what a check found.
type Findings struct {
	Findings []check.Finding `json:"findings"`
	// Skipped says what could not be checked, and why.
	Skipped []string `json:"skipped"`
}

type checkArgs struct {
	Saltenv  string `arg:"saltenv" default:"base" doc:"The environment."`
	Path     string `arg:"path" doc:"The draft's path."`
	Contents string `arg:"contents" doc:"The draft's text."`
}

func (s *Store) check(ctx context.Context, _ *access.User, a checkArgs) (Findings, error) {
	hasDraft := a.Path+a.Contents != ""
	if err := cmp.Or(checkPlace(a.Saltenv, a.Path), checkSize(a.Contents)); hasDraft && err != nil {
		return Findings{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	tooSlow := fault.Invalid.Errorf("the check did not end within %v", checkTime).WithHint("try again, or run brine check on a copy of the files")
	select {
	case s.checking <- struct{}{}:
		defer func() { <-s.checking }()
	case <-ctx.Done():
		return Findings{}, tooSlow
	}
	tree := fstest.MapFS{}
	err := db.Each(ctx, s.db.Handle, func(f check.File) { tree[f.Name] = &fstest.MapFile{Data: f.Data} },
		"SELECT path, body FROM "+latestFiles+" WHERE saltenv = ? AND NOT deleted", a.Saltenv)
	if hasDraft {
		tree[a.Path] = &fstest.MapFile{Data: []byte(a.Contents)}
	}
	if err != nil || len(tree) == 0 {
		return Findings{}, err
	}
	report, err := check.Run(ctx, check.Request{States: []check.Root{{FS: tree, Env: a.Saltenv}}})
	switch {
	case ctx.Err() != nil:
		return Findings{}, tooSlow
	case err != nil:
		return Findings{Skipped: []string{err.Error()}}, nil
	}
	return Findings{report.Findings, report.Skipped}, nil
}

// readPillar reads a document, which is plain YAML and no template.
func readPillar(text string) (*value.Dict, error) {
	if err := checkSize(text); err != nil {
		return nil, err
	}
	source, err := diag.NewSource("pillar", []byte(text))
	if err != nil {
		return nil, err
	}
	loaded, err := yaml.Load(source.Text, source, yaml.Limits{Nesting: 50, Nodes: maxPillarNodes})
	data, isDict := loaded.(*value.Dict)
	switch {
	case err != nil:
		return nil, err
	case loaded == nil:
		return value.NewDict(0), nil
	case !isDict:
		return nil, diag.Errorf(diag.Argument, source.Locate(1, 1), "a pillar document must be a mapping").WithHint("write lines such as port: 80")
	case textSize(data) > 4*maxTextSize:
		return nil, diag.Errorf(diag.Argument, source.Locate(1, 1), "with its aliases written out, a pillar document is limited to %d bytes", 4*maxTextSize)
	}
	return data, nil
}

func textSize(v value.Value) (size int) {
	switch v := v.(type) {
	case string:
		return len(v)
	case value.Bytes:
		return len(v)
	case *value.Dict:
		for key, item := range v.All() {
			size += textSize(key) + textSize(item)
		}
	case *value.List:
		for _, item := range v.Items {
			size += textSize(item)
		}
	}
	return size
}

type draftArgs struct {
	Text string `arg:"pillar,required" doc:"The draft, in YAML."`
}

func checkPillar(_ context.Context, _ *access.User, a draftArgs) (Findings, error) {
	_, err := readPillar(a.Text)
	if e, ok := errors.AsType[*diag.Error](err); ok {
		return Findings{Findings: []check.Finding{{Line: int(e.Pos.Line), Column: int(e.Pos.Column), Kind: check.Syntax, Message: e.Msg, Hint: e.Hint}}}, nil
	}
	return Findings{}, err
}
