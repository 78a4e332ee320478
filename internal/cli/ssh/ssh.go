// Package ssh is the command salt-ssh, which runs a function on hosts that have no minion.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/cli/prompt"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master"
	"github.com/brine-project/brine/internal/ssh"
	"github.com/brine-project/brine/internal/ssh/dial"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// exitSomeFailed is Salt's status when any host's is not 0.
const exitSomeFailed = 20

// Main runs salt-ssh with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	set := newFlags(stdout, stderr)
	if status, done := set.Parse(argv); done {
		return status
	}
	if !value.Truthy(set.Overrides.Get("list_hosts")) && (set.NArg() < 2 || set.Arg(0) == "") {
		return set.Usagef("give a target and a function, such as: '*' test.ping")
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	office, release := master.OpenOffice(ctx, loaded.Opts, loaded.Log, stderr)
	defer release()
	c := &command{Loaded: loaded, office: office, prompter: prompt.Prompter{In: stdin, Out: stderr}, stdout: stdout}
	if c.has("list_hosts") {
		err = c.listHosts(ctx)
	} else {
		err = c.run(ctx, set.Args())
	}
	switch {
	case errors.Is(err, ssh.ErrNoMatch): // no failure, in Salt
		c.Log.Error(err.Error())
	case err != nil:
		return set.Fail(1, err)
	case c.failed:
		return exitSomeFailed
	}
	return 0
}

// command is one run of salt-ssh.
type command struct {
	*flags.Loaded
	office   *master.Office
	prompter prompt.Prompter
	stdout   io.Writer

	failed    bool
	held      value.Dict // the results for --static
	outputter string
}

func (c *command) has(option string) bool { return value.Truthy(c.Opts.Get(option)) }

func (c *command) listHosts(ctx context.Context) error {
	roster, err := c.office.Roster(nil)
	if err != nil {
		return err
	}
	hosts, err := roster.Match(ctx, "*", "glob")
	if err != nil {
		return err
	}
	addresses := value.NewDict(len(hosts))
	for _, h := range hosts {
		addresses.Set(h.ID, h.Address)
	}
	return flags.ShowResult(c.stdout, "nested", value.DictOf(roster.File(), addresses), c.Opts, 0)
}

func (c *command) request(words []string) ssh.Request {
	r := ssh.Request{
		Target: words[0], Kind: cmp.Or(c.Opts.Text("selected_target_option"), "glob"), Function: words[1], Options: value.NewDict(0),
		Unlisted: true, User: login.Invoker(), JID: cmp.Or(c.Opts.Text("jid"), new(jobs.IDs).Next()),
	}
	if r.Kind == "list" {
		r.Target = value.Strings(strings.Fields(strings.ReplaceAll(words[0], ",", " ")))
	}
	if c.has("raw_shell") {
		r.Function, r.Args = ssh.Raw, bind.Positional(value.Strings(words[1:]).Items...)
	} else {
		r.Args = args.Parse(words[2:], target.IDs(c.Opts.Text("no_parse")))
	}
	return r
}

func (c *command) run(ctx context.Context, words []string) error {
	r := c.request(words)
	if c.has("ssh_askpass") {
		password, err := c.prompter.AskSecret(ctx, "Password: ")
		if err != nil {
			return fmt.Errorf("reading the password: %w", err)
		}
		r.Options.Set("ssh_passwd", password)
	}
	if c.has("verbose") {
		heading := "Executing job with jid " + r.JID
		fmt.Fprintf(c.stdout, "%s\n%s\n\n\n", heading, strings.Repeat("-", len(heading)))
	}
	var denied []ssh.Return
	for ret, err := range c.office.SSH(ctx, r) {
		if c.prompter.Attended() && errors.Is(ret.Err, dial.ErrDenied) {
			denied = append(denied, ret)
		} else if err != nil {
			return err
		} else {
			c.show(ret)
		}
	}
	for _, ret := range denied {
		c.show(c.offerKey(ctx, r, ret))
	}
	if c.has("static") {
		return flags.ShowResult(c.stdout, cmp.Or(c.outputter, "nested"), &c.held, c.Opts, 0)
	}
	return nil
}

// show never stops the job: the other hosts are at work, and their returns are stored.
func (c *command) show(ret ssh.Return) {
	c.failed = c.failed || ret.Retcode != 0
	if ret.Err != nil && strings.HasPrefix(ret.Err.Error(), "ssh:") { // Salt shows these, and no others, as bare text
		ret.Value = ret.Err.Error()
	}
	if c.has("static") {
		c.held.Set(ret.Host, ret.Value)
		c.outputter = cmp.Or(ret.Outputter, c.outputter)
	} else if err := flags.ShowResult(c.stdout, cmp.Or(ret.Outputter, "nested"), value.DictOf(ret.Host, ret.Value), c.Opts, ret.Retcode); err != nil {
		c.failed = true
		c.Log.Error("A return cannot be printed", "host", ret.Host, "error", err)
	}
}

// offerKey lets an operator deploy the key to a host that has refused it, and runs the job there again.
func (c *command) offerKey(ctx context.Context, r ssh.Request, denial ssh.Return) ssh.Return {
	question := fmt.Sprintf("%v\nDeploy the salt-ssh key to %s? That needs its password. [Y/n] ", denial.Err, denial.Host)
	if agreed, _ := c.prompter.Confirm(ctx, question, true); !agreed { // without an answer, the denial stands
		return denial
	}
	password, err := c.prompter.AskSecret(ctx, "Password for "+denial.Host+": ")
	if err != nil {
		return denial
	}
	if !strings.HasSuffix(value.Str(r.Target), "@"+denial.Host) {
		r.Target, r.Kind = denial.Host, "glob"
	}
	r.JID, r.Options = "", value.DictOf("ssh_passwd", password, "ssh_key_deploy", true)
	for ret, err := range c.office.SSH(ctx, r) {
		if err == nil {
			denial = ret
		}
	}
	return denial
}
