package salt

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
)

// A count sorts the minions of a run by their outcomes.
type count struct {
	returned                        int
	failed, absent, silent, skipped []string
}

func (c *count) add(ret client.Return) {
	switch ret.Outcome {
	case client.Returned:
		if c.returned++; ret.Failed() {
			c.failed = append(c.failed, ret.Minion)
		}
	case client.NotConnected:
		c.absent = append(c.absent, ret.Minion)
	default:
		c.silent = append(c.silent, ret.Minion)
	}
}

func (c *count) missing() int { return len(c.absent) + len(c.silent) }

func (c *count) summarise(out io.Writer, withNames bool) {
	rule := strings.Repeat("-", 43)
	fmt.Fprintf(out, "\n\n%s\nSummary\n%[1]s\n", rule)
	fmt.Fprintln(out, "# of minions targeted:", c.returned+c.missing()+len(c.skipped))
	fmt.Fprintln(out, "# of minions returned:", c.returned)
	fmt.Fprintln(out, "# of minions that did not return:", c.missing()+len(c.skipped))
	fmt.Fprintln(out, "# of minions with errors:", len(c.failed))
	name := func(heading string, ids []string) {
		if withNames && len(ids) > 0 {
			fmt.Fprintln(out, heading, strings.Join(slices.Sorted(slices.Values(ids)), " "))
		}
	}
	name("Minions not connected:", c.absent)
	name("Minions not responding:", c.silent)
	name("Minions with failures:", c.failed)
	fmt.Fprintln(out, rule)
}
