// Package call is the command salt-call, which runs one function on this host,
// with or without a master.
package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/metrics"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/value"
)

// Salt's exit statuses, besides flags.ExitUsage.
const (
	exitFailure         = 1
	exitUnknownFunction = 255
)

// Main runs salt-call with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	set := newFlags(stdout, stderr)
	argv, err := flags.WithStdin(argv, stdin)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	if status, done := set.Parse(argv); done {
		return status
	}
	if err := errors.Join(checkWords(set.Overrides, set.NArg()), applyShorthands(set.Overrides)); err != nil {
		return set.Usagef("%v", err)
	}
	ctx = scope.Begin(ctx)
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	c := &command{Loaded: loaded, words: set.Args(), stdout: stdout, stderr: stderr}
	status, err := c.run(ctx)
	if err != nil {
		return set.Fail(exitFailure, flags.ExplainDenial(err, loaded.Opts))
	}
	return status
}

func checkWords(overrides *value.Dict, count int) error {
	showGrains, showDoc := value.Truthy(overrides.Get("grains_run")), value.Truthy(overrides.Get("doc"))
	switch {
	case showGrains && count > 0:
		return errors.New("--grains takes no arguments")
	case showDoc && count > 1:
		return errors.New("--doc takes one name")
	case !showGrains && !showDoc && count == 0:
		return errors.New("name a function, such as test.ping, or give --grains or --doc")
	}
	return nil
}

// command is one run of salt-call.
type command struct {
	*flags.Loaded
	words          []string // the function and its arguments
	stdout, stderr io.Writer
}

func (c *command) has(option string) bool { return value.Truthy(c.Opts.Get(option)) }

func (c *command) run(ctx context.Context) (int, error) {
	stopProfile, err := flags.Profile(c.Opts, c.stderr)
	if err != nil {
		return 0, err
	}
	defer stopProfile()
	if err := config.RememberID(c.Opts); err != nil {
		c.Log.Debug("The minion's id was not saved", "error", err)
	}
	hostGrains, err := builtin.CollectGrains(ctx, c.Opts, c.Log)
	if err != nil {
		return 0, err
	}
	if c.has("grains_run") {
		return 0, output.Write(c.stdout, "nested", value.DictOf("local", hostGrains), c.Opts)
	}
	env := builtin.Environment{Opts: c.Opts, Grains: hostGrains, Log: c.Log}
	if c.hasMaster() && !c.has("doc") {
		return c.runWithMaster(ctx, env)
	}
	status, _, err := c.runJob(ctx, env)
	return status, err
}

// runJob runs the function and prints its result. ret is nil if there is nothing to tell a master.
func (c *command) runJob(ctx context.Context, env builtin.Environment) (status int, ret *value.Dict, err error) {
	job, err := builtin.NewJob(env)
	if err != nil {
		return 0, nil, err
	}
	defer job.Close()
	if c.has("doc") {
		return 0, nil, c.printDocs(ctx, job)
	}
	f, err := job.Functions.Lookup(c.words[0])
	if err != nil {
		status, err = c.offerDocs(ctx, job, err)
		return status, nil, err
	}
	sender := returners.Sender{Job: job, Request: env.Request, Outbox: returners.OutboxOf(c.Opts)}
	if err := sender.Check(c.Opts.Text("return")); err != nil {
		return 0, nil, err
	}
	result, err := c.call(ctx, job, f)
	if err != nil {
		c.reportFailure(f.Name, err)
		return exitFailure, nil, nil
	}
	status = jobs.RetcodeOf(job, result)
	ret = c.describe(job, f, result, status)
	if err := metrics.NoteReturn(c.Opts, ret); err != nil {
		c.Log.Warn("The metrics will not show this highstate", "error", err)
	}
	format := cmp.Or(f.Outputter, "nested")
	if c.has("print_metadata") {
		format, result = "nested", ret
	}
	err = flags.ShowResult(c.stdout, format, value.DictOf("local", result), c.Opts, status)
	sender.Send(ctx, c.Opts.Text("return"), ret)
	if status != 0 && !c.has("retcode_passthrough") {
		status = exitFailure
	}
	return status, ret, err
}

func (c *command) call(ctx context.Context, job *fn.Job, f *fn.Function) (value.Value, error) {
	arguments := args.Parse(c.words[1:], strings.FieldsFunc(c.Opts.Text("no_parse"), func(r rune) bool { return r == ',' || r == ' ' }))
	return c.callWith(ctx, job, f, arguments)
}

func (c *command) callWith(ctx context.Context, job *fn.Job, f *fn.Function, arguments bind.Args) (value.Value, error) {
	job.ID = new(jobs.IDs).Next()
	job.Publication = value.DictOf("fun", f.Name, "jid", job.ID, "tgt", "salt-call", "pid", os.Getpid())
	if metadata := c.Opts.Get("metadata"); metadata != nil {
		job.Publication.Set("metadata", metadata)
	}
	if !f.ReadOnly { // saltutil.running shows it meanwhile
		running := jobs.NewTable(c.Opts.Text("cachedir"))
		if err := running.AddProcess(job.Publication, os.Getpid()); err != nil {
			c.Log.Debug("The job was not recorded as running", "error", err)
		}
		defer running.RemoveProcess(job.ID)
	}
	return f.Call(ctx, job, arguments)
}

func (c *command) reportFailure(function string, err error) {
	if diag.KindOf(err) == diag.Argument {
		fmt.Fprintf(c.stderr, "Passed invalid arguments: %v\nFor its usage, run: salt-call --doc %s\n", err, function)
	} else {
		fmt.Fprintf(c.stderr, "Error running '%s': %v\n", function, err)
	}
}

// describe makes the return, as --metadata shows it and a master receives it.
func (c *command) describe(job *fn.Job, f *fn.Function, result value.Value, status int) *value.Dict {
	ret := value.DictOf("jid", job.ID, "return", result, "retcode", status,
		"id", c.Opts.Get("id"), "fun", f.Name, "fun_args", value.Strings(c.words[1:]))
	if f.Outputter != "" {
		ret.Set("out", f.Outputter)
	}
	if metadata, ok := job.Publication.Lookup("metadata"); ok {
		ret.Set("metadata", metadata)
	}
	return ret
}

// offerDocs answers a name that is no function. As in Salt, one that begins some functions' names gets their pages.
func (c *command) offerDocs(ctx context.Context, job *fn.Job, unknown error) (int, error) {
	result, err := job.Call(ctx, "sys.doc", bind.Positional(c.words[0]+"*"))
	docs, _ := result.(*value.Dict)
	if docs.Len() == 0 {
		fmt.Fprintln(c.stderr, unknown)
		return exitUnknownFunction, err
	}
	docs.Set(c.words[0], unknown.Error())
	return exitFailure, flags.ShowResult(c.stdout, "nested", value.DictOf("local", docs), c.Opts, 0)
}

func (c *command) printDocs(ctx context.Context, job *fn.Job) error {
	prefix := strings.Join(c.words, "")
	result, err := job.Call(ctx, "sys.doc", bind.Positional(prefix+"*"))
	if err != nil {
		return err
	}
	docs, _ := result.(*value.Dict)
	if docs.Len() == 0 {
		return fmt.Errorf("no function's name begins with '%s'", prefix)
	}
	for name, doc := range docs.All() {
		flags.PrintDoc(c.stdout, value.Str(name), value.Str(doc))
	}
	return nil
}
