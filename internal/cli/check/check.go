// Package check is the command brine check.
//
// It does not use a flags.Set, which would read a Saltfile from the folder of a stranger's tree.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/brine-project/brine/internal/check"
	"github.com/brine-project/brine/internal/cli/flags"
)

const usage = `Usage: brine check [OPTIONS] [DIR [SLS...]]

Find the mistakes in a formula, a state tree, or a repository with salt/ and pillar/, and run none of it.
With SLS names, check these as one run. The exit status is 1 if there are findings.

Options:
`

type command struct {
	dir                                       string
	sls, pillars, grains, systems, roots      []string
	id, minion, configDir, policyDir, against string
	format, graph                             string
	timeout                                   float64 // in seconds

	closers []func()
}

func (c *command) flags() *pflag.FlagSet {
	set := pflag.NewFlagSet("brine check", pflag.ContinueOnError)
	set.SortFlags = false
	set.SetOutput(io.Discard)
	set.StringArrayVar(&c.pillars, "pillar", nil, "take the pillar from `DATA`: a file, a folder with a top file, or a YAML mapping; may be repeated")
	set.StringArrayVar(&c.grains, "grains", nil, "add the grains in `DATA`: a file, or a YAML mapping; may be repeated")
	set.StringSliceVar(&c.systems, "system", nil, "check for these `SYSTEMS`, or all: "+strings.Join(check.Systems(), ", ")+" (default the first)")
	set.StringVar(&c.id, "id", "", "check only the highstate of the minion `ID`")
	set.StringVar(&c.minion, "minion", "", "as --id, with the grains and pillar that this master has cached for `ID`")
	set.StringArrayVar(&c.roots, "root", nil, "also find files in `[ENV=]DIR`, such as a formula that the tree uses; may be repeated")
	set.StringVarP(&c.configDir, "config-dir", "c", "", "take the options for rendering, and the policy, from the master's configuration in `DIR`")
	set.StringVar(&c.policyDir, "policy", "", "also run the Rego rules in `DIR`")
	set.StringVar(&c.against, "against", "", "compare the compiled states with those of the program `SALT_CALL`, which runs the templates for real")
	set.StringVar(&c.format, "format", "text", "write findings as `FORMAT`: text, json or sarif")
	set.StringVar(&c.graph, "graph", "", "draw the requisites as `FORMAT`: dot or mermaid; findings go to standard error")
	set.Float64VarP(&c.timeout, "timeout", "t", 600, "give up after `SECONDS`")
	set.StringVar(&c.format, "out", "text", "")
	set.Lookup("out").Hidden = true // Salt's name for it
	return set
}

// Main runs the command, given the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	c := &command{dir: "."}
	defer c.close()
	set := c.flags()
	err := flags.Explain(set, set.Parse(argv))
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Fprint(stdout, usage, set.FlagUsagesWrapped(120))
		return 0
	}
	if set.NArg() > 0 {
		c.dir, c.sls = set.Arg(0), strings.Fields(strings.ReplaceAll(strings.Join(set.Args()[1:], " "), ",", " "))
	}
	var report *check.Report
	if err == nil {
		report, err = c.run(ctx)
	}
	if err == nil && c.graph != "" {
		graphWriters()[c.graph](stdout, report.Graph)
		stdout = stderr
	}
	if err == nil {
		err = writers()[c.format](stdout, report)
	}
	if err != nil {
		fmt.Fprintf(stderr, "brine check: %v\n", err)
		return flags.ExitUsage
	}
	return min(len(report.Findings), 1)
}

func (c *command) close() {
	for _, release := range c.closers {
		release()
	}
}

func (c *command) run(ctx context.Context) (*check.Report, error) {
	if writers()[c.format] == nil {
		return nil, fmt.Errorf("--format is text, json or sarif, not '%s'", c.format)
	}
	if c.graph != "" && graphWriters()[c.graph] == nil {
		return nil, fmt.Errorf("--graph is dot or mermaid, not '%s'", c.graph)
	}
	const longest = 1e9 // seconds, which a Duration can hold
	if !(c.timeout > 0 && c.timeout <= longest) {
		return nil, fmt.Errorf("--timeout is a number of seconds above 0 and up to %d, not %v", int(longest), c.timeout)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(c.timeout*float64(time.Second)),
		fmt.Errorf("it took more than %v seconds: raise --timeout, or name fewer SLS files", c.timeout))
	defer cancel()
	req, err := c.request(ctx)
	if err != nil {
		return nil, err
	}
	if req.Systems = c.systems; slices.Contains(c.systems, "all") {
		req.Systems = check.Systems()
	}
	report, err := check.Run(ctx, req)
	if err == nil && report.Files+len(report.Findings)+len(report.Skipped) == 0 {
		err = fmt.Errorf("there are no states to check in %s: name a formula, a state tree, or a repository with salt/", c.dir)
	}
	return report, err
}
