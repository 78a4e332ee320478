package flags

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// AddArgsStdin adds the flag that WithStdin looks for.
func (s *Set) AddArgsStdin() {
	s.Bool("args-stdin", false, "read further options and arguments from standard input, one to a line")
}

// WithStdin adds the lines of stdin to words that ask for them.
func WithStdin(words []string, stdin io.Reader) ([]string, error) {
	at := slices.Index(words, "--args-stdin")
	if at < 0 || slices.Contains(words[:at], "--") {
		return words, nil
	}
	text, err := io.ReadAll(stdin)
	if err != nil {
		return nil, fmt.Errorf("reading arguments from standard input: %w", err)
	}
	words = slices.Clone(words)
	for line := range strings.Lines(string(text)) {
		words = append(words, strings.TrimRight(line, "\r\n"))
	}
	return words, nil
}

// AddProfiling adds the flags that Profile reads.
func (s *Set) AddProfiling() {
	s.Switch("enable-profiling", "", "profiling_enabled", "write a CPU profile for go tool pprof")
	s.Text("profiling-path", "", "profiling_path", "put that profile in `DIR` (default /tmp/stats)")
}

// Profile starts a CPU profile, if the options ask for one. stop tells stderr where it is.
func Profile(opts *value.Dict, stderr io.Writer) (stop func(), err error) {
	if !value.Truthy(opts.Get("profiling_enabled")) {
		return func() {}, nil
	}
	dir := cmp.Or(opts.Text("profiling_path"), "/tmp/stats")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("starting the profile: %w", err)
	}
	file, err := os.CreateTemp(dir, opts.Text("__cli")+"-*.pprof")
	if err != nil {
		return nil, fmt.Errorf("starting the profile: %w", err)
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() {
		pprof.StopCPUProfile()
		file.Close()
		fmt.Fprintln(stderr, "The profile is in", file.Name())
	}, nil
}

// PrintDoc prints a function's page as --doc does.
func PrintDoc(w io.Writer, name, page string) {
	page = strings.ReplaceAll("\n"+strings.TrimSpace(page), "\n", "\n    ")
	fmt.Fprintf(w, "%s:\n%s\n\n", name, strings.ReplaceAll(page, "\n    \n", "\n\n"))
}
