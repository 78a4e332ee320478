package json

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

func TestLoad(t *testing.T) {
	text := "\ufeff" + `{"z": [1, -0.5e1, 18446744073709551616, -Infinity], "a": "\ud83d\ude00\u00e9\/\n", "z": null, "e": {}}`
	got, err := Load(text, nil)
	if want := `{'z': None, 'a': '😀é/\n', 'e': {}}`; err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
	got, err = Load(`[1, -0.5e1, 18446744073709551616, -Infinity]`, nil)
	if want := `[1, -5.0, 18446744073709551616, -inf]`; err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestLoadPlacesErrors(t *testing.T) {
	for text, want := range map[string]string{
		"{\n'a': 1}":              "t.json:2:1: invalid JSON: expected a key in double quotes",
		"[1,\n 2,]":               "t.json:2:4: invalid JSON: expected a value",
		`"\q"`:                    "t.json:1:2: invalid JSON: expected an escape",
		`"open`:                   "closing quote",
		"01":                      "expected the end of the text",
		"":                        "found the end of the text",
		strings.Repeat("[", 5000): "nested more than",
	} {
		if _, err := Load(text, &diag.Source{Name: "t.json", Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Load(%.20q) = %v, want %s", text, err, want)
		}
	}
}

func TestDump(t *testing.T) {
	data := value.DictOf("z", value.Tuple{2.0, nil}, "a", "é😀\x01\"", "e", &value.Dict{})
	for want, style := range map[string]Style{
		`{"z": [2.0, null], "a": "é😀\u0001\"", "e": {}}`:                               {},
		`{"a":"\u00e9\ud83d\ude00\u0001\"","e":{},"z":[2.0,null]}`:                     {SortKeys: true, ASCII: true, ItemSeparator: ",", KeySeparator: ":"},
		"{\n \"z\": [\n  2.0,\n  null\n ],\n \"a\": \"é😀\\u0001\\\"\",\n \"e\": {}\n}": {Indent: new(1)},
	} {
		if got, err := Dump(data, style); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestDumpRefuses(t *testing.T) {
	loop := value.NewList()
	loop.Append(loop, loop)
	for _, v := range []value.Value{loop, value.Bytes("x"), value.DictOf(value.Tuple{}, 1), value.DictOf(1, 1, "a", 1)} {
		if _, err := Dump(v, Style{SortKeys: true}); err == nil {
			t.Errorf("%s was written", value.Repr(v))
		}
	}
}
