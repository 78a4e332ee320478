// Package config reads OpenSSH's client configuration, as ssh_config(5) describes it.
package config

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/proc"
)

// maxIncludes is OpenSSH's limit on nesting.
const maxIncludes = 16

// An Option is one keyword with its arguments.
type Option struct {
	Name string // in lower case
	Text string // the rest of the line
	Pos  diag.Pos
}

// ParseOption reads "Name text" or "Name=text".
func ParseOption(line string) Option {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line+" ", " \t=")
	text := strings.TrimPrefix(strings.TrimSpace(line[end:]), "=")
	return Option{Name: strings.ToLower(line[:end]), Text: strings.TrimSpace(text)}
}

// Words returns the arguments without their quotes, up to any comment.
func (o Option) Words() []string {
	text, _, _ := strings.Cut(strings.ReplaceAll(o.Text, "\t", " "), " #")
	words, err := proc.Split(text)
	if err != nil {
		return strings.Fields(text)
	}
	return words
}

// Options are in the order of their rank: the first of a name counts.
type Options []Option

// Find returns the option that counts, or one without text.
func (all Options) Find(name string) Option {
	if i := slices.IndexFunc(all, func(o Option) bool { return o.Name == name }); i >= 0 {
		return all[i]
	}
	return Option{Name: name}
}

// Get returns an option's one argument, or "".
func (all Options) Get(name string) string { return strings.Join(all.Find(name).Words(), " ") }

// Each returns the arguments of an option that adds up, such as IdentityFile.
func (all Options) Each(name string) (words []string) {
	for _, o := range all {
		if o.Name == name {
			words = append(words, o.Words()...)
		}
	}
	return words
}

// A File is one or more files, with all that they include.
type File struct{ entries []entry }

// An entry is an option with the Host and Match lines that it stands under.
type entry struct {
	Option
	conditions []Option
}

// Read adds a file, which ranks below those read before. A missing one is an fs.ErrNotExist.
func (f *File) Read(name string) error { return f.read(name, filepath.Dir(name), nil, 0) }

func (f *File) read(name, base string, outer []Option, depth int) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	source, err := diag.NewSource(name, data)
	if err != nil {
		return err
	}
	conditions := outer
	for i, line := range strings.Split(source.Text, "\n") {
		o := ParseOption(line)
		o.Pos = source.Locate(i+1, 0)
		switch {
		case o.Name == "" || o.Name[0] == '#':
		case o.Name == "include":
			err = f.include(o, base, conditions, depth)
		case o.Name == "host" || o.Name == "match":
			conditions = append(slices.Clip(outer), o)
			fallthrough
		default:
			f.entries = append(f.entries, entry{o, conditions})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *File) include(o Option, base string, conditions []Option, depth int) error {
	if depth == maxIncludes {
		return diag.Errorf(diag.Config, o.Pos, "Include is %d files deep: does a file include itself?", depth)
	}
	for _, pattern := range o.Words() {
		if pattern = ExpandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(base, pattern)
		}
		names, err := filepath.Glob(pattern)
		if err != nil {
			return diag.At(diag.Config, o.Pos, err)
		}
		for _, name := range names {
			if err := f.read(name, base, conditions, depth+1); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// Hosts returns the names, other than patterns, on the Host lines.
func (f *File) Hosts() (names []string) {
	for _, e := range f.entries {
		if e.Name == "host" {
			names = append(names, slices.DeleteFunc(e.Words(), func(word string) bool { return strings.ContainsAny(word, "*?!") })...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// For returns given, followed by what the file says of a host. doubtful has the
// options under a Match that cannot be decided here, such as Match exec.
func (f *File) For(host string, given Options) (all, doubtful Options) {
	all = slices.Clip(given)
	type verdict struct{ holds, decided bool }
	verdicts := map[Option]verdict{}
	for _, e := range f.entries {
		if e.Name == "host" || e.Name == "match" {
			holds, decided := e.holds(host, all)
			verdicts[e.Option] = verdict{holds, decided}
			continue
		}
		switch {
		case slices.ContainsFunc(e.conditions, func(c Option) bool { return !verdicts[c].holds }):
		case slices.ContainsFunc(e.conditions, func(c Option) bool { return !verdicts[c].decided }):
			doubtful = append(doubtful, e.Option)
		default:
			all = append(all, e.Option)
		}
	}
	return all, doubtful
}

// holds reports false for a Host or Match line that rules the host out.
func (o Option) holds(host string, sofar Options) (holds, decided bool) {
	words := o.Words()
	if o.Name == "host" {
		return matches(words, host), true
	}
	subjects := map[string]string{"host": sofar.HostName(host), "originalhost": host, "user": sofar.User(), "localuser": LocalUser()}
	for decided = true; len(words) > 0; words = words[1:] {
		criterion, negated := strings.CutPrefix(strings.ToLower(words[0]), "!")
		met := criterion != "canonical"
		if !slices.Contains([]string{"all", "final", "canonical"}, criterion) {
			subject, known := subjects[criterion]
			if words = words[1:]; len(words) == 0 {
				return true, false
			} else if !known {
				decided = false
				continue
			}
			met = matches(strings.Split(words[0], ","), subject)
		}
		if met == negated {
			return false, true
		}
	}
	return true, decided
}

func matches(patterns []string, subject string) (matched bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := path.Match(pattern, subject); ok && negated {
			return false
		} else if ok {
			matched = true
		}
	}
	return matched
}

// HostName returns the address that a host's name stands for.
func (all Options) HostName(host string) string {
	if name := all.Get("hostname"); name != "" {
		return strings.NewReplacer("%%", "%", "%h", host).Replace(name)
	}
	return host
}

// User returns the name to log in with.
func (all Options) User() string {
	if name := all.Get("user"); name != "" {
		return name
	}
	return LocalUser()
}

// LocalUser returns the name of this process's user.
func LocalUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
}

// ExpandHome replaces a leading ~/ with this user's home.
func ExpandHome(name string) string {
	rest, ok := strings.CutPrefix(name, "~/")
	if !ok {
		return name
	}
	home := os.Getenv("HOME")
	if u, err := user.Current(); home == "" && err == nil { // a daemon has no HOME
		home = u.HomeDir
	}
	return filepath.Join(home, rest)
}
