package textfsm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// ErrNoTemplate means that the index has none for a command. Netmiko then gives the output as it is.
var ErrNoTemplate = errors.New("no TextFSM template")

// An Index finds templates as ntc-templates' file `index` does. It reads each once, so open one for a job. It is safe for concurrent use.
type Index struct {
	entries []entry
}

type entry struct {
	platform, command func(string) (bool, error)
	templates         []func() (*Template, error)
}

// OpenIndex reads the index in a folder, or with "" in the one that NET_TEXTFSM or NTC_TEMPLATES_DIR names.
func OpenIndex(folder string) (*Index, error) {
	if folder = cmp.Or(folder, os.Getenv("NET_TEXTFSM"), os.Getenv("NTC_TEMPLATES_DIR")); folder == "" {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "there is no folder of TextFSM templates").
			WithHint("Brine comes with none: set NET_TEXTFSM to a folder with an index, such as that of ntc-templates")
	}
	source, err := read(filepath.Join(folder, "index"))
	if errors.Is(err, fs.ErrNotExist) {
		if inner, missing := read(filepath.Join(folder, "templates", "index")); !errors.Is(missing, fs.ErrNotExist) {
			source, err = inner, missing
		}
	}
	if err != nil {
		return nil, diag.At(diag.Config, diag.Pos{}, fmt.Errorf("cannot read the index of TextFSM templates: %w", err))
	}
	return parseIndex(source)
}

func read(name string) (*diag.Source, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return diag.NewSource(name, data)
}

func parseIndex(source *diag.Source) (*Index, error) {
	index, number := new(Index), 0
	var header []string
	for line := range strings.Lines(source.Text) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		cells, pos := strings.Split(line, ","), source.Locate(number, 0)
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch {
		case header == nil && (!slices.Contains(cells, "Template") || !slices.Contains(cells, "Command")):
			return nil, diag.Errorf(diag.Syntax, pos, "the index must begin with its columns").WithHint("write: Template, Hostname, Platform, Command")
		case header == nil:
			header = cells
		case len(cells) != len(header):
			return nil, diag.Errorf(diag.Syntax, pos, "this line has %d columns, and the first has %d", len(cells), len(header))
		default:
			index.entries = append(index.entries, newEntry(header, cells, pos))
		}
	}
	return index, nil
}

func newEntry(header, cells []string, pos diag.Pos) entry {
	cell := func(name string) string {
		if i := slices.Index(header, name); i >= 0 {
			return cells[i]
		}
		return ""
	}
	e := entry{platform: pattern(cmp.Or(cell("Platform"), cell("Vendor")), pos), command: pattern(abbreviable(cell("Command")), pos)}
	for name := range strings.SplitSeq(cell("Template"), ":") {
		e.templates = append(e.templates, sync.OnceValues(func() (*Template, error) {
			source, err := read(filepath.Join(filepath.Dir(pos.Source.Name), name))
			if err != nil {
				return nil, diag.At(diag.Config, pos, err)
			}
			return Compile(source.Name, source.Text)
		}))
	}
	return e
}

// pattern compiles when it is first needed, as an index has a thousand.
func pattern(text string, pos diag.Pos) func(string) (bool, error) {
	compiled := sync.OnceValues(func() (*pyre.Regexp, error) { return compile(text, pos) })
	return func(subject string) (bool, error) {
		re, err := compiled()
		if err != nil {
			return false, err
		}
		match, err := re.Match(subject)
		return match != nil, err
	}
}

// abbreviable turns sh[[ow]] into sh(o(w)?)?.
func abbreviable(command string) string {
	start, rest, opened := strings.Cut(command, "[[")
	letters, rest, closed := strings.Cut(rest, "]]")
	if !opened || !closed {
		return command
	}
	each := strings.Split(letters, "")
	return start + "(" + strings.Join(each, "(") + strings.Repeat(")?", max(len(each), 1)) + abbreviable(rest)
}

// Parse is Template.Parse with the template for a command. The platforms are tried in turn: give the user's name for it, then Platform.Family.
func (x *Index) Parse(command, output string, platforms ...string) (*value.List, error) {
	for _, platform := range platforms {
		for _, e := range x.entries {
			if found, err := e.serves(platform, strings.TrimSpace(command)); err != nil {
				return nil, err
			} else if found {
				return e.parse(output)
			}
		}
	}
	return nil, diag.Errorf(diag.Execution, diag.Pos{}, "%w for '%s' on %s", ErrNoTemplate, command, cmp.Or(platforms...))
}

func (e entry) serves(platform, command string) (bool, error) {
	if found, err := e.platform(platform); !found {
		return false, err
	}
	return e.command(command)
}

// parse adds the columns of further templates to the first one's rows, which it pairs by their keys or else by their order.
func (e entry) parse(output string) (*value.List, error) {
	var rows []*value.Dict
	var keys []column
	for i, compiled := range e.templates {
		t, err := compiled()
		if err != nil {
			return nil, err
		}
		more, err := t.rows(output)
		if err != nil {
			return nil, err
		}
		if len(keys) == 0 {
			keys = slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return !c.isKey })
		}
		if i == 0 {
			rows = more
		} else {
			widen(rows, more, t.columns, keys)
		}
	}
	return listOf(rows), nil
}

func widen(rows, more []*value.Dict, columns, keys []column) {
	identity := func(i int, row *value.Dict) (id string) {
		for _, c := range keys {
			id += value.Repr(row.Get(c.key()))
		}
		return cmp.Or(id, fmt.Sprint(i))
	}
	partners := map[string]*value.Dict{}
	for i, row := range slices.Backward(more) {
		partners[identity(i, row)] = row
	}
	for i, row := range rows {
		partner := partners[identity(i, row)]
		for _, c := range columns {
			if name := c.key(); !row.Has(name) && partner == nil {
				row.Set(name, "")
			} else if !row.Has(name) {
				row.Set(name, partner.Get(name))
			}
		}
	}
}
