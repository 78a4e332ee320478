package render_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/diag"
	brinejson "github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // as when the corpus was recorded
	os.Exit(m.Run())
}

// recorded is one template of testdata/corpus, with what Salt made of it.
type recorded struct {
	pos            diag.Pos
	opts           *value.Dict
	template, want string
}

func readCorpus(t testing.TB) []recorded {
	t.Helper()
	paths, err := filepath.Glob("testdata/corpus/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	var all []recorded
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var next recorded
		for i, line := range strings.Split(string(data), "\n") {
			if text, ok := strings.CutPrefix(line, "options  "); ok {
				opts, err := brinejson.Load(text, nil)
				if err != nil {
					t.Fatal(err)
				}
				next.opts = opts.(*value.Dict)
			} else if text, ok := strings.CutPrefix(line, "template "); ok {
				next.template = strings.NewReplacer("⏎", "\n", "␍", "\r", "⇥", "\t").Replace(text)
				next.pos = (&diag.Source{Name: path}).Locate(i+1, 0)
			} else if next.want, ok = strings.CutPrefix(line, "gives    "); ok {
				all = append(all, next)
			}
		}
	}
	return all
}

func TestCorpusMatchesSalt(t *testing.T) {
	corpus := readCorpus(t)
	if len(corpus) < 300 {
		t.Fatalf("the corpus has only %d templates", len(corpus))
	}
	renderer := render.New(tree{os.DirFS("testdata/corpus/files")}, nil)
	for _, c := range corpus {
		got, err := renderer.Text(t.Context(), newJob(c.opts), render.Request{Source: &diag.Source{Name: "t.j2", Text: c.template}})
		if c.want == "error" {
			problem, placed := errors.AsType[*diag.Error](err)
			if _, crashed := errors.AsType[runtime.Error](err); crashed || !placed || problem.Pos.Line == 0 {
				t.Errorf("%s: %s\nwant an error with a line, got %q, %v", c.pos, c.template, got, err)
			}
			continue
		}
		var want string
		if err := json.Unmarshal([]byte(c.want), &want); err != nil {
			t.Fatalf("%s: %v", c.pos, err)
		}
		if err != nil || got != want {
			t.Errorf("%s: %s\nwant %q\n got %q, %v", c.pos, c.template, want, got, err)
		}
	}
}
