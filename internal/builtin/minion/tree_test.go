//go:build unix

package minion_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
	"github.com/rogpeppe/go-internal/txtar"
)

// A tree is a masterless minion `box` in a scratch folder, which its files call DIR.
type tree struct {
	t    *testing.T
	dir  string
	opts *value.Dict
}

func newTree(t *testing.T, archive *txtar.Archive) *tree {
	t.Helper()
	dir := t.TempDir()
	for i, file := range archive.Files {
		archive.Files[i].Data = []byte(strings.ReplaceAll(string(file.Data), "DIR", dir))
	}
	archive.Files = append(archive.Files, txtar.File{Name: "minion", Data: []byte(
		"{id: box, grains: {roles: [web]}, root_dir: " + dir + ", file_roots: {base: [" + dir + "/salt]}, pillar_roots: {base: [" + dir + "/pillar]}}")})
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(config.Minion, dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &tree{t, dir, c.Opts}
}

func (tr *tree) job() *fn.Job {
	log := slog.New(slog.DiscardHandler)
	grains, err := minion.CollectGrains(tr.t.Context(), tr.opts, log)
	if err != nil {
		tr.t.Fatal(err)
	}
	job, err := minion.NewJob(minion.Environment{Opts: tr.opts, Grains: grains, Log: log})
	if err != nil {
		tr.t.Fatal(err)
	}
	return job
}

// call runs a command line, in which no argument has a space, and words its result briefly.
func (tr *tree) call(line string) string {
	words := strings.Fields(strings.ReplaceAll(line, "DIR", tr.dir))
	job := tr.job()
	defer job.Close()
	result, err := job.Call(scope.Begin(tr.t.Context()), words[0], args.Parse(words[1:], nil))
	var text string
	switch list, isList := result.(*value.List); {
	case err != nil:
		text = "error: " + err.Error()
	case isList && job.Retcode() != 0:
		for _, message := range list.Items {
			text += "refused: " + value.Str(message) + "\n"
		}
	default:
		text = brief(result)
	}
	return strings.ReplaceAll(strings.TrimSpace(text), tr.dir, "DIR")
}

// brief gives state results in their order as ID:result, with * after changes; and anything else as Python would.
func brief(result value.Value) string {
	byTag, _ := result.(*value.Dict)
	if byTag.Len() == 0 || !strings.Contains(byTag.Names()[0], "_|-") {
		return value.Str(result)
	}
	tags := byTag.Names()
	number := func(tag string) int { return byTag.Dict(tag).Get("__run_num__").(int) }
	slices.SortFunc(tags, func(a, b string) int { return number(a) - number(b) })
	var words, warnings []string
	for _, tag := range tags {
		word := strings.Split(tag, "_|-")[1] + ":" + value.Str(byTag.Dict(tag).Get("result"))
		if byTag.Dict(tag).Dict("changes").Len() > 0 {
			word += "*"
		}
		words = append(words, word)
		for _, warning := range value.Listed(byTag.Dict(tag).Get("warnings")) {
			warnings = append(warnings, "\nwarning: "+value.Str(warning))
		}
	}
	return strings.Join(words, " ") + strings.Join(warnings, "")
}

func TestTrees(t *testing.T) { runTrees(t, "testdata/*.txtar") }

// runTrees runs archives in whose header "$ " starts a call, and the lines under it are what that gives.
func runTrees(t *testing.T, pattern string) {
	names, _ := filepath.Glob(pattern)
	if len(names) == 0 {
		t.Fatal("no trees")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			archive := txtar.Parse(data)
			tr := newTree(t, archive)
			for _, step := range strings.Split("\n"+string(archive.Comment), "\n$ ")[1:] {
				line, want, _ := strings.Cut(step, "\n")
				if got := tr.call(line); got != strings.TrimSpace(want) {
					t.Errorf("$ %s\n%s\n--- want:\n%s", line, got, want)
				}
			}
		})
	}
}
