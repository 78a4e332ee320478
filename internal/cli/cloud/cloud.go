// Package cloud is the command salt-cloud. It is handed its drivers, and so links no SDK itself.
package cloud

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/cloud"
	cloudconfig "github.com/brine-project/brine/internal/cloud/config"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

type command struct {
	request
	set            *flags.Set
	kinds          []driver.Kind
	secrets        secret.Words
	stdin          io.Reader
	stdout, stderr io.Writer
	printing       sync.Mutex
	opts           *value.Dict // the master's
}

// Main runs salt-cloud with the words after its name, and returns the exit status.
func Main(ctx context.Context, kinds []driver.Kind, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &command{request: request{machines: &value.Dict{}}, kinds: kinds, stdin: stdin, stdout: stdout, stderr: stderr}
	c.set = newFlags(&c.request, stdout, stderr)
	if status, done := c.set.Parse(argv); done {
		return status
	}
	if c.fed {
		return c.serve(ctx)
	}
	if err := c.complete(c.set.Args()); err != nil {
		return c.set.Usagef("%v", err)
	}
	result, err := c.run(ctx, nil)
	if err = errors.Join(err, c.show(result, err != nil)); err != nil {
		return c.set.Fail(1, errors.New(c.secrets.Text(err.Error())))
	}
	return 0
}

func (c *command) show(result *value.Dict, failed bool) error {
	switch {
	case failed && (result.Len() == 0 || c.order.Do == "script"):
		return nil
	case c.order.Do == "script":
		_, err := io.WriteString(c.stdout, result.Text("script"))
		return err
	case c.order.Do == "destroy" && result.Len() == 0 && c.opts.Text("output") == "":
		_, err := fmt.Fprintln(c.stdout, "No machines were found to be destroyed")
		return err
	}
	return output.Write(c.stdout, "nested", c.secrets.Value(result), c.opts)
}

// serve carries out the order of a runner or a state, as package program describes.
func (c *command) serve(ctx context.Context) int {
	text, err := io.ReadAll(c.stdin)
	given, malformed := json.Load(string(text), nil)
	order, _ := given.(*value.Dict)
	if err := cmp.Or(err, malformed, bind.Decode(order, &c.order)); err != nil {
		return c.set.Fail(flags.ExitUsage, errors.New("the order cannot be read"))
	}
	c.yes = true
	result, err := c.run(ctx, order.Dict("config"))
	answer := value.DictOf("return", result.Clone())
	if err != nil {
		answer.Set("error", err.Error())
	}
	written, err := json.Dump(c.secrets.Value(answer), json.Style{Fallback: value.Str})
	if err != nil {
		return c.set.Fail(1, err)
	}
	fmt.Fprintln(c.stdout, written)
	return 0
}

// run takes options that are laid over the file `cloud`.
func (c *command) run(ctx context.Context, over *value.Dict) (*value.Dict, error) {
	main, err := cloudconfig.ReadMain(cmp.Or(c.set.Overrides.Text("config_dir"), config.DefaultDir()))
	if err != nil {
		return nil, err
	}
	if main.Merge(over.Copy(), false); c.parallel {
		main.Set("parallel", true)
	}
	loaded, err := c.loadMaster(ctx, main)
	if err != nil {
		return nil, err
	}
	defer loaded.Close()
	c.opts = loaded.Opts
	log := c.secrets.Logger(loaded.Log)
	settings, err := cloudconfig.Load(ctx, cloudconfig.Sources{
		Main: main, Master: c.opts, Flags: c.machines, Kinds: c.kinds, Common: bind.SignatureOf[cloud.Options](), Secrets: &c.secrets,
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range settings.Warnings {
		log.Warn(warning.Error())
	}
	master, err := cloud.OpenMaster(c.opts, login.Invoker())
	if err != nil {
		return nil, err
	}
	r := renderer{c.opts, log}
	return (&cloud.Cloud{
		Config: settings, Master: master, Log: log, Progress: c.progress, RenderFile: r.file, RenderText: r.text,
		Confirm: func(plan string) bool { return c.confirm(ctx, plan) },
	}).Do(ctx, c.order)
}

// loadMaster reads the master's options, under those that the file `cloud` has in their place.
func (c *command) loadMaster(ctx context.Context, main *value.Dict) (*flags.Loaded, error) {
	for e := range main.Entries() {
		if cloudconfig.IsMasters(value.Str(e.Key)) && !c.set.Overrides.Has(e.Key) {
			c.set.Overrides.Put(e)
		}
	}
	if !c.set.Overrides.Has("log_file") {
		c.set.Overrides.Set("log_file", "/var/log/salt/cloud")
	}
	return c.set.Load(ctx)
}

func (c *command) progress(name, news string) {
	c.printing.Lock()
	defer c.printing.Unlock()
	fmt.Fprintf(c.stderr, "%s: %s\n", name, c.secrets.Text(news))
}

// confirm writes to standard error, which leaves standard output to the result.
func (c *command) confirm(ctx context.Context, plan string) bool {
	if fmt.Fprint(c.stderr, plan); c.yes {
		return true
	}
	fmt.Fprint(c.stderr, "\nProceed? [N/y] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.stdin).ReadString('\n') // no answer is no
		answers <- line
	}()
	select {
	case <-ctx.Done():
		return false
	case line := <-answers:
		return strings.HasPrefix(strings.ToLower(line), "y")
	}
}
