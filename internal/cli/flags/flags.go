// Package flags is what Salt's commands share: the flags for configuration,
// logging and output, the Saltfile, and loading the options that these select.
package flags

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

// ExitUsage is the exit status for a bad command line or configuration, as in Salt.
const ExitUsage = 64

// Set is one command's flags. Most of them set the option of Salt's that they
// stand for, so a command reads its flags and its configuration in one place.
type Set struct {
	*pflag.FlagSet
	// Overrides holds the options that the flags and the Saltfile set. A command may change it before Load.
	Overrides *value.Dict
	// LogOption names the option that has the log file, for a command that keeps its own.
	LogOption string

	// Role is whose configuration Load reads.
	Role           config.Role
	synopsis       string
	stdout, stderr io.Writer
	aliases        map[string]string

	help, version, report *bool
	saltfile              *string
}

// New makes a Set with the flags that every command has. The synopsis follows
// the command's name in its help, and may go on for several lines.
func New(command, synopsis string, role config.Role, stdout, stderr io.Writer) *Set {
	s := &Set{
		FlagSet: pflag.NewFlagSet(command, pflag.ContinueOnError), Overrides: &value.Dict{},
		Role: role, synopsis: synopsis, stdout: stdout, stderr: stderr, aliases: map[string]string{},
	}
	s.SortFlags, s.Usage = false, func() {}
	s.SetOutput(io.Discard)
	s.help = s.BoolP("help", "h", false, "show this help")
	s.version = s.Bool("version", false, "show the version")
	s.report = s.BoolP("versions-report", "V", false, "show the versions of Brine and what it runs on")
	s.Text("config-dir", "c", "config_dir", "read the configuration in `DIR` (default /etc/salt, or $SALT_CONFIG_DIR)")
	s.saltfile = s.String("saltfile", "", "take further flags from `FILE` (default ./Saltfile, or ~/.salt/Saltfile)")
	s.level("log-level", "l", "log_level", "log to the console at `LEVEL`: quiet, critical, error, warning, info, debug or trace")
	s.Text("log-file", "", "log_file", "log to `FILE`")
	s.level("log-file-level", "", "log_level_logfile", "log to the file at `LEVEL`")
	s.Bool("hard-crash", false, "changes nothing: Brine never hides a crash")
	return s
}

// Text adds a flag that sets an option to its argument. A word in backquotes in usage names the argument.
func (s *Set) Text(name, short, option, usage string) {
	s.Checked(name, short, option, usage, func(text string) (value.Value, error) { return text, nil })
}

// Number is Text for a whole number.
func (s *Set) Number(name, short, option, usage string) {
	s.Checked(name, short, option, usage, func(text string) (value.Value, error) {
		n, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("'%s' is not a whole number", text)
		}
		return n, nil
	})
}

// Checked is Text with a function that reads the argument, or refuses it.
func (s *Set) Checked(name, short, option, usage string, read func(string) (value.Value, error)) {
	s.FuncP(name, short, usage, func(text string) error {
		v, err := read(text)
		s.Overrides.Set(option, v)
		return err
	})
}

// Switch adds a flag without an argument that sets an option to True.
func (s *Set) Switch(name, short, option, usage string) {
	s.BoolFuncP(name, short, usage, func(text string) error {
		on, err := strconv.ParseBool(text)
		s.Overrides.Set(option, on)
		return err
	})
}

// Refuse adds a flag of Salt's that Brine cannot honour: using it is an error that gives the reason.
func (s *Set) Refuse(name, short, reason string) {
	s.BoolFuncP(name, short, "", func(string) error { return refusal{name, reason} })
	s.Lookup(name).Hidden = true
}

type refusal struct{ name, reason string }

func (r refusal) Error() string { return "Brine does not support --" + r.name + ": " + r.reason }

// Alias lets a flag be given under another name too.
func (s *Set) Alias(alias, name string) { s.aliases[alias] = name }

func (s *Set) level(name, short, option, usage string) {
	s.Checked(name, short, option, usage, func(text string) (value.Value, error) {
		_, err := logging.ParseLevel(text)
		return text, err
	})
}

// Parse reads the words after the command's name, and the Saltfile. When done
// is true it has printed help, a version or an error, and status is the exit status.
func (s *Set) Parse(words []string) (status int, done bool) {
	names := namesIn(s.FlagSet)
	s.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(s.fullName(name, names))
	})
	switch err := s.FlagSet.Parse(words); {
	case err != nil:
		return s.Usagef("%v", Explain(s.FlagSet, err)), true
	case *s.help:
		const clutter = "[=true|false]" // pflag's mark on a switch
		options := strings.ReplaceAll(s.FlagUsagesWrapped(110), clutter, strings.Repeat(" ", len(clutter)))
		fmt.Fprintf(s.stdout, "Usage: %s %s\n\nOptions:\n%s", s.Name(), s.synopsis, options)
	case *s.version:
		fmt.Fprintln(s.stdout, version.Line(s.Name()))
	case *s.report:
		fmt.Fprintf(s.stdout, "Brine: %s\nSalt: %s\nGo: %s\nPlatform: %s/%s\n", version.Brine, version.Salt, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	default:
		if err := s.readSaltfile(); err != nil {
			return s.Fail(ExitUsage, err), true
		}
		return 0, false
	}
	return 0, true
}

// fullName expands an alias, or the beginning of exactly one flag's name, which Salt's commands accept.
func (s *Set) fullName(given string, names []string) string {
	if name, ok := s.aliases[given]; ok {
		return name
	}
	if begun := beginning(given, names); len(begun) == 1 {
		return begun[0]
	}
	return given
}

func namesIn(set *pflag.FlagSet) (names []string) {
	set.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

func beginning(prefix string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}
