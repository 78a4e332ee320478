package ini

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/value"
)

// Format holds the arguments that say how a file is written.
type Format struct {
	Separator string `arg:"separator" default:"=" doc:"What stands between an option and its value."`
	Encoding  string `arg:"encoding,unsupported" default:"utf-8" doc:"Only UTF-8 is supported."`
}

// entry is an option, with any lines that continue it; or else a comment or some other line.
type entry struct {
	key, value string
	text       string // as it is to be written, with line breaks
}

// section is a heading and what follows it. The one at the top has no name.
type section struct {
	name, heading string
	entries       []entry
}

// Document is an INI file. What is not edited is written back as it was read.
type Document struct {
	NoSpaces bool // write new options with no spaces around the separator

	fs                     *files.FS
	info                   files.Info
	original               string
	bom, separator, ending string
	sections               []*section
}

// Open reads a file. A missing one is empty.
func (f Format) Open(view *files.FS, path string) (*Document, error) {
	info, err := view.Stat(path)
	d := &Document{fs: view, info: info, separator: cmp.Or(strings.TrimSpace(f.Separator), " "), ending: "\n", sections: []*section{{}}}
	if err == nil && info.Exists() {
		d.original, err = file.ReadText(view, info)
	}
	text := strings.TrimPrefix(d.original, "\uFEFF")
	d.bom = d.original[:len(d.original)-len(text)]
	if strings.Contains(text, "\r\n") {
		d.ending = "\r\n"
	}
	for line := range strings.Lines(text) {
		d.read(line)
	}
	return d, err
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// headingOf returns the name in a trimmed line such as "[server] ; why", or "" for any other line.
func headingOf(bare string) string {
	inside, opens := strings.CutPrefix(bare, "[")
	for i, c := range inside {
		if opens && c == ']' && isRemark(strings.TrimSpace(inside[i+1:])) {
			return inside[:i]
		}
	}
	return ""
}

// isRemark reports whether a trimmed line is blank or a comment.
func isRemark(bare string) bool { return bare == "" || bare[0] == '#' || bare[0] == ';' }

// standsAlone reports whether a line is no part of an option, however it is indented.
func standsAlone(line string) bool {
	bare := strings.TrimSpace(line)
	return isRemark(bare) || headingOf(bare) != ""
}

func (d *Document) read(line string) {
	s, bare := d.sections[len(d.sections)-1], strings.TrimSpace(line)
	var last *entry
	if n := len(s.entries); n > 0 && s.entries[n-1].key != "" {
		last = &s.entries[n-1]
	}
	switch {
	case headingOf(bare) != "":
		d.sections = append(d.sections, &section{name: headingOf(bare), heading: line})
	case isRemark(bare):
		s.entries = append(s.entries, entry{text: line})
	case last != nil && len(indentOf(line)) > len(indentOf(last.text)):
		last.value += "\n" + strings.TrimRight(line, "\r\n")
		last.text += line
	default:
		key, held := d.split(bare)
		s.entries = append(s.entries, entry{key: key, value: held, text: line})
	}
}

// split divides an option's line. Any other line has no key.
func (d *Document) split(bare string) (key, held string) {
	if d.separator == " " {
		bare = strings.Replace(bare, "\t", " ", 1)
	}
	key, held, found := strings.Cut(bare, d.separator)
	if !found {
		return "", ""
	}
	return strings.TrimSpace(key), strings.TrimSpace(held)
}

// Section returns a section's options, or nil if there is no such section. "" is the top.
func (d *Document) Section(name string) (options *value.Dict) {
	for _, s := range d.sections {
		if s.name == name {
			options = cmp.Or(options, value.NewDict(len(s.entries)))
			for _, e := range s.entries {
				if e.key != "" {
					options.Set(e.key, e.value)
				}
			}
		}
	}
	return options
}

// All returns the options at the top, and the sections.
func (d *Document) All() *value.Dict {
	all := d.Section("")
	for _, s := range d.sections[1:] {
		all.Set(s.name, d.Section(s.name))
	}
	return all
}

// Update sets options at the top, and those in sections, and returns what that changed.
func (d *Document) Update(wanted *value.Dict) (*value.Dict, error) {
	changes := value.NewDict(0)
	for key, v := range wanted.All() {
		name := value.Str(key)
		options, isSection := v.(*value.Dict)
		if !isSection {
			name, options = "", value.DictOf(key, v)
		}
		if strings.ContainsAny(name, "\r\n") {
			return nil, fmt.Errorf("the section name %s holds a line break", value.Repr(name))
		}
		isNew := d.Section(name) == nil
		if isNew {
			d.addSection(name)
		}
		changed, err := d.setAll(name, options)
		switch {
		case err != nil:
			return nil, err
		case !isSection:
			changes.Update(changed)
		case isNew:
			changes.Set(name, Change(nil, d.Section(name)))
		case changed.Len() > 0:
			changes.Set(name, changed)
		}
	}
	return changes, nil
}

// Change describes what became of an option or a section.
func Change(before, after value.Value) *value.Dict {
	return value.DictOf("before", before, "after", after)
}

func (d *Document) addSection(name string) {
	heading := "[" + name + "]" + d.ending
	if text := d.text(); text != d.bom && !strings.HasSuffix(text, d.ending+d.ending) {
		last := d.sections[len(d.sections)-1]
		last.entries = append(last.entries, entry{text: d.ending})
	}
	d.sections = append(d.sections, &section{name: name, heading: heading})
}

func (d *Document) setAll(name string, options *value.Dict) (*value.Dict, error) {
	changes, held := value.NewDict(0), d.Section(name)
	for k, v := range options.All() {
		key, text := value.Str(k), strings.TrimSpace(value.Str(v))
		if before := held.Get(key); before != text {
			if err := d.check(key, text); err != nil {
				return nil, err
			}
			if text = d.set(name, key, text); before != text {
				changes.Set(key, Change(before, text))
			}
		}
	}
	return changes, nil
}

// check refuses an option that would be read back as something else, and so be added again on every run.
func (d *Document) check(key, text string) error {
	if strings.ContainsAny(key, "\r\n") || strings.Contains(key, d.separator) || key != strings.TrimSpace(key) || standsAlone(key) {
		return fmt.Errorf("%s cannot be the name of an option", value.Repr(key))
	}
	if slices.ContainsFunc(strings.Split(text, "\n")[1:], standsAlone) {
		return fmt.Errorf("the value of %s has a blank line, a comment or a heading, which would not be read as part of it; manage the file whole instead", key)
	}
	return nil
}

// set gives an option a value, and returns that as it will be read: further lines are indented.
func (d *Document) set(name, key, text string) string {
	s, at, replaces := d.place(name, key)
	indent, separator := "", " "+d.separator+" "
	if d.NoSpaces || d.separator == " " {
		separator = d.separator
	}
	// A line that is indented more than the option before it would continue that, and the reverse.
	if i := slices.IndexFunc(s.entries, func(e entry) bool { return e.key != "" }); i >= 0 {
		indent = indentOf(s.entries[i].text)
	}
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if len(indentOf(lines[i])) <= len(indent) {
			lines[i] = indent + "  " + lines[i]
		}
	}
	text = strings.Join(lines, "\n")
	written := entry{key: key, value: text, text: indent + key + separator + strings.Join(lines, d.ending) + d.ending}
	if !replaces {
		s.entries = slices.Insert(s.entries, at, entry{})
	}
	if s.entries[at].key != key || s.entries[at].value != text {
		s.entries[at] = written
	}
	return text
}

