package check_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/brine-project/brine/internal/check"
)

func treeOf(archive string) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		tree[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return tree
}

// takeMarks removes each "  <= kind" from the ends of a tree's lines, and returns the findings that they ask for.
func takeMarks(tree fstest.MapFS) (want []string) {
	mark := regexp.MustCompile(`  <= ([a-z -]+)$`)
	for name, file := range tree {
		lines := strings.Split(string(file.Data), "\n")
		for i, line := range lines {
			if match := mark.FindStringSubmatch(line); match != nil {
				lines[i] = strings.TrimSuffix(line, match[0])
				for kind := range strings.FieldsSeq(match[1]) {
					want = append(want, fmt.Sprintf("%s:%d %s", name, i+1, kind))
				}
			}
		}
		file.Data = []byte(strings.Join(lines, "\n"))
	}
	slices.Sort(want)
	return want
}

func run(t testing.TB, tree fstest.MapFS, amend func(*check.Request)) *check.Report {
	t.Helper()
	req, err := check.Discover(tree, ".", "tree")
	if err != nil {
		t.Fatal(err)
	}
	if amend != nil {
		amend(&req)
	}
	report, err := check.Run(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// expect checks a tree, which must have the findings that it marks and no other.
func expect(t *testing.T, text string, amend func(*check.Request)) *check.Report {
	t.Helper()
	tree := treeOf(text)
	want := takeMarks(tree)
	report := run(t, tree, amend)
	var got []string
	for _, f := range report.Findings {
		got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Kind))
		if !slices.Contains(want, got[len(got)-1]) {
			t.Logf("%s: %s", got[len(got)-1], f.Message)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("found %q\nwant  %q\nskipped %q", got, want, report.Skipped)
	}
	return report
}
