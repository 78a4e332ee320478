package textfsm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ name, template, output, want string }{
		{"records, and one at the end", "Value A (\\d+)\nValue B (\\w+)\n\nStart\n  ^a $A\n  ^b ${B}$$ -> Record", "a 1\nb x\nb y z\na 2",
			"[{'a': '1', 'b': 'x'}, {'a': '2', 'b': ''}]"},
		{"down and required", "Value Filldown V (\\w+)\nValue Required P (\\d+)\n\nStart\n ^vrf $V\n ^$P -> Record\n ^- -> Clearall", "vrf red\n1\n2\n-\n3",
			"[{'v': 'red', 'p': '1'}, {'v': 'red', 'p': '2'}, {'v': '', 'p': '3'}]"},
		{"up", "Value N (\\d)\nValue Fillup T (\\w+)\n\nStart\n ^$N -> Record\n ^= $T\n\nEOF", "1\n2\n= t", "[{'n': '1', 't': 't'}, {'n': '2', 't': 't'}]"},
		{"lists", "Value I (\\w+)\nValue List M (\\d)\n\nStart\n ^\\w -> Continue.Record\n ^$I\n ^ -$M?", "a\n -1\n -\nb",
			"[{'i': 'a', 'm': ['1', 'None']}, {'i': 'b', 'm': []}]"},
		{"states and looking ahead", "Value W ((?!no)\\w+)\n\nStart\n ^-- -> Body\n\nBody\n # a remark\n ^stop -> End\n ^$W -> Record", "head\n--\nyes\nnone\nstop\nlate", "[{'w': 'yes'}]"},
		{"saved on Windows", "\ufeffValue A (\\d)\r\n\r\nStart\r\n\t^$A -> Record \r\n", "1\r\n", "[{'a': '1'}]"},
	} {
		template, err := Compile("t", c.template)
		if err != nil {
			t.Fatal(c.name, err)
		}
		for range 2 {
			if rows, err := template.Parse(c.output); err != nil || value.Repr(rows) != c.want {
				t.Errorf("%s: %s, %v", c.name, value.Repr(rows), err)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"Value A \\d":                       "t:1: this is no TextFSM Value",
		"Value Lst A (x)":                   "t:1: a Value has no option 'Lst'",
		"Value A (x)\nValue A (y)":          "t:2: the Value A is there twice",
		"Value A ([)":                       "t:1: this is not a regular expression",
		"Value A (x)":                       "no state Start",
		"Start\n ^$B":                       "t:2: there is no Value B",
		"Start\n^x":                         "t:2: this line of a TextFSM template is no",
		"Start\n ^x -> Gone":                "t:2: there is no state Gone",
		"Start\n ^x -> Continue Start":      "t:2: 'Continue Start' is no action",
		"Start\n ^. -> Error \"a new row\"": `t:2: the TextFSM template does not expect the line 'x' "a new row"`,
	} {
		template, err := Compile("t", text)
		if err == nil {
			_, err = template.Parse("x")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestIndex(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"index":  "# ours\nTemplate, Hostname, Platform, Command\n\nspeeds:states, .*, cisco_ios, sh[[ow]] po[[rts]]\ngone, .*, cisco_ios, ping\n",
		"speeds": "Value Key PORT (\\w+)\nValue SPEED (\\d+)\n\nStart\n ^$PORT at $SPEED -> Record\n",
		"states": "Value PORT (\\w+)\nValue STATE (\\w+)\n\nStart\n ^$PORT is $STATE -> Record\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("NET_TEXTFSM", folder)
	index, err := OpenIndex("")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := index.Parse("sho por", "a at 10\nb at 40\nb is up", "cisco_xe", "cisco_ios")
	if want := "[{'port': 'a', 'speed': '10', 'state': ''}, {'port': 'b', 'speed': '40', 'state': 'up'}]"; err != nil || value.Repr(rows) != want {
		t.Errorf("%s, %v", value.Repr(rows), err)
	}
	if _, err := index.Parse("show ports", "", "frr"); !errors.Is(err, ErrNoTemplate) {
		t.Error(err)
	}
	if _, err := index.Parse("ping", "", "cisco_ios"); err == nil || !strings.Contains(err.Error(), "index:5") {
		t.Error(err)
	}
	if _, err := OpenIndex(t.TempDir()); err == nil || !strings.Contains(err.Error(), "cannot read the index") {
		t.Error(err)
	}
}
