package accounts

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// getentNotFound is getent's exit status for a key that no source has.
const getentNotFound = 2

// nssDatabase is the source that is a file in etc, and getent if nsswitch.conf names more than the file.
type nssDatabase[R record] struct {
	etc, name string
	parse     func(fields []string) (R, bool)
}

func (d nssDatabase[R]) read(context.Context) ([]R, []string, error) {
	data, err := os.ReadFile(filepath.Join(d.etc, d.name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	return d.parseAll(string(data)), d.otherSources(), nil
}

func (d nssDatabase[R]) parseAll(text string) []R {
	var records []R
	for line := range strings.Lines(text) {
		if r, ok := d.parse(strings.Split(strings.TrimRight(line, "\n"), ":")); ok && !strings.ContainsAny(line[:1], "#+-") {
			records = append(records, r)
		}
	}
	return records
}

func (d nssDatabase[R]) otherSources() []string {
	conf, _ := os.ReadFile(filepath.Join(d.etc, "nsswitch.conf")) // without it there are only files
	for line := range strings.Lines(string(conf)) {
		line, _, _ = strings.Cut(line, "#")
		if name, sources, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == d.name {
			return slices.DeleteFunc(strings.Fields(sources), func(word string) bool {
				return word == "files" || strings.ContainsAny(word, "[=]")
			})
		}
	}
	return nil
}

func (d nssDatabase[R]) ask(ctx context.Context, key string) ([]R, error) {
	getent := proc.Tool("getent", d.name)
	if strings.HasPrefix(key, "-") { // no account's name does; and only glibc's getent knows "--"
		return nil, nil
	} else if key != "" {
		getent.Args = append(getent.Args, key)
	}
	out, err := getent.Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == getentNotFound {
		return nil, nil
	}
	return d.parseAll(out), err
}
