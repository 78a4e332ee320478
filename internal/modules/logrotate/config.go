package logrotate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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
	doc   *document
	line  int
	logs  []string // those of the stanza that it is in
	key   string   // "}" for the stanza's end
	value value.Value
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
