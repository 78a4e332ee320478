package machine

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
)

// File is a text file whose lines are being edited.
type File struct {
	files.Info
	Lines []string // without their endings

	fs     *files.FS
	stored []string
}

// Read returns the file that path leads to. One that is missing has no lines.
func (v *View) Read(path string) (*File, error) {
	info, err := v.FS.Stat(path)
	f := &File{Info: info, fs: v.FS}
	if err != nil || !info.Exists() {
		return f, err
	}
	data, err := v.FS.Read(path)
	f.stored = Lines(string(data))
	f.Lines = slices.Clone(f.stored)
	return f, err
}

// Lines splits a text at its line feeds.
func Lines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, files.LineEnd()), "\n"))
	}
	return lines
}

// Text ends each line as this system does.
func Text(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, files.LineEnd()) + files.LineEnd()
}

// Put makes lines stand in place of the first line that matches, or else at the end, and drops the other matches.
func (f *File) Put(matches func(line string) bool, lines ...string) {
	at := slices.IndexFunc(f.Lines, matches)
	if at < 0 {
		at = len(f.Lines)
	}
	f.Lines = slices.Insert(slices.DeleteFunc(f.Lines, matches), at, lines...)
}

// Variable returns the last value that the file gives to name, as NAME=VALUE and without quotes.
func (f *File) Variable(name string) (text string, ok bool) {
	for _, line := range f.Lines {
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), name+"="); found {
			text, ok = strings.Trim(rest, `"'`), true
		}
	}
	return text, ok
}

// SetVariable writes NAME=text.
func (f *File) SetVariable(name, text string) {
	f.Put(func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), name+"=") }, name+"="+text)
}

// Save returns what it takes to store the edits. Anyone may read a new file.
func (f *File) Save() Effects {
	return f.SaveAs(files.Attrs{Mode: new(files.Mode(0o644))})
}

// SaveAs is Save with the owner and mode for a new file, and for the folders that it needs.
func (f *File) SaveAs(attrs files.Attrs) Effects {
	if slices.Equal(f.Lines, f.stored) {
		return nil
	}
	write := files.Write{FS: f.fs, Path: f.Path, Content: files.Text(Text(f.Lines))}
	if f.Exists() {
		return Effects{write}
	}
	write.Attrs = attrs
	attrs.Mode = new(attrs.Mode.Searchable())
	return Effects{files.MakeDir{FS: f.fs, Path: filepath.Dir(f.Path), Attrs: attrs}, write}
}
