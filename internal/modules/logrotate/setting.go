package logrotate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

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
