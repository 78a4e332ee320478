// Brine-minion is everything that a managed host needs. Started as salt-call,
// or as `brine-minion call`, it runs one function, and `brine-minion doctor` examines the host; otherwise it is the minion daemon.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/brine-project/brine/internal/cli/call"
	"github.com/brine-project/brine/internal/cli/doctor"
	"github.com/brine-project/brine/internal/cli/minion"
	"github.com/brine-project/brine/internal/cli/python"
	"github.com/brine-project/brine/internal/host/memory"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	name, words := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), os.Args[1:]
	command := minion.Main
	if name == "salt-call" {
		command = runCall
	} else if len(words) > 0 && words[0] == "call" {
		command, words = runCall, words[1:]
	} else if len(words) > 0 && words[0] == "doctor" {
		command, words = doctor.Main, words[1:]
	} else if len(words) > 0 && words[0] == "python" {
		command, words = python.Main, words[1:]
	} else if len(words) > 0 && words[0] == "minion" { // as in `brine minion`
		words = words[1:]
	}
	os.Exit(command(ctx, words, os.Stdin, os.Stdout, os.Stderr))
}

func runCall(ctx context.Context, words []string, stdin io.Reader, stdout, stderr io.Writer) int {
	memory.DelayCollection()
	return call.Main(ctx, words, stdin, stdout, stderr)
}
