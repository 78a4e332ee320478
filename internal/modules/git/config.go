package git

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Scope is the argument that picks a configuration file.
type Scope struct {
	Global bool `arg:"global,keyword" doc:"Use the user's own configuration, not a repository's."`
}

// Configuration is one of git's configuration files.
type Configuration struct {
	client Client
	flag   string
}

// Configuration picks a repository's configuration, or the user's.
func (h Host) Configuration(ctx context.Context, repo string, which Scope, who UserArgs) (c Configuration, err error) {
	if c.flag = "--local"; which.Global {
		c.flag, repo = "--global", "/"
	} else if repo == "" {
		return c, errors.New("name a repository, or set global to True")
	}
	c.client, err = h.Client(ctx, repo, who)
	return c, err
}

// Values returns a key's values.
func (c Configuration) Values(ctx context.Context, key string) ([]string, error) {
	return c.query(ctx, "--get-all", "--", key)
}

// Matching returns the lists of values, by key, that two regular expressions pick. The second may be empty.
func (c Configuration) Matching(ctx context.Context, keys, values string) (*value.Dict, error) {
	entries, err := c.query(ctx, "--get-regexp", "--", keys, values)
	found := value.NewDict(len(entries))
	for _, entry := range entries {
		key, held, _ := strings.Cut(entry, "\n")
		earlier, _ := value.Sequence(found.Get(key))
		found.Set(key, value.NewList(append(earlier, held)...))
	}
	return found, err
}

func (c Configuration) query(ctx context.Context, args ...string) ([]string, error) {
	output, found, err := c.client.Ask(ctx, append([]string{"config", c.flag, "--null"}, args...)...)
	if !found {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00"), nil
}

// Set gives a key these values and no others.
func (c Configuration) Set(ctx context.Context, key string, values []string) error {
	action := "--replace-all"
	for _, v := range values {
		if _, err := c.client.Run(ctx, "config", c.flag, action, "--", key, v); err != nil {
			return err
		}
		action = "--add"
	}
	return nil
}

// Unset deletes those of a key's values that a regular expression, which may be empty, picks.
func (c Configuration) Unset(ctx context.Context, key, values string) error {
	_, err := c.client.Run(ctx, "config", c.flag, "--unset-all", "--", key, values)
	return err
}
