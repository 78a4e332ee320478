package nornir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/host/files"
	pyjson "github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// An Archive holds versions of results, in groups that users name. Its files and index are laid out as salt-nornir's,
// so that either reads what the other saved.
type Archive struct {
	folder   string
	most     int
	index    map[string]map[string][]Version // by group and host, the newest first
	changed  bool
	obsolete []Version
}

// A Version is one host's results from one run.
type Version struct {
	Filename  string          `json:"filename"`
	Tasks     map[string]span `json:"tasks"`
	Timestamp string          `json:"timestamp"`
}

// A span is where a result is in its file, in characters, with its final newline.
type span struct {
	Type  string `json:"content_type"`
	Range [2]int `json:"span"`
}

// Archive lends the archive to use alone, and then writes its index once.
func (d *Devices) Archive(use func(*Archive) error) error {
	d.archiving.Lock()
	defer d.archiving.Unlock()
	s := d.Settings()
	a := &Archive{folder: s.FilesPath, most: max(s.MostFiles, 1)}
	path := filepath.Join(a.folder, "tf_index_"+d.id+".json")
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &a.index)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return diag.Errorf(diag.Execution, diag.Pos{}, "the index of saved results, %s, cannot be read: %v", path, err).
			WithHint("mend it, or move it away to start afresh")
	}
	if err = use(a); a.changed {
		err = errors.Join(err, a.commit(path))
	}
	return err
}

// commit removes files only when the index no longer names them.
func (a *Archive) commit(path string) error {
	data, err := json.Marshal(a.index)
	if err == nil {
		err = draft.Write(path, data)
	}
	if err != nil {
		return err
	}
	for _, v := range a.obsolete {
		if failure := os.Remove(a.path(v)); !errors.Is(failure, fs.ErrNotExist) && err == nil {
			err = failure
		}
	}
	return err
}

// path is inside the folder, whatever the index says.
func (a *Archive) path(v Version) string {
	return filepath.Join(a.folder, filepath.Base(filepath.Join("/", v.Filename)))
}

// Save makes results the newest version of a host in a group, and drops the oldest beyond files_max_count.
func (a *Archive) Save(group, host string, results []Result) error {
	const longestName = 80
	part := func(name string) string { return fmt.Sprintf("%.*s", longestName, url.QueryEscape(name)) }
	now := time.Now()
	name := strings.Join([]string{part(group), now.Format("02_January_2006_15_04_05"), rand.Text()[:8], part(host)}, "__") + ".txt"
	v := Version{Filename: filepath.Join(a.folder, name), Tasks: map[string]span{}, Timestamp: now.Format("02 Jan 2006 15:04:05 MST")}
	var content []byte
	start := 0
	for _, r := range results {
		text, kind := stored(r.shown())
		end := start + utf8.RuneCountInString(text)
		content, v.Tasks[r.Name], start = append(content, text...), span{kind, [2]int{start, end}}, end
	}
	if err := os.MkdirAll(a.folder, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(v.Filename, content, 0o600); err != nil {
		return err
	}
	if a.index == nil {
		a.index = map[string]map[string][]Version{}
	}
	if a.index[group] == nil {
		a.index[group] = map[string][]Version{}
	}
	versions := append([]Version{v}, a.index[group][host]...)
	kept := min(len(versions), a.most)
	a.index[group][host], a.obsolete, a.changed = versions[:kept], append(a.obsolete, versions[kept:]...), true
	return nil
}

// stored returns a result as its file holds it.
func stored(v value.Value) (text, kind string) {
	switch v.(type) {
	case string, int, float64, bool:
		return strings.ToValidUTF8(value.Str(v), "\uFFFD") + "\n", "str"
	}
	text, err := pyjson.Dump(v, pyjson.Style{Indent: new(4), SortKeys: true, ASCII: true, Fallback: value.Str})
	if err != nil {
		return stored(value.Str(v))
	}
	return text + "\n", "json"
}

// Groups lists the groups, sorted.
func (a *Archive) Groups() []string { return slices.Sorted(maps.Keys(a.index)) }

// Versions returns a host's in a group, the newest first.
func (a *Archive) Versions(group, host string) []Version { return a.index[group][host] }

// Remove removes them.
func (a *Archive) Remove(group, host string) {
	if versions := a.Versions(group, host); len(versions) > 0 {
		a.obsolete, a.changed = append(a.obsolete, versions...), true
		if delete(a.index[group], host); len(a.index[group]) == 0 {
			delete(a.index, group)
		}
	}
}

// Last returns the nth newest version, or the oldest if there are fewer.
func (a *Archive) Last(group, host string, n int) (Version, error) {
	versions := a.Versions(group, host)
	if len(versions) == 0 {
		return Version{}, diag.Errorf(diag.Execution, diag.Pos{}, "%s has nothing saved under '%s'", host, group).Suggest(group, a.Groups())
	}
	return versions[min(max(n, 1), len(versions))-1], nil
}

// TaskNames lists its results, in their order.
func (v Version) TaskNames() []string {
	return slices.SortedFunc(maps.Keys(v.Tasks), func(a, b string) int { return v.Tasks[a].Range[0] - v.Tasks[b].Range[0] })
}

// Texts returns a version's results as they are stored, by name.
func (a *Archive) Texts(v Version) (map[string]string, error) {
	data, err := os.ReadFile(a.path(v))
	if err != nil {
		return nil, err
	}
	content, texts := []rune(string(data)), map[string]string{}
	for name, s := range v.Tasks {
		start, end := s.Range[0], s.Range[1]
		if start < 0 || start > end || end > len(content) {
			return nil, fmt.Errorf("%s no longer holds what the index says; it has been cut short or edited", a.path(v))
		}
		texts[name] = string(content[start:end])
	}
	return texts, nil
}

// Read returns a version's results.
func (a *Archive) Read(v Version) (results []Result, err error) {
	texts, err := a.Texts(v)
	if err != nil {
		return nil, err
	}
	for _, name := range v.TaskNames() {
		r := Result{Name: name, Value: strings.TrimSuffix(texts[name], "\n")}
		if v.Tasks[name].Type == "json" {
			if r.Value, err = pyjson.Load(texts[name], nil); err != nil {
				return nil, fmt.Errorf("%s: %w", a.path(v), err)
			}
		}
		results = append(results, r)
	}
	return results, nil
}

// Compare returns results with each value replaced by its difference from a version. Blank lines do not count.
func (a *Archive) Compare(v Version, results []Result) ([]Result, error) {
	texts, err := a.Texts(v)
	if err != nil {
		return nil, err
	}
	filled := func(text string) string {
		return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return strings.TrimSpace(line) == "" }), "")
	}
	results = slices.Clone(results)
	for i, r := range results {
		now, _ := stored(r.Value)
		results[i].Value = Difference(filled(texts[r.Name]), filled(now), v.Filename, "current")
	}
	return results, nil
}

// Difference is a unified diff, or True for equal texts.
func Difference(before, after, beforeName, afterName string) value.Value {
	if before == after {
		return true
	}
	return "--- " + beforeName + "\n+++ " + afterName + "\n" + strings.TrimPrefix(files.DiffText(before, after), "--- \n+++ \n")
}
