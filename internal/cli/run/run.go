// Package run is the command salt-run, which runs one of the master's own functions.
package run

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

const synopsis = `[OPTIONS] FUNCTION [ARGUMENTS]

Run one of the master's own functions, such as jobs.list_jobs or state.orchestrate.`

// detached marks the process that --async leaves behind.
const detached = "detached"

func newFlags(stdout, stderr io.Writer) *flags.Set {
	s := flags.New("salt-run", synopsis, config.Master, stdout, stderr)
	s.Number("timeout", "t", "timeout", "wait `SECONDS` before asking after a silent minion of Salt's")
	s.Text("jid", "", "jid", "give the job this `ID`")
	s.Switch("doc", "d", "doc", "print the documentation of the functions whose names begin as given")
	s.Alias("documentation", "doc")
	s.Switch("async", "", "async", "leave the job running, and print its id")
	s.Bool(detached, false, "")
	s.Lookup(detached).Hidden = true
	s.Switch("quiet", "", "quiet", "print neither progress nor the result")
	s.Switch("skip-grains", "", "skip_grains", "run without the master's grains")
	s.Text("no-parse", "", "no_parse", "keep as text the arguments with these comma-separated `NAMES`")
	login.AddFlags(s, "a")
	s.AddArgsStdin()
	s.AddOutput()
	s.AddProfiling()
	return s
}

// Main runs salt-run with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	set := newFlags(stdout, stderr)
	var fromStdin bytes.Buffer
	words, err := flags.WithStdin(argv, io.TeeReader(stdin, &fromStdin))
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	if status, done := set.Parse(words); done {
		return status
	}
	if set.NArg() == 0 && !set.Overrides.Has("doc") {
		return set.Usagef("name a function, such as manage.up, or give --doc")
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	stopProfile, err := flags.Profile(loaded.Opts, stderr)
	if err != nil {
		return set.Fail(1, err)
	}
	defer stopProfile()
	c := &command{Loaded: loaded, set: set, user: login.Invoker(), argv: argv, fromStdin: fromStdin.Bytes(), stdout: stdout, stderr: stderr}
	status, err := c.run(ctx, stdin)
	if err != nil {
		return set.Fail(1, err)
	}
	return status
}

// command is one run of salt-run.
type command struct {
	*flags.Loaded
	set            *flags.Set
	user           string
	argv           []string
	fromStdin      []byte // the words that --args-stdin has added
	stdout, stderr io.Writer
}

func (c *command) has(option string) bool { return value.Truthy(c.Opts.Get(option)) }

func (c *command) run(ctx context.Context, stdin io.Reader) (int, error) {
	if login.Asked(c.Opts) && !c.has("doc") {
		return c.runInMaster(ctx, stdin)
	}
	if err := daemon.BecomeUser(c.Opts, open.DataDir(c.Opts)); err != nil {
		return 0, err
	}
	office, release := master.OpenOffice(ctx, c.Opts, c.Log, c.stdout)
	defer release()
	functions := office.Functions(jobs.Runner)
	defer functions.Close()
	if c.has("doc") {
		return 0, c.printDocs(functions, c.set.Arg(0))
	}
	if _, err := functions.Functions.Lookup(c.set.Arg(0)); err != nil {
		if c.printDocs(functions, c.set.Arg(0)+".") == nil {
			err = fmt.Errorf("'%s' is a module: name one of its functions", c.set.Arg(0))
		}
		return 0, err
	}
	order := jobs.Order{
		Kind: jobs.Runner, Function: c.set.Arg(0), User: c.user, JID: cmp.Or(c.Opts.Text("jid"), new(jobs.IDs).Next()),
		Args: c.arguments(),
	}
	if c.has("async") && !c.set.Changed(detached) {
		return 0, c.detach(order.JID)
	}
	if !c.has("quiet") {
		office.OnProgress = c.showProgress
	}
	result := office.Run(ctx, order)
	if result.Err != nil {
		return 0, result.Err
	}
	return statusOf(result), c.show(result)
}

func (c *command) arguments() bind.Args {
	return args.Parse(c.set.Args()[1:], strings.FieldsFunc(c.Opts.Text("no_parse"), func(r rune) bool { return r == ',' || r == ' ' }))
}

// statusOf also takes a result at its word, as a tree's own runners say in it that they failed.
func statusOf(result jobs.Result) int {
	fields, _ := result.Value.(*value.Dict)
	own, _ := fields.Get("retcode").(int)
	inner, _ := fields.Dict("data").Get("retcode").(int)
	return cmp.Or(own, inner, result.Retcode)
}

// detach runs the job in another process, which outlives this one and its terminal.
func (c *command) detach(jid string) error {
	child, err := daemon.Detached(slices.Concat([]string{"salt-run", "--" + detached, "--jid", jid}, c.argv))
	if err != nil {
		return err
	}
	stdin, err := child.StdinPipe() // such words may be secrets, which must stay out of the list of processes
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	if _, err := stdin.Write(c.fromStdin); err != nil {
		return err
	}
	stdin.Close()
	c.sayDetached(jid)
	return nil
}

func (c *command) sayDetached(jid string) {
	fmt.Fprintf(c.stderr, "The job goes on, under the tag %s. 'salt-run jobs.lookup_jid %s' will show its result.\n", jobs.Runner.Tag(jid), jid)
}
