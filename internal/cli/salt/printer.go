package salt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/value"
)

// A printer shows the course of one job.
type printer struct {
	settings
	opts *value.Dict
	out  io.Writer

	returned       int
	silent, failed []string
}

// follow prints the returns as they arrive, or all at the end.
func (p *printer) follow(ctx context.Context, run *client.Run, docs bool) error {
	p.announce(run.ID)
	var held []client.Return
	for ret, err := range run.Returns(ctx) {
		if err != nil {
			if ctx.Err() != nil {
				err = errors.New("stopped waiting")
			}
			return fmt.Errorf("%w; the job %s goes on, and 'salt TARGET saltutil.kill_job %[2]s' ends it", err, run.ID)
		}
		if !p.count(&ret, run.ID) {
			continue
		}
		if p.Static || docs {
			held = append(held, ret)
		} else if err := p.print(ret); err != nil {
			return err
		}
	}
	if docs {
		held = p.printDocs(held)
	}
	if err := p.print(held...); err != nil {
		return err
	}
	if p.Summary && p.opts.Text("output") == "" {
		p.summarise()
	}
	if len(p.silent)+len(p.failed) > 0 && !p.Static { // as in Salt: a script reads the one document for failures
		return errMinionsFailed
	}
	return nil
}

func (p *printer) announce(jid string) {
	if p.Verbose {
		heading := "Executing job with jid " + jid
		fmt.Fprintf(p.out, "%s\n%s\n\n", heading, strings.Repeat("-", len(heading)))
	} else if p.ShowJID {
		fmt.Fprintln(p.out, "jid:", jid)
	}
}

// count notes a return, words a silence, and reports whether it is to be shown.
func (p *printer) count(ret *client.Return, jid string) bool {
	if ret.Outcome == client.Returned {
		p.returned++
		if ret.Retcode != 0 {
			p.failed = append(p.failed, ret.Minion)
		}
		return true
	}
	if (p.HideTimeout || !p.ShowTimeout) && !p.Verbose {
		return false
	}
	p.silent = append(p.silent, ret.Minion)
	ret.Outputter = "no_return"
	ret.Value = "Minion did not return. [No response]\nIt did not say that it was at work on job " + jid +
		" either. Check that its daemon is running, and its log."
	return true
}

// print shows returns as one document, with their outputter if they agree on one.
func (p *printer) print(returns ...client.Return) error {
	if len(returns) == 0 {
		return nil
	}
	slices.SortFunc(returns, func(a, b client.Return) int { return strings.Compare(a.Minion, b.Minion) })
	results, format, retcode := value.NewDict(len(returns)), returns[0].Outputter, 0
	for _, ret := range returns {
		results.Set(ret.Minion, ret.Value)
		retcode = max(retcode, ret.Retcode)
		if ret.Outputter != format || output.Check(format) != nil {
			format = "nested"
		}
	}
	return flags.ShowResult(p.out, format, results, p.opts, retcode)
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

func (p *printer) summarise() {
	rule := strings.Repeat("-", 43)
	fmt.Fprintf(p.out, "\n\n%s\nSummary\n%[1]s\n", rule)
	fmt.Fprintln(p.out, "# of minions targeted:", p.returned+len(p.silent))
	fmt.Fprintln(p.out, "# of minions returned:", p.returned)
	fmt.Fprintln(p.out, "# of minions that did not return:", len(p.silent))
	fmt.Fprintln(p.out, "# of minions with errors:", len(p.failed))
	if p.Verbose && len(p.silent) > 0 {
		fmt.Fprintln(p.out, "Minions not responding:", strings.Join(p.silent, " "))
	}
	if p.Verbose && len(p.failed) > 0 {
		fmt.Fprintln(p.out, "Minions with failures:", strings.Join(p.failed, " "))
	}
	fmt.Fprintln(p.out, rule)
}
