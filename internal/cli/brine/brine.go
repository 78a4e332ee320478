// Package brine is the program brine, which holds all of Salt's commands and picks one by the name that it was started by.
package brine

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/cli/api"
	"github.com/brine-project/brine/internal/cli/backup"
	"github.com/brine-project/brine/internal/cli/call"
	"github.com/brine-project/brine/internal/cli/check"
	"github.com/brine-project/brine/internal/cli/console"
	"github.com/brine-project/brine/internal/cli/cp"
	"github.com/brine-project/brine/internal/cli/demo"
	doctor "github.com/brine-project/brine/internal/cli/doctor/master"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/key"
	"github.com/brine-project/brine/internal/cli/master"
	"github.com/brine-project/brine/internal/cli/minion"
	"github.com/brine-project/brine/internal/cli/pip"
	"github.com/brine-project/brine/internal/cli/plan"
	"github.com/brine-project/brine/internal/cli/proxy"
	"github.com/brine-project/brine/internal/cli/python"
	"github.com/brine-project/brine/internal/cli/returner"
	"github.com/brine-project/brine/internal/cli/run"
	"github.com/brine-project/brine/internal/cli/salt"
	"github.com/brine-project/brine/internal/cli/ssh"
	"github.com/brine-project/brine/internal/cli/store"
	"github.com/brine-project/brine/internal/cli/swarm"
	"github.com/brine-project/brine/internal/cli/syndic"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/version"
)

type command struct {
	name     string // after "brine"
	saltName string // "" for a command of Brine's own
	summary  string
	main     func(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int
}

func commands() []command {
	return []command{
		{"salt", "salt", "run a function on minions", salt.Main},
		{"key", "salt-key", "list, accept, reject and delete the keys of minions", key.Main},
		{"run", "salt-run", "run one of the master's own functions", run.Main},
		{"cp", "salt-cp", "copy files to minions", cp.Main},
		{"ssh", "salt-ssh", "run a function over SSH, on hosts without a minion", ssh.Main},
		{"call", "salt-call", "run a function on this host", call.Main},
		{"master", "salt-master", "be a master", master.Main},
		{"minion", "salt-minion", "be a minion", minion.Main},
		{"proxy", "salt-proxy", "be the minion of a device that cannot run one", proxy.Main},
		{"syndic", "salt-syndic", "join this master to the masters above it", syndic.Main},
		{"api", "salt-api", "serve the HTTP API of this master", api.Main},
		{"console", "", "be a central web console, for many masters", console.Main},
		{"connector", "", "join Salt's master on this machine to a central console", console.Connector},
		{"check", "", "find the mistakes in a state tree, and run none of it", check.Main},
		{"plan", "", "show what states would change on minions, and save that as a plan", plan.Main},
		{"apply", "", "carry out a saved plan, on the minions where it still holds", plan.Apply},
		{"doctor", "", "find out what keeps this master from working", doctor.Main},
		{"store", "", "copy a SQLite store into PostgreSQL, or export the store for Salt", store.Main},
		{"backup", "", "save this master's keys and store in a file", backup.Main},
		{"restore", "", "give this master the keys and store of a backup", backup.Restore},
		{"return", "", "write a return to a database, for a minion on this host", returner.Main},
		{"demo", "", "try Brine: a master and three minions in a scratch folder", demo.Main},
		{"swarm", "", "run many minions in one process, to test a master's capacity", swarm.Main},
		{"python", "", "write the package salt, for Python scripts, into a folder", python.Main},
		{"pip", "salt-pip", "install libraries for a tree's own Python", pip.Main},
		{"complete", "", "list the ways in which a command line may go on, for a shell", completeLine},
		{"symlink", "", "link Salt's names for these commands into a folder", symlink},
		{"version", "", "show the version", showVersion},
	}
}

// Main runs the command that argv names, and returns the exit status. argv[0] is the program's name.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	program, words := strings.TrimSuffix(filepath.Base(argv[0]), ".exe"), argv[1:]
	var name string
	switch {
	case program == "salt" || strings.HasPrefix(program, "salt-"):
		name = program
	case len(words) == 0:
		usage(stderr)
		return flags.ExitUsage
	case words[0] == "help" && len(words) > 1 && words[1] != "help":
		name, words = words[1], append(words[2:len(words):len(words)], "--help")
	case words[0] == "help" || words[0] == "--help" || words[0] == "-h":
		usage(stdout)
		return 0
	case words[0] == "--version":
		name = "version"
		words = words[1:]
	default:
		name, words = words[0], words[1:]
	}
	var known []string
	for _, c := range commands() {
		if name == c.name || name == c.saltName && name != "" {
			return c.main(ctx, words, stdin, stdout, stderr)
		}
		known = append(known, c.name)
	}
	fmt.Fprintln(stderr, diag.Errorf(diag.Argument, diag.Pos{}, "Brine has no command '%s'", name).
		WithHint("%s", hintFor(name)).Suggest(name, known))
	return flags.ExitUsage
}

func hintFor(unknown string) string {
	switch {
	case strings.TrimPrefix(unknown, "salt-") == "cloud":
		return "that is the program brine-cloud, which has a package of its own"
	case strings.ContainsAny(unknown, "*."):
		return "'brine salt TARGET FUNCTION' runs a function on minions, and 'brine call FUNCTION' on this host"
	}
	return "'brine help' lists those that it has"
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Usage: brine COMMAND [OPTIONS]\n\nCommands:\n")
	for _, c := range commands() {
		if c.saltName != "" && c.saltName != c.name {
			c.summary += " (" + c.saltName + ")"
		}
		fmt.Fprintf(w, "  %-11s%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\n'brine COMMAND --help' lists a command's options.\n")
}

func showVersion(_ context.Context, _ []string, _ io.Reader, stdout, _ io.Writer) int {
	fmt.Fprintf(stdout, "brine %s (behaves as Salt %s)\n", version.Brine, version.Salt)
	return 0
}
