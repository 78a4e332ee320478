package run

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/modules/sys"
	"github.com/brine-project/brine/internal/value"
)

func (c *command) show(result jobs.Result) error {
	if c.has("quiet") {
		return nil
	}
	format, data := "nested", result.Value
	if fields, _ := data.(*value.Dict); fields.Text("outputter") != "" && fields.Has("data") {
		// Programs that ask for JSON read an orchestration's retcode beside its data.
		if format = fields.Text("outputter"); fields.Len() == 2 || cmp.Or(c.Opts.Text("output"), format) == format {
			data = fields.Get("data")
		}
	}
	return flags.ShowResult(c.stdout, format, data, c.Opts, 0)
}

// showProgress leaves standard output to the result. Steps are for a person, as the result has them too.
func (c *command) showProgress(data *value.Dict) {
	switch file, ok := c.stderr.(*os.File); {
	case !data.Has("step"):
		fmt.Fprintln(c.stderr, value.Str(cmp.Or(data.Get("message"), value.Value(data))))
	case ok && term.IsTerminal(int(file.Fd())):
		verdict := map[value.Value]string{true: "done", false: "FAILED", nil: "pending"}[data.Get("result")]
		milliseconds, _ := data.Get("duration").(float64)
		fmt.Fprintf(c.stderr, "%-8s%s (%.1f s)\n", verdict, data.Text("__id__"), milliseconds/1000)
	}
}

func (c *command) printDocs(job *fn.Job, prefix string) error {
	functions := slices.DeleteFunc(job.Functions.All(), func(f *fn.Function) bool { return !strings.HasPrefix(f.Name, prefix) })
	if len(functions) == 0 {
		return fmt.Errorf("no function's name begins with '%s'", prefix)
	}
	for _, f := range functions {
		flags.PrintDoc(c.stdout, f.Name, sys.Describe(f.Declaration))
	}
	return nil
}
