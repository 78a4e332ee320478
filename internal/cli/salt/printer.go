package salt

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/value"
)

// A printer shows the jobs and the outcomes of one run.
type printer struct {
	settings
	opts        *value.Dict
	show        flags.Show
	out, errOut io.Writer
	docs        bool // the function is sys.doc

	held  []client.Return
	count count
}

// together reports whether the returns make one document, at the end.
func (p *printer) together() bool {
	return p.Static || p.docs || p.opts.Text("output") == output.Summary
}

func (p *printer) announce(job client.Job) {
	if p.batch() != "" && !p.together() {
		fmt.Fprintf(p.out, "\nExecuting run on %s\n\n", value.Repr(value.Strings(job.Minions)))
	}
	if p.Verbose {
		heading := "Executing job with jid " + job.ID
		fmt.Fprintf(p.out, "%s\n%s\n\n", heading, strings.Repeat("-", len(heading)))
	} else if p.ShowJID {
		fmt.Fprintln(p.out, "jid:", job.ID)
	}
}

// take counts an outcome, and shows it or holds it for the end.
func (p *printer) take(ret client.Return) error {
	switch {
	case ret.Outcome == client.Returned:
	case ret.Outcome == client.Skipped:
		p.count.skipped = append(p.count.skipped, ret.Minion)
		return nil
	case ret.Outcome == client.DidNotMatch:
		if p.Verbose {
			fmt.Fprintf(p.errOut, "%s was expected to match the target, and did not.\n", ret.Minion)
		}
		return nil
	case (p.HideTimeout || !p.ShowTimeout) && !p.Verbose:
		return nil
	default:
		ret.Value, ret.Outputter = ret.Reason(), "no_return"
	}
	if p.count.add(ret); p.together() {
		p.held = append(p.held, ret)
		return nil
	}
	return p.print(ret)
}

// finish shows what was held back, and the summary.
func (p *printer) finish() error {
	if p.docs {
		p.held = p.printDocs(p.held)
	}
	var failed []client.Return
	if p.opts.Text("output") == output.Summary { // the same words can come with success and with failure
		failed = slices.DeleteFunc(slices.Clone(p.held), func(ret client.Return) bool { return !ret.Failed() })
		p.held = slices.DeleteFunc(p.held, client.Return.Failed)
	}
	for _, returns := range [][]client.Return{p.held, failed} {
		if err := p.print(returns...); err != nil {
			return err
		}
	}
	if (p.Summary || p.Progress) && p.opts.Text("output") == "" {
		p.count.summarise(p.out, p.Verbose)
	}
	if skipped := p.count.skipped; len(skipped) > 0 {
		fmt.Fprintln(p.errOut, "Stopped by --failhard. The job was not sent to:", strings.Join(skipped, " "))
	}
	return nil
}

// print shows returns as one document, with their outputter if they agree on one.
func (p *printer) print(returns ...client.Return) error {
	if len(returns) == 0 {
		return nil
	}
	slices.SortFunc(returns, func(a, b client.Return) int { return strings.Compare(a.Minion, b.Minion) })
	results, format, retcode := value.NewDict(len(returns)), returns[0].Outputter, 0
	if p.batch() != "" && !p.together() && slices.Contains([]string{"json", "yaml", "raw", "pprint"}, p.opts.Text("output")) {
		results.Update(value.DictOf("retcode", returns[0].Retcode, "jid", returns[0].JID)) // where scripts find them in Salt's batches
	}
	for _, ret := range returns {
		results.Set(ret.Minion, ret.Value)
		retcode = max(retcode, ret.Retcode)
		if ret.Outputter != format || output.Check(format) != nil {
			format = "nested"
		}
	}
	return p.show(p.out, format, results, p.opts, retcode)
}

// printDocs shows each function's documentation once, however many minions
// have it. It gives back the returns that an outputter is to show.
func (p *printer) printDocs(returns []client.Return) (rest []client.Return) {
	if p.opts.Text("output") != "" || p.opts.Text("output_file") != "" {
		return returns
	}
	docs := value.NewDict(0)
	for _, ret := range returns {
		if own, ok := ret.Value.(*value.Dict); ok {
			docs.Update(own)
		} else {
			rest = append(rest, ret)
		}
	}
	for _, name := range slices.Sorted(slices.Values(docs.Names())) {
		if text := docs.Text(name); text != "" {
			fmt.Fprintf(p.out, "%s:\n%s\n\n", name, text)
		}
	}
	return rest
}
