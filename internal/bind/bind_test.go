package bind_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

type owner struct {
	User *string `arg:"user"`
}

type sample struct {
	Path string `arg:"path,required" doc:"File to read."`
	Size int    `arg:"size" default:"64"`
	owner
	Tags    []string      `arg:"tags"`
	Follow  bool          `arg:"follow" default:"true"`
	Wait    time.Duration `arg:"wait" default:"1.5"`
	Default bind.Given    `arg:"default,keyword"`
	ACL     value.Value   `arg:"acl,keyword,unsupported"`
}

func TestBind(t *testing.T) {
	var got sample
	args := bind.Args{
		Positional: []value.Value{80, nil, "ada"},
		Keywords:   value.DictOf("tags", "one", "follow", nil, "default", nil, "acl", false),
	}
	if err := bind.SignatureOf[sample]().Bind("f", args, &got); err != nil {
		t.Fatal(err)
	}
	shown := fmt.Sprintln(got.Path, got.Size, *got.User, got.Tags, got.Follow, got.Wait, got.Default.Set)
	if want := "80 64 ada [one] false 1.5s true\n"; shown != want {
		t.Errorf("got %q, want %q", shown, want)
	}
}

func TestRestAndExtra(t *testing.T) {
	type open struct {
		First string      `arg:"first"`
		Rest  []string    `arg:",rest"`
		Sep   string      `arg:"sep"`
		Extra *value.Dict `arg:",extra"`
	}
	var got open
	args := bind.Args{Positional: []value.Value{"a", "b", 3}, Keywords: value.DictOf("sep", "-", "other", 1)}
	if err := bind.SignatureOf[open]().Bind("f", args, &got); err != nil {
		t.Fatal(err)
	}
	if shown := fmt.Sprint(got.First, got.Rest, got.Sep, value.Repr(got.Extra)); shown != "a[b 3]-{'other': 1}" {
		t.Errorf("got %s", shown)
	}
}

func TestRefusals(t *testing.T) {
	keywords := func(pairs ...value.Value) bind.Args {
		return bind.Args{Positional: []value.Value{"p"}, Keywords: value.DictOf(pairs...)}
	}
	for want, args := range map[string]bind.Args{
		"f needs the argument 'path'":                              {},
		"f has no argument 'folow'\nhint: did you mean 'follow'?":  keywords("folow", true),
		"f got the argument 'path' twice":                          keywords("path", "q"),
		"f: the argument 'size' must be a whole number, not a str": keywords("size", "big"),
		"f: the argument 'tags' has an item (number 2) that must":  keywords("tags", value.NewList("a", value.NewList())),
		"f: Brine does not support the argument 'acl'":             keywords("acl", "rw"),
		"f takes at most 6 positional arguments, but got 7":        bind.Positional(1, 2, 3, 4, 5, 6, 7),
	} {
		err := bind.SignatureOf[sample]().Bind("f", args, &sample{})
		if err == nil || !strings.HasPrefix(err.Error(), want) || diag.KindOf(err) != diag.Argument {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDecodeNamesTheLine(t *testing.T) {
	options := value.DictOf("unrelated", 1)
	file := &diag.Source{Name: "/etc/salt/minion", Text: "\nsize: big\n"}
	options.Put(value.Entry{Key: "size", Value: "big", Pos: file.Locate(2, 1)})
	err := bind.Decode(options, &sample{})
	if err == nil || !strings.HasPrefix(err.Error(), "/etc/salt/minion:2:1: the option 'size' must be a whole number") {
		t.Errorf("got %v", err)
	}
}
