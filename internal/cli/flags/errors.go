package flags

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// Explain turns an error of set's Parse into one that says what to do.
func Explain(set *pflag.FlagSet, err error) error {
	const dashes = "quote a command together with its options, or put -- before an argument that begins with a dash"
	switch fault := err.(type) { //nolint:errorlint // pflag returns these unwrapped
	case *pflag.InvalidValueError:
		if refused, ok := errors.AsType[refusal](fault); ok {
			return refused
		}
		return fmt.Errorf("%s: %w", spelling(fault.GetFlag()), fault.Unwrap())
	case *pflag.ValueRequiredError:
		argument, _ := pflag.UnquoteUsage(fault.GetFlag())
		return fmt.Errorf("%s needs its %s\nhint: if that was not meant as a flag, %s", spelling(fault.GetFlag()), argument, dashes)
	case *pflag.NotExistError:
		name, names := fault.GetSpecifiedName(), namesIn(set)
		if begun := beginning(name, names); len(begun) > 0 && fault.GetSpecifiedShortnames() == "" {
			return fmt.Errorf("%w\nhint: did you mean --%s?", err, strings.Join(begun, ", or --"))
		} else if nearest := diag.Nearest(name, names); nearest != "" {
			return fmt.Errorf("%w\nhint: did you mean --%s?", err, nearest)
		}
		return fmt.Errorf("%w\nhint: %s", err, dashes)
	}
	return err
}

func spelling(f *pflag.Flag) string {
	if f.Shorthand == "" {
		return "--" + f.Name
	}
	return "--" + f.Name + " (-" + f.Shorthand + ")"
}

// ExplainDenial adds the cure to the error of an ordinary user who was denied a file. err may be nil.
func ExplainDenial(err error, opts *value.Dict) error {
	_, ofFile := errors.AsType[*fs.PathError](err)
	placed, ok := errors.AsType[*diag.Error](err)
	if !ofFile || !errors.Is(err, fs.ErrPermission) || os.Geteuid() <= 0 || ok && placed.Hint != "" {
		return err
	}
	if user := opts.Text("user"); user == pki.CurrentUser() {
		return fmt.Errorf("%w\nhint: give that to %s, whom the option user names; the command doctor lists all such places", err, user)
	}
	return fmt.Errorf("%w\nhint: run this as root, or set root_dir to a folder that this user can write", err)
}

// Usagef reports a mistake in the command line, and returns ExitUsage.
func (s *Set) Usagef(format string, args ...any) int {
	usage, _, _ := strings.Cut(s.synopsis, "\n")
	fmt.Fprintf(s.stderr, "%s: error: %s\nUsage: %[1]s %[3]s (--help lists the options)\n", s.Name(), fmt.Sprintf(format, args...), usage)
	return ExitUsage
}

// Fail reports err under the command's name, and returns status.
func (s *Set) Fail(status int, err error) int {
	fmt.Fprintf(s.stderr, "%s: %v\n", s.Name(), err)
	return status
}
