package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// A Build makes an image of a folder, or of a URL that the daemon fetches.
type Build struct {
	Path, Image, Dockerfile string
	Cache, RemoveContainers bool
	Args                    *value.Dict
}

// Build gives a result of {Id, Image, Time_Elapsed}.
func (c *Client) Build(ctx context.Context, b Build) (Progress, error) {
	args, _ := keyValues(b.Args.Clone()) // a mapping cannot be refused
	logins, err := c.allLogins(ctx)
	if err != nil {
		return Progress{}, err
	}
	r := Request{Path: "/build", Header: http.Header{"X-Registry-Config": {authHeader(logins)}},
		Query: Query("t", b.Image, "dockerfile", b.Dockerfile, "nocache", !b.Cache, "rm", value.Str(b.RemoveContainers), "buildargs", jsonOf(args))}
	if strings.Contains(b.Path, "://") || strings.HasPrefix(b.Path, "git@") {
		r.Query.Set("remote", b.Path)
	} else {
		folder, err := os.OpenRoot(b.Path)
		if err != nil {
			return Progress{}, err
		}
		defer folder.Close()
		archive, writer := io.Pipe()
		defer archive.Close()
		go func() {
			writer.CloseWithError(writeContext(writer, folder.FS(), path.Clean(cmp.Or(b.Dockerfile, "Dockerfile"))))
		}()
		r.Archive = archive
	}
	p, err := c.follow(ctx, r, func(message, result *value.Dict) {
		if id, ok := strings.CutPrefix(message.Text("stream"), "Successfully built "); ok {
			result.Set("Id", strings.TrimSpace(id))
		}
	})
	if err != nil {
		return p, fmt.Errorf("the build failed: %w. Its last output was:\n%s", err, lastOutput(p.Messages))
	}
	if b.Image != "" {
		p.Result.Set("Image", value.NewList(b.Image))
	}
	return p, nil
}

func lastOutput(messages []value.Value) (output string) {
	const shown = 10
	for _, message := range messages[max(0, len(messages)-shown):] {
		output += AsDict(message).Text("stream")
	}
	return strings.TrimSpace(output)
}

// writeContext archives a folder, less what its .dockerignore names. The daemon needs that file and the Dockerfile in any case.
func writeContext(w io.Writer, folder fs.FS, dockerfile string) error {
	listed, err := fs.ReadFile(folder, ".dockerignore")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	rules, archive := readIgnored(string(listed)), tar.NewWriter(w)
	rules = append(rules, ignoreRule{strings.Split(dockerfile, "/"), true}, ignoreRule{[]string{".dockerignore"}, true})
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case !rules.exclude(name):
			return archiveEntry(archive, folder, name, entry)
		case entry.IsDir() && !rules.reachInto(name):
			return fs.SkipDir
		}
		return nil
	})
	return cmp.Or(err, archive.Close())
}

func archiveEntry(archive *tar.Writer, folder fs.FS, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil || info.Mode()&fs.ModeSocket != 0 {
		return err
	}
	target, _ := fs.ReadLink(folder, name) // only a link has one
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name, header.Uid, header.Gid, header.Uname, header.Gname = name, 0, 0, "", ""
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(archive, file)
	return err
}

type ignoreRule struct {
	pattern   []string // its parts between slashes
	exception bool
}

type ignoreRules []ignoreRule

func readIgnored(text string) (rules ignoreRules) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		pattern, exception := strings.CutPrefix(strings.TrimSpace(line), "!")
		if pattern = strings.TrimSpace(pattern); pattern != "" && line[0] != '#' {
			rules = append(rules, ignoreRule{strings.Split(path.Clean("/" + pattern)[1:], "/"), exception})
		}
	}
	return rules
}

// exclude goes by the last rule that matches a name, or a folder above it.
func (rules ignoreRules) exclude(name string) (excluded bool) {
	for _, rule := range rules {
		if matches(rule.pattern, strings.Split(name, "/"), false) {
			excluded = !rule.exception
		}
	}
	return excluded
}

// reachInto reports whether an exception may match something in a folder.
func (rules ignoreRules) reachInto(folder string) bool {
	return slices.ContainsFunc(rules, func(rule ignoreRule) bool {
		return rule.exception && matches(rule.pattern, strings.Split(folder, "/"), true)
	})
}

// matches reports whether a pattern matches the start of a path. With partly, the path may also end first.
func matches(pattern, parts []string, partly bool) bool {
	switch {
	case len(pattern) == 0:
		return true
	case len(parts) == 0:
		return partly
	case pattern[0] == "**":
		return matches(pattern[1:], parts, partly) || matches(pattern, parts[1:], partly)
	}
	if head, tail, deep := strings.Cut(pattern[0], "**"); deep { // such as **.log
		across := slices.Concat([]string{head + "*", "**", "*" + tail}, pattern[1:])
		return matches(slices.Concat([]string{head + "*" + tail}, pattern[1:]), parts, partly) || matches(across, parts, partly)
	}
	ok, _ := path.Match(pattern[0], parts[0]) // the daemon reads the file too, and refuses a bad pattern
	return ok && matches(pattern[1:], parts[1:], partly)
}