// place finds an option's last line; or else a comment that shows it, or the end of its section.
func (d *Document) place(name, key string) (s *section, at int, replaces bool) {
	for _, candidate := range slices.Backward(d.sections) {
		if candidate.name == name {
			s = cmp.Or(s, candidate)
			for i, e := range slices.Backward(candidate.entries) {
				if e.key == key {
					return candidate, i, true
				}
			}
		}
	}
	for i, e := range s.entries {
		if shown, _ := d.split(strings.TrimLeft(e.text, "#")); e.key == "" && shown == key {
			return s, i, true
		}
		if strings.TrimSpace(e.text) != "" {
			at = i + 1
		}
	}
	return s, at, false
}

// RemoveOption deletes an option and returns its value, or nil.
func (d *Document) RemoveOption(name, key string) value.Value {
	held := d.Section(name).Get(key)
	for _, s := range d.sections {
		if s.name == name && held != nil {
			s.entries = slices.DeleteFunc(s.entries, func(e entry) bool { return e.key == key })
		}
	}
	return held
}

// RemoveSection deletes a section and returns its options, or nil.
func (d *Document) RemoveSection(name string) *value.Dict {
	if name == "" {
		return nil
	}
	held := d.Section(name)
	d.sections = slices.DeleteFunc(d.sections, func(s *section) bool { return s.name == name })
	return held
}

func (d *Document) text() string {
	var text strings.Builder
	add := func(lines string) {
		if text.WriteString(lines); lines != "" && !strings.HasSuffix(lines, "\n") {
			text.WriteString(d.ending)
		}
	}
	for _, s := range d.sections {
		add(s.heading)
		for _, e := range s.entries {
			add(e.text)
		}
	}
	return d.bom + text.String()
}

// Write returns the effect that saves the document.
func (d *Document) Write() files.Write {
	return files.Write{FS: d.fs, Path: d.info.Path, Content: files.Text(d.text())}
}
