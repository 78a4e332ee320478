package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type tidiedArgs struct {
	Name           string      `arg:"name,required" doc:"Absolute path of the directory."`
	Age            int         `arg:"age" default:"0" doc:"Delete what is at least this many days old."`
	Matches        []string    `arg:"matches" doc:"Regular expressions, of which a name must match one from its start."`
	Rmdirs         bool        `arg:"rmdirs" doc:"Delete directories too, once they are empty."`
	Size           byteSize    `arg:"size" default:"0" doc:"Delete what is at least this large, in bytes or as 10k, 5M, 1G."`
	Exclude        []string    `arg:"exclude" doc:"Regular expressions for names to spare."`
	FullPathMatch  bool        `arg:"full_path_match" doc:"Match whole paths instead of names."`
	FollowLinks    bool        `arg:"followlinks,unsupported" doc:"Enter links to directories."`
	TimeComparison string      `arg:"time_comparison" default:"atime" doc:"The time that gives the age: atime, ctime or mtime."`
	Operator       string      `arg:"age_size_logical_operator" default:"OR" doc:"OR if either age or size is enough, AND if both are needed. Any file is of size 0 or more."`
	AgeSizeOnly    string      `arg:"age_size_only" doc:"age or size, to look at that alone."`
	Rmlinks        bool        `arg:"rmlinks" default:"true" doc:"Delete links too."`
	Extra          *value.Dict `arg:",extra"`
}

// byteSize is a number of bytes. K and KiB are 1024 of them, and KB is 1000.
type byteSize int64

// UnmarshalValue implements bind.Unmarshaler.
func (s *byteSize) UnmarshalValue(v value.Value) error {
	text := strings.ToUpper(value.Str(v))
	digits := strings.TrimRight(text, " KMGTPIB")
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return fmt.Errorf("must be a size such as 4096, 10k or 1G, not %s", value.Repr(v))
	}
	if unit := strings.TrimSpace(text[len(digits):]); unit != "" {
		base := 1024.0
		if unit[1:] == "B" {
			base = 1000
		}
		n *= math.Pow(base, float64(strings.IndexByte("KMGTP", unit[0])+1))
	}
	*s = byteSize(n)
	return nil
}

// validate refuses a misspelt choice, for which Salt's fallbacks would delete more than was meant.
func (a *tidiedArgs) validate() error {
	switch {
	case !slices.Contains([]string{"atime", "ctime", "mtime"}, strings.ToLower(a.TimeComparison)):
		return fmt.Errorf("time_comparison must be atime, ctime or mtime, not '%s'", a.TimeComparison)
	case !slices.Contains([]string{"and", "or"}, strings.ToLower(a.Operator)):
		return fmt.Errorf("age_size_logical_operator must be AND or OR, not '%s'", a.Operator)
	case !slices.Contains([]string{"", "false", "age", "size"}, strings.ToLower(a.AgeSizeOnly)):
		return fmt.Errorf("age_size_only must be age or size, not '%s'", a.AgeSizeOnly)
	}
	return nil
}

// due reports whether an entry is old or large enough to go.
func (a *tidiedArgs) due(entry files.Info) bool {
	stamp := time.Now() // for one that a dry run has assumed
	if details, err := files.DetailsOf(entry); err == nil {
		switch strings.ToLower(a.TimeComparison) {
		case "mtime":
			stamp = details.Modified
		case "ctime":
			stamp = details.Changed
		default:
			stamp = details.Accessed
		}
	}
	day := func(t time.Time) time.Time { return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC) }
	old := int(day(time.Now()).Sub(day(stamp)).Abs().Hours()/24) >= a.Age
	large := a.Size <= 0 || entry.Kind == files.File && entry.Size >= int64(a.Size)
	switch {
	case strings.EqualFold(a.AgeSizeOnly, "age"):
		return old
	case strings.EqualFold(a.AgeSizeOnly, "size"):
		return large
	case strings.EqualFold(a.Operator, "AND"):
		return old && large
	}
	return old || large
}

func (m module) matchesFromStart(run *state.Run, patterns []string, text string) (bool, error) {
	for _, pattern := range patterns {
		re, err := m.patterns.Compile(run.Job, pattern, 0)
		if err != nil {
			return false, err
		}
		if match, err := re.Match(text); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

// untidy lists what is to go from dir, which the state calls name, contents first.
func (m module) untidy(run *state.Run, a *tidiedArgs, dir files.Info, name string) (doomed []string, emptied bool, _ error) {
	entries, err := m.fs.List(dir)
	if err != nil {
		return nil, false, err
	}
	emptied = true
	for _, entry := range entries {
		subject := filepath.Base(entry.Path)
		path := filepath.Join(name, subject)
		if a.FullPathMatch {
			subject = path
		}
		goes := a.due(entry) && (entry.Kind != files.Link || a.Rmlinks) // before listing it changes its atime
		if entry.Kind == files.Dir {
			inside, empty, err := m.untidy(run, a, entry, path)
			if err != nil {
				return nil, false, err
			}
			doomed, goes = append(doomed, inside...), goes && empty && a.Rmdirs
		}
		matched, matchErr := m.matchesFromStart(run, a.Matches, subject)
		spared, spareErr := m.matchesFromStart(run, a.Exclude, subject)
		if err := errors.Join(matchErr, spareErr); err != nil {
			return nil, false, err
		}
		if goes && (matched || a.Matches == nil) && !spared {
			doomed = append(doomed, path)
		} else {
			emptied = false
		}
	}
	return doomed, emptied, nil
}

func (m module) planTidied(ctx context.Context, run *state.Run, a tidiedArgs) (state.Plan, error) {
	name, dir, err := m.find(ctx, a.Name, true)
	if err = cmp.Or(a.validate(), err); err != nil {
		return state.Plan{}, err
	}
	if dir.Kind != files.Dir {
		return state.Plan{}, state.Missing("%s cannot be tidied, as it is not a directory", name)
	}
	doomed, _, err := m.untidy(run, &a, dir, name)
	if err != nil || len(doomed) == 0 {
		return state.Settled("There is nothing to remove from %s", name), err
	}
	removed := value.Strings(doomed).Items
	var steps []state.Step
	for i, path := range doomed {
		steps = append(steps, state.Step{Effect: files.Remove{FS: m.fs, Path: path}, Changes: value.DictOf("removed", value.NewList(removed[:i+1:i+1]...))})
	}
	return state.Steps(append(steps, step("remove", "Removed", fmt.Sprintf("%d entries from %s", len(doomed), name), nil, nil))...), nil
}
