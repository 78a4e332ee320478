// Package logrotate is the execution module that reads and edits logrotate's configuration.
package logrotate

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/value"
)

// maxIncludes bounds how deep files include others, which they might do in a circle.
const maxIncludes = 16

// document is one file's lines.
type document struct {
	path  string
	lines []string
}

// directive is one line that sets something.
type directive struct {
	doc         *document
	line        int
	logs        []string // those of the stanza that it is in
	key         string   // "}" for the stanza's end
	value       value.Value
}

// Config is a configuration file with those that it includes.
type Config struct {
	fs         *files.FS
	main       *document
	directives []directive
	included   *value.Dict
}

// ConfArg names the main file.
type ConfArg struct {
	ConfFile string `arg:"conf_file" default:"/etc/logrotate.conf" doc:"The main configuration file."`
}

// Read parses the configuration.
func (a ConfArg) Read(view *files.FS) (c *Config, err error) {
	c = &Config{fs: view, included: value.NewDict(0)}
	info, err := view.Stat(a.ConfFile)
	if err == nil {
		c.main, err = c.read(info, 0)
	}
	return c, err
}

// Typed makes a number of text that is one.
func Typed(v value.Value) value.Value {
	if n, err := strconv.Atoi(value.Str(v)); err == nil {
		return n
	}
	return v
}

func (c *Config) read(info files.Info, depth int) (*document, error) {
	text, err := file.ReadText(c.fs, info)
	doc := &document{path: info.Path, lines: slices.Collect(strings.Lines(file.AppendLines(text, "")))}
	doc.lines = doc.lines[:len(doc.lines)-1] // every line now has its ending
	var logs, named []string
	inScript := false
	for i, line := range doc.lines {
		words := strings.Fields(strings.Replace(line, "{", " {", 1))
		switch {
		case err != nil || len(words) == 0 || words[0][0] == '#':
		case inScript:
			inScript = words[0] != "endscript"
		case logs == nil && words[len(words)-1] == "{":
			logs, named = append(named, words[:len(words)-1]...), nil
		case logs == nil && strings.ContainsAny(words[0][:1], `/"'~`):
			named = append(named, words...)
		default:
			d := directive{doc: doc, line: i, logs: logs}
			d.key, d.value = split(words)
			inScript = opensScript(d.key)
			if c.directives = append(c.directives, d); d.key == "}" {
				logs = nil
			} else if d.key == "include" && logs == nil {
				err = c.include(value.Str(d.value), depth+1)
			}
		}
	}
	return doc, err
}

// split reads a directive's words. An equals sign may stand before the value, and True stands for none.
func split(words []string) (key string, v value.Value) {
	key, _, _ = strings.Cut(words[0], "=")
	if text := strings.TrimLeft(strings.Join(words, " ")[len(key):], "= "); text != "" {
		return key, Typed(text)
	}
	return key, true
}

func opensScript(key string) bool {
	return slices.Contains([]string{"prerotate", "postrotate", "firstaction", "lastaction", "preremove"}, key)
}

// isTaboo reports whether logrotate by default passes over a file in an included folder, such as a package manager's copy.
func isTaboo(path string) bool {
	const endings = ",v ~ .cfsaved .disabled .dpkg-bak .dpkg-del .dpkg-dist .dpkg-new .dpkg-old .rpmnew .rpmorig .rpmsave .swp .ucf-dist .ucf-new .ucf-old"
	return strings.Contains(filepath.Base(path), ".rhn-cfg-tmp-") ||
		slices.ContainsFunc(strings.Fields(endings), func(ending string) bool { return strings.HasSuffix(path, ending) })
}

func (c *Config) include(path string, depth int) error {
	info, err := c.fs.Stat(path)
	entries := []files.Info{info}
	if depth > maxIncludes {
		return fmt.Errorf("%s is included more than %d levels deep; does it include itself?", path, maxIncludes)
	} else if info.Kind == files.Dir {
		entries, err = c.fs.List(info)
		entries = slices.DeleteFunc(slices.Clone(entries), func(entry files.Info) bool { return isTaboo(entry.Path) })
	}
	for _, entry := range entries {
		target, _ := c.fs.Stat(entry.Path) // logrotate too passes over what is no file
		if start := len(c.directives); target.Kind == files.File {
			if _, err := c.read(target, depth); err != nil {
				return err
			}
			c.included.Set(filepath.Base(entry.Path), value.Strings(settings(c.directives[start:]).Names()))
		}
	}
	return err
}

