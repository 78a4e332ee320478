package flags

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/value"
)

// AddOutput adds the flags whose options package output reads.
func (s *Set) AddOutput() {
	s.Text("out", "", "output", "print with `OUTPUTTER`: "+strings.Join(output.Names(), ", "))
	s.Number("out-indent", "", "output_indent", "indent by `N` spaces; a negative number gives one line")
	s.Text("out-file", "", "output_file", "print to `FILE`")
	s.Switch("out-file-append", "", "output_file_append", "add to that file instead of replacing it")
	s.Switch("no-color", "", "no_color", "never use colour")
	s.Switch("force-color", "", "force_color", "use colour even when not on a terminal")
	s.Checked("state-output", "", "state_output", "show each state in `MODE`: full, terse, mixed, changes or filter; add _id to show IDs for names", stateMode)
	s.Checked("state-verbose", "", "state_verbose", "whether to show states that changed nothing (`BOOL`)", func(text string) (value.Value, error) {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return nil, errors.New("give True or False")
		}
		return on, nil
	})
	for _, suffix := range []string{"", "-indent", "-file", "-file-append"} {
		s.Alias("output"+suffix, "out"+suffix)
	}
	s.Alias("no-colour", "no-color")
	s.Alias("force-colour", "force-color")
	s.Alias("state_output", "state-output")
	s.Alias("state_verbose", "state-verbose")
}

func stateMode(mode string) (value.Value, error) {
	modes := []string{"full", "terse", "mixed", "changes", "filter"}
	if !slices.Contains(modes, strings.TrimSuffix(strings.ToLower(mode), "_id")) {
		return nil, fmt.Errorf("'%s' is not one of %s", mode, strings.Join(modes, ", "))
	}
	return mode, nil
}

// prepareOutput finds what would lose a result before any is made, and empties the output file.
func (s *Set) prepareOutput(opts *value.Dict) error {
	if s.Lookup("out") == nil {
		return nil
	}
	if name := opts.Text("output"); name != "" && !isOwnOutputter(opts) {
		if err := output.Check(name); err != nil {
			return err
		}
	}
	if opts.Text("state_tabular") != "" {
		return diag.Errorf(diag.Config, opts.Pos("state_tabular"), "Brine does not support a format string for state_tabular").
			WithHint("set it to True or False")
	}
	path := opts.Text("output_file")
	if path == "" {
		return nil
	}
	mode := os.O_WRONLY | os.O_CREATE
	if s.Overrides.Has("output_file") && !value.Truthy(opts.Get("output_file_append")) {
		mode |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, mode, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return file.Close()
}
