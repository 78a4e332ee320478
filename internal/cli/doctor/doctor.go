// Package doctor is the command brine-minion doctor, and what brine doctor shares with it.
package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"time"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/doctor"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/render"
)

// Main examines a minion, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	c := New("brine-minion doctor", config.Minion, stdout, stderr)
	signIn := c.Bool("sign-in", false, "sign in to a master of Salt's to learn the key's state, which files the key there if it is new")
	connected := c.Bool("connected", false, "check only that the daemon has signed in, and takes jobs")
	return c.Run(ctx, argv, func(e *doctor.Exam) {
		switch {
		case *connected:
			e.Connected()
			return
		case *c.Migration:
			e.MinionMigration()
			return
		}
		var remotes []*git.Remote
		if e.Opts.Text("file_client") == "local" {
			remotes = Remotes(e)
		}
		e.Minion(ctx, *signIn)
		e.Remotes(ctx, remotes)
	})
}

// A Command is the command line of a doctor. Flags may be added before Run.
type Command struct {
	*flags.Set
	Migration *bool
	role      config.Role
	stdout    io.Writer
}

// New makes the command that examines a daemon in this role.
func New(name string, role config.Role, stdout, stderr io.Writer) Command {
	synopsis := "[OPTIONS]\n\nFind out what keeps this " + string(role) + " from working, and change nothing. The exit status is 1 if a check fails."
	set := flags.New(name, synopsis, role, stdout, stderr)
	return Command{set, set.Bool("migration", false, "on a host that still runs Salt, list what would change with Brine"), role, stdout}
}

// Run loads the configuration, becomes the daemon's user, has examine make the checks, and prints the findings.
func (c Command) Run(ctx context.Context, argv []string, examine func(*doctor.Exam)) int {
	asJSON := c.Bool("json", false, "print the findings as JSON")
	if status, done := c.Parse(argv); done {
		return status
	}
	if c.NArg() > 0 {
		return c.Usagef("unexpected argument '%s'", c.Arg(0))
	}
	e := &doctor.Exam{Now: time.Now}
	load := e.Load
	if *c.Migration {
		load = e.LoadPastRefusals
	}
	if load(ctx, c.role, cmp.Or(c.Overrides.Text("config_dir"), config.DefaultDir()), c.Overrides) && e.Accept(daemon.ActAsUser(e.Opts)) {
		examine(e)
		e.Policy(ctx)
	}
	if !*asJSON {
		e.Print(c.stdout)
	} else if err := json.NewEncoder(c.stdout).Encode(e.Findings); err != nil {
		return c.Fail(1, err)
	}
	return min(e.Count(doctor.Failed), 1)
}

// Remotes checks the options of the file server and of pillar, and returns their Git remotes.
func Remotes(e *doctor.Exam) (remotes []*git.Remote) {
	log := slog.New(slog.DiscardHandler)
	if files, err := fileserver.Open(e.Opts, log); e.Accept(err) {
		remotes = files.Remotes()
	}
	if pillars, err := builtin.NewPillars(e.Opts, render.NewCache(), new(python.Pool), log); e.Accept(err) {
		remotes = append(remotes, pillars.Remotes()...)
	}
	return remotes
}