func settings(directives []directive) *value.Dict {
	all := value.NewDict(0)
	for _, d := range directives {
		if d.logs == nil {
			all.Set(d.key, d.value)
		}
		for _, log := range d.logs {
			if all.Dict(log) == nil {
				all.Set(log, value.NewDict(0))
			}
			if d.key != "}" {
				all.Dict(log).Set(d.key, d.value)
			}
		}
	}
	return all
}

// Setting names a directive and its value: key and value at the top, or a log, a directive and a setting.
type Setting struct {
	Key     string      `arg:"key,required" doc:"A global directive, or the log whose stanza is meant."`
	Value   value.Value `arg:"value,required" doc:"The global directive's value, or the stanza's directive. True stands for no value, and False deletes."`
	Setting value.Value `arg:"setting" doc:"The value of the stanza's directive."`
	ConfArg
}

// Wanted returns the log, if there is one, the directive and its value.
func (s Setting) Wanted() (log, key string, v value.Value) {
	if s.Setting == nil {
		return "", s.Key, Typed(s.Value)
	}
	return s.Key, value.Str(s.Value), Typed(s.Setting)
}

// find returns the last line that sets key for a log, or globally.
func (c *Config) find(log, key string) (directive, bool) {
	names := func(written string) bool { return strings.Trim(written, `"'`) == strings.Trim(log, `"'`) }
	for _, d := range slices.Backward(c.directives) {
		if d.key == key && (log == "" && d.logs == nil || slices.ContainsFunc(d.logs, names)) {
			return d, true
		}
	}
	return directive{value: false}, false
}

// Set returns the directive's present value, and the write that changes it; nil if it is right.
func (c *Config) Set(s Setting) (old value.Value, _ *files.Write, _ error) {
	log, key, wanted := s.Wanted()
	d, found := c.find(log, key)
	line := key + " " + value.Str(wanted) + "\n"
	if wanted == true {
		line = key + "\n"
	}
	end, hasStanza := c.find(log, "}")
	_, isLog := c.find(key, "}")
	doc := cmp.Or(d.doc, end.doc, c.main)
	switch {
	case d.value == wanted:
		return d.value, nil, nil
	case strings.Count(log+line, "\n") > 1 || opensScript(key):
		return nil, nil, fmt.Errorf("'%s' takes several lines; manage the file whole instead", key)
	case strings.ContainsAny(log, " \t"):
		return nil, nil, fmt.Errorf("'%s' holds a space: name one log, and the setting holds for its whole stanza", log)
	case isLog:
		return nil, nil, fmt.Errorf("%s has a stanza; give its directive as value, and a setting", key)
	case found && wanted == false:
		doc.lines[d.line] = ""
	case found:
		doc.lines[d.line] = doc.lines[d.line][:strings.Index(doc.lines[d.line], key)] + line
	case log == "": // first, so that it holds for every stanza
		doc.lines = slices.Insert(doc.lines, 0, line)
	case hasStanza:
		doc.lines = slices.Insert(doc.lines, end.line, "    "+line)
	default:
		doc.lines = append(doc.lines, log+" {\n    "+line+"}\n")
	}
	return d.value, &files.Write{FS: c.fs, Path: doc.path, Content: files.Text(strings.Join(doc.lines, ""))}, nil
}

type getArgs struct {
	Key   string `arg:"key,required" doc:"A global directive, or a log."`
	Value string `arg:"value" doc:"A directive of that log's stanza."`
	ConfArg
}

// New returns the module's functions.
func New(view *files.FS) []*fn.Function {
	show := func(_ context.Context, _ *fn.Job, a ConfArg) (*value.Dict, error) {
		c, err := a.Read(view)
		all := settings(c.directives)
		if all.Has("include") {
			all.Set("include files", c.included)
		}
		return all, err
	}
	get := func(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
		all, err := show(ctx, job, a.ConfArg)
		found := all.Get(a.Key)
		if a.Value != "" {
			found = all.Dict(a.Key).Get(a.Value)
		}
		if found == nil {
			return false, err
		}
		return found, err
	}
	set := func(ctx context.Context, _ *fn.Job, a Setting) (bool, error) {
		c, err := a.Read(view)
		if err != nil {
			return false, err
		}
		_, write, err := c.Set(a)
		if write == nil {
			return true, err
		}
		return true, write.Apply(ctx)
	}
	return []*fn.Function{
		fn.ReadOnly("show_conf", show, fn.Doc{Summary: "Return the whole configuration.", Example: "salt '*' logrotate.show_conf"}),
		fn.ReadOnly("get", get, fn.Doc{Summary: "Return a directive's value or a stanza, or False.", Example: "salt '*' logrotate.get /var/log/wtmp rotate"}),
		fn.Acting("set", set, fn.Doc{Summary: "Set a directive.", Example: "salt '*' logrotate.set /var/log/wtmp rotate 2"}),
	}
}
