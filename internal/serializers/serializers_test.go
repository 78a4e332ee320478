package serializers

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

func TestSerialize(t *testing.T) {
	data := value.DictOf("web", value.DictOf("Port", 80, "motd", "a\nb"), "DEFAULT", value.DictOf("x", "é"))
	for _, c := range []struct {
		format  string
		data    value.Value
		options *value.Dict
		want    string
	}{
		{"yaml", value.DictOf("b", "é", "a", 1), nil, `{a: 1, b: "\xE9"}`},
		{"yaml", value.DictOf("b", 1, "a", 1), value.DictOf("default_flow_style", false, "sort_keys", false), "b: 1\na: 1"},
		{"json", value.DictOf("b", value.NewList(1, 2)), value.DictOf("separators", value.Tuple{",", ":"}), `{"b":[1,2]}`},
		{"configparser", data, nil, "[DEFAULT]\nx = é\n\n[web]\nport = 80\nmotd = a\n\tb\n\n"},
		{"keyvalue", value.DictOf("A", "x y", "B", 1), value.DictOf("quoting", true), "A='x y'\nB=1"},
		{"python", value.DictOf("b", value.Tuple{nil}, "a", true), nil, "{'a': True, 'b': [None]}"},
	} {
		if got, err := Serialize(c.format, c.data, c.options); err != nil || got != c.want {
			t.Errorf("%s gave %q, %v; want %q", c.format, got, err, c.want)
		}
	}
	if _, err := Serialize("json", 1, value.DictOf("indnet", 2)); err == nil || !strings.Contains(err.Error(), "'indent'") {
		t.Errorf("a misspelt option gave %v", err)
	}
}

func TestDeserialize(t *testing.T) {
	for _, c := range [][3]string{
		{"yaml", "mode: 0755", "{'mode': 493}"},
		{"configparser", "[web]\n; note\nMotd: a\n\n  b\nport=80\n[DEFAULT]\nx = 1\n", `{'web': {'x': '1', 'motd': 'a\n\nb', 'port': '80'}}`},
		{"keyvalue", "A=b=c\r\n", "{'A': 'b=c'}"},
	} {
		if got, err := Deserialize(c[0], &diag.Source{Text: c[1]}, nil); err != nil || value.Repr(got) != c[2] {
			t.Errorf("%s gave %s, %v", c[0], value.Repr(got), err)
		}
	}
	if _, err := Deserialize("configparser", &diag.Source{Name: "a.ini", Text: "\nx = 1"}, nil); err == nil || !strings.HasPrefix(err.Error(), "a.ini:2") {
		t.Errorf("a key outside any section gave %v", err)
	}
}
