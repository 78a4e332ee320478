package file

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

type findArgs struct {
	Path     string   `arg:"path,required" doc:"The directory, or a glob of directories."`
	Words    []string `arg:"args,rest" doc:"The action print, which is the default."`
	Name     string   `arg:"name" doc:"A glob for the last part of the path."`
	IName    string   `arg:"iname" doc:"The same, in any case."`
	Regex    string   `arg:"regex" doc:"A regular expression that must match the start of that part."`
	IRegex   string   `arg:"iregex" doc:"The same, in any case."`
	Type     string   `arg:"type" doc:"Letters of the types wanted: f, d, l, b, c, p or s. A link counts as what it leads to, if it leads anywhere."`
	Owner    string   `arg:"owner" doc:"Users, between commas or spaces."`
	Group    string   `arg:"group" doc:"Groups, likewise."`
	Size     string   `arg:"size" doc:"A size such as 10k; with + or - in front, at least or at most that."`
	Mtime    string   `arg:"mtime" doc:"An age such as 1w3d; with - in front, younger than that instead of older."`
	Grep     string   `arg:"grep" doc:"A regular expression that the file's content must match."`
	MinDepth int      `arg:"mindepth" default:"0" doc:"Least depth; the directory itself has 0."`
	MaxDepth *int     `arg:"maxdepth" doc:"Greatest depth."`
	Print    string   `arg:"print" doc:"What to give for each: any of path, name, size, type, mode, mtime, user, group and md5."`
	Delete   string   `arg:"delete,unsupported" doc:"Delete what is found."`
	Exec     string   `arg:"exec,unsupported" doc:"Run a command on what is found."`
}

// found is a candidate of file.find.
type found struct {
	name string // the path, as the caller spelt its start
	files.Info
	files.Details
}

