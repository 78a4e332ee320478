// Brine is the master and the operator's commands, and can be a minion too.
// Started by one of Salt's names it is that command; otherwise its first
// argument names the command. `brine help` lists them.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/brine-project/brine/internal/cli/brine"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(brine.Main(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}
