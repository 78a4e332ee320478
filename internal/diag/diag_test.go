package diag_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
)

func TestErrorShowsPlaceTextRouteAndHint(t *testing.T) {
	hosts := &diag.Source{Name: "net/hosts.sls", Text: "a:\n  - claen: true\r\n"}
	top := &diag.Source{Name: "top.sls", Text: "base:\n"}
	inner := diag.Errorf(diag.Argument, hosts.Locate(2, 5), "no argument '%s'", "claen").
		Suggest("claen", []string{"name", "clean"})
	got := diag.At(diag.Compile, top.Locate(1, 0), inner)
	want := "net/hosts.sls:2:5: no argument 'claen'\n    2 | - claen: true\n  from top.sls:1\nhint: did you mean 'clean'?"
	if got.Error() != want || got.Kind != diag.Argument {
		t.Errorf("got kind %d:\n%s\nwant:\n%s", got.Kind, got, want)
	}
	if len(inner.Via) != 0 {
		t.Error("At changed the error that it was given")
	}
}

func TestAtKeepsTheCause(t *testing.T) {
	err := diag.At(diag.Render, diag.Pos{}, fs.ErrNotExist)
	if !errors.Is(err, fs.ErrNotExist) || diag.KindOf(err) != diag.Render {
		t.Errorf("lost cause or kind: %#v", err)
	}
}

func TestNearest(t *testing.T) {
	names := []string{"test", "require", "require_in", "makedirs", "x"}
	for name, want := range map[string]string{
		"tset": "test", "Test": "test", "requires": "require", "make_dir": "makedirs",
		"test": "", "timeout": "", "y": "",
	} {
		if got := diag.Nearest(name, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestNewSource(t *testing.T) {
	if source, err := diag.NewSource("a.sls", []byte("\xef\xbb\xbfa: b")); err != nil || source.Text != "a: b" {
		t.Errorf("byte order mark: got %v, %v", source, err)
	}
	for text, place := range map[string]string{"a: b\nc: caf\xe9\n": "a.sls:2", "a\x00:\x00": "a.sls:1"} {
		_, err := diag.NewSource("a.sls", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), place+": the file is not UTF-8") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestSplitFlattens(t *testing.T) {
	a, b, c := errors.New("a"), errors.New("b"), errors.New("c")
	if got := diag.Split(errors.Join(a, errors.Join(b, c))); len(got) != 3 || !errors.Is(got[2], c) {
		t.Errorf("got %v", got)
	}
}