func (m module) find(ctx context.Context, job *fn.Job, a findArgs) (*value.List, error) {
	if i := slices.IndexFunc(a.Words, func(word string) bool { return word != "print" }); i >= 0 {
		return nil, fmt.Errorf("file.find does not support the action '%s'", a.Words[i])
	}
	roots, err := m.glob(ctx, a.Path)
	if err != nil {
		return nil, err
	}
	results := value.NewList()
	consider := func(name string, entry files.Info, depth int) (bool, error) {
		if depth >= a.MinDepth {
			if err := m.collect(ctx, job, a, found{name: name, Info: entry}, results); err != nil {
				return false, err
			}
		}
		return a.MaxDepth == nil || depth < *a.MaxDepth, ctx.Err()
	}
	for _, root := range roots {
		top, err := m.lookup(ctx, root, true)
		enter := false
		if err == nil && top.Exists() {
			enter, err = consider(root, top, 0)
		}
		if enter && top.Kind == files.Dir && err == nil {
			err = m.fs.Walk(top, func(relative string, entry files.Info) (bool, error) {
				return consider(filepath.Join(root, relative), entry, strings.Count(relative, "/")+1)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(results.Items, func(a, b value.Value) int {
		order, _ := value.Compare(a, b) // all have one shape
		return order
	})
	return results, nil
}

// collect adds f to results if it passes every test.
func (m module) collect(ctx context.Context, job *fn.Job, a findArgs, f found, results *value.List) (err error) {
	if ok, err := m.nameMatches(job, a, filepath.Base(f.name)); !ok {
		return err
	}
	if f.Kind == files.Link {
		if target, err := m.fs.Stat(f.Path); err == nil && target.Exists() {
			f.Info = target
		}
	}
	if f.Details, err = files.DetailsOf(f.Info); err != nil {
		return nil // it went away meanwhile
	}
	if ok, err := m.passes(ctx, job, a, f); !ok {
		return err
	}
	var row []value.Value
	for _, field := range words(cmp.Or(a.Print, "path")) {
		v, err := m.field(ctx, f, field)
		if err != nil {
			return err
		}
		row = append(row, v)
	}
	if len(row) == 1 {
		results.Append(row[0])
	} else {
		results.Append(value.NewList(row...))
	}
	return nil
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func (m module) nameMatches(job *fn.Job, a findArgs, name string) (bool, error) {
	if a.Name != "" && !pyre.Fnmatch(a.Name, name) || a.IName != "" && !pyre.Fnmatch(strings.ToLower(a.IName), strings.ToLower(name)) {
		return false, nil
	}
	for flags, pattern := range map[pyre.Flags]string{0: a.Regex, pyre.IgnoreCase: a.IRegex} {
		if pattern != "" {
			if ok, err := m.patterns.Matches(job, "^(?:"+pattern+")", flags, name); !ok {
				return false, err
			}
		}
	}
	return true, nil
}

func (m module) passes(ctx context.Context, job *fn.Job, a findArgs, f found) (bool, error) {
	if a.Type != "" && !strings.Contains(a.Type, f.Type[:1]) {
		return false, nil
	}
	for _, test := range []struct {
		field, names string
		id           int
	}{{"user", a.Owner, f.UID}, {"group", a.Group, f.GID}} {
		if wanted := words(test.names); len(wanted) > 0 && !slices.Contains(wanted, strconv.Itoa(test.id)) {
			if name, err := m.field(ctx, f, test.field); err != nil || !slices.Contains(wanted, value.Str(name)) {
				return false, err
			}
		}
	}
	if ok, err := sizeMatches(a.Size, f.Size); !ok {
		return false, err
	}
	if ok, err := ageMatches(a.Mtime, time.Since(f.Modified)); !ok {
		return false, err
	}
	if a.Grep == "" || f.Kind != files.File {
		return a.Grep == "", nil
	}
	data, err := m.fs.Read(f.Path)
	if err != nil {
		return false, err
	}
	return m.patterns.Matches(job, a.Grep, pyre.Multiline, string(data))
}

// sizeMatches compares in whole units, so that "2k" takes anything from 2048 to 3071 bytes.
func sizeMatches(test string, size int64) (bool, error) {
	if test == "" {
		return true, nil
	}
	lower := strings.ToLower(strings.TrimSpace(test))
	digits := strings.TrimRight(lower, "bkmgt")
	unit := math.Pow(1024, float64(strings.Index("bkmgt", lower[len(digits):])))
	n, err := strconv.ParseFloat(strings.TrimLeft(digits, "+-"), 64)
	switch bytes := float64(size); {
	case err != nil || len(lower) > len(digits)+1:
		return false, fmt.Errorf("'%s' is not a size, such as +10m", test)
	case lower[0] == '+':
		return bytes >= n*unit, nil
	case lower[0] == '-':
		return bytes <= n*unit, nil
	default:
		return n*unit <= bytes && bytes < (n+1)*unit, nil
	}
}

func ageMatches(test string, age time.Duration) (bool, error) {
	if test == "" {
		return true, nil
	}
	seconds := map[byte]float64{'w': 7 * 86400, 'd': 86400, 'h': 3600, 'm': 60, 's': 1}
	var limit float64
	for rest := strings.ToLower(strings.TrimLeft(strings.ReplaceAll(test, " ", ""), "+-")); rest != ""; {
		cut := strings.IndexAny(rest, "wdhms")
		if cut < 0 {
			cut, rest = len(rest), rest+"d"
		}
		n, err := strconv.ParseFloat(rest[:cut], 64)
		if err != nil {
			return false, fmt.Errorf("'%s' is not an age, such as +1w3d", test)
		}
		limit, rest = limit+n*seconds[rest[cut]], rest[cut+1:]
	}
	return age.Seconds() >= limit != (test[0] == '-'), nil
}

func (m module) field(ctx context.Context, f found, name string) (value.Value, error) {
	switch name {
	case "path":
		return f.name, nil
	case "name":
		return filepath.Base(f.name), nil
	case "size":
		return int(f.Size), nil
	case "type":
		return f.Type[:1], nil
	case "mode":
		return strconv.Atoi(f.Mode.String()[1:])
	case "mtime":
		return int(f.Modified.Unix()), nil
	case "user":
		return m.db.UserName(ctx, f.UID)
	case "group":
		return m.db.GroupName(ctx, f.GID)
	case "md5":
		if content, err := m.fs.Content(f.Info); err == nil {
			return content.Digest("md5")
		}
		return "", nil
	}
	return nil, fmt.Errorf("file.find cannot print '%s'", name)
}
