package grains

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// collector is the grains gathered so far, and the means to look at the host.
// A lazy grain must not read the dict, which by then is its user's.
type collector struct {
	*value.Dict
	opts *value.Dict
	root string // put before every path; tests describe hosts in folders
}

// read returns a file's text without the space around it, or "" if it cannot be read.
func (c *collector) read(path string) string {
	data, _ := os.ReadFile(c.root + path)
	return strings.Trim(strings.ToValidUTF8(string(data), "\ufffd"), " \t\r\n\x00")
}

func (c *collector) exists(path string) bool {
	_, err := os.Lstat(c.root + path)
	return err == nil
}

// glob returns the paths that match, in the form that read takes.
func (c *collector) glob(pattern string) []string {
	paths, _ := filepath.Glob(c.root + pattern)
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, c.root)
	}
	return paths
}

// installed reports whether one of the system's programs is there.
func (c *collector) installed(program string) bool {
	return c.exists("/usr/sbin/"+program) || c.exists("/usr/bin/"+program) ||
		c.exists("/sbin/"+program) || c.exists("/bin/"+program)
}

// run returns the output of one of the system's programs, or "" if it fails.
func (c *collector) run(args ...string) string {
	if !c.installed(args[0]) {
		return ""
	}
	command := proc.Tool(args...)
	command.Timeout = 30 * time.Second
	out, err := command.Output(context.Background())
	if err != nil {
		return ""
	}
	return strings.TrimSpace(out)
}

func (c *collector) enabled(option string, fallback bool) bool {
	if v := c.opts.Get(option); v != nil {
		return value.Truthy(v)
	}
	return fallback
}

// setText sets a grain unless its text is empty.
func (c *collector) setText(name, text string) {
	if text != "" {
		c.Set(name, text)
	}
}

// fields reads lines of "key<separator>value", without quotes. The last of a key wins.
func fields(text, separator string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(text) {
		if key, v, ok := strings.Cut(line, separator); ok {
			found[strings.TrimSpace(key)] = strings.Trim(strings.TrimSpace(v), `"'`)
		}
	}
	return found
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
