// Brine-minion is everything that a managed host needs. Started as salt-call,
// or as `brine-minion call`, it runs one function, and `brine-minion doctor` examines the host; otherwise it is the minion daemon.
package main

import (
	"context"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/brine-project/brine/internal/cli/call"
	"github.com/brine-project/brine/internal/cli/complete"
	"github.com/brine-project/brine/internal/cli/doctor"
	"github.com/brine-project/brine/internal/cli/minion"
	"github.com/brine-project/brine/internal/cli/pip"
	"github.com/brine-project/brine/internal/cli/python"
	"github.com/brine-project/brine/internal/host/memory"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	name, words := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), os.Args[1:]
	if name == "brine-minion" && len(words) > 0 && words[0] == "help" {
		words = slices.Concat(words[1:], []string{"--help"})
	}
	all := commands()
	chosen := all["minion"]
	if name == "salt-call" || name == "salt-pip" {
		chosen = all[strings.TrimPrefix(name, "salt-")]
	} else if len(words) > 0 && all[words[0]] != nil {
		chosen, words = all[words[0]], words[1:]
	}
	os.Exit(chosen(ctx, words, os.Stdin, os.Stdout, os.Stderr))
}

type command func(ctx context.Context, words []string, stdin io.Reader, stdout, stderr io.Writer) int

func commands() map[string]command {
	return map[string]command{
		"minion": minion.Main, "call": runCall, "doctor": doctor.Main, "python": python.Main, "pip": pip.Main,
		"complete": func(ctx context.Context, words []string, stdin io.Reader, stdout, stderr io.Writer) int {
			return complete.Program{Commands: slices.Sorted(maps.Keys(commands())), Help: help}.Main(ctx, words, stdin, stdout, stderr)
		},
	}
}

func help(ctx context.Context, name string) string {
	var text strings.Builder
	commands()[name](ctx, []string{"--help"}, nil, &text, io.Discard)
	return text.String()
}

func runCall(ctx context.Context, words []string, stdin io.Reader, stdout, stderr io.Writer) int {
	memory.DelayCollection()
	return call.Main(ctx, words, stdin, stdout, stderr)
}
