package doctor

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/metrics"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

// Configuration is the subject of findings about options.
const Configuration = "configuration"

// Load reads the configuration as the daemon would, and reports whether there is any to go on with.
func (e *Exam) Load(ctx context.Context, role config.Role, dir string, overrides *value.Dict) bool {
	loaded, err := config.Load(role, dir, overrides)
	if !e.Accept(err) || !e.Accept(sdb.ResolveOptions(ctx, loaded.Opts)) {
		return false
	}
	e.Opts = loaded.Opts
	for _, warning := range loaded.Warnings {
		e.noteFault(Warned, warning)
	}
	file := e.Opts.Text("conf_file")
	if _, err := os.Stat(file); err != nil {
		if _, err := os.Stat(file + ".d"); err != nil {
			e.Note(Warned, Configuration, "if it is elsewhere, name its folder with -c. A master is examined by 'brine doctor', and a minion by 'brine-minion doctor'",
				"%s is missing, so the defaults apply", file)
		}
	}
	withoutFile := e.Opts.Clone()
	withoutFile.Set("log_file", "")
	_, _, err = logging.New(withoutFile, io.Discard)
	if e.Accept(err); metrics.Wanted(e.Opts) {
		_, err = metrics.Address(e.Opts)
		e.Accept(err)
	}
	return true
}

// Accept reports whether err is nil. Any other is noted as a fault in the configuration.
func (e *Exam) Accept(err error) bool {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range several.Unwrap() {
			e.Accept(one)
		}
	} else if err != nil {
		e.noteFault(Failed, err)
	}
	return err == nil
}

func (e *Exam) noteFault(verdict Verdict, err error) {
	cure := "correct that, and restart the daemon"
	if fault, ok := err.(*diag.Error); ok && fault.Hint != "" { //nolint:errorlint // a wrapper has the hint in its text
		bare := *fault
		cure, bare.Hint = fault.Hint, ""
		err = &bare
	} else if errors.Is(err, os.ErrPermission) {
		cure = "run this as root, as the daemon is started"
	}
	e.Note(verdict, Configuration, cure, "%v", err)
}
