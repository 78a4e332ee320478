package cmd

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// Options are the arguments that every way of running a command shares.
type Options struct {
	Cwd               string        `arg:"cwd" doc:"Directory to run in; by default the user's home."`
	Stdin             string        `arg:"stdin" doc:"Text for standard input; a backslash and n become a line break."`
	RunAs             string        `arg:"runas" doc:"User to run as, with that user's login environment."`
	Group             string        `arg:"group" doc:"Group to run as."`
	Shell             string        `arg:"shell" doc:"Shell to use; by default the one that SHELL names."`
	PythonShell       *bool         `arg:"python_shell" doc:"Whether a shell reads the command. By default one does for a state or a job's own function, and not for a template's call."`
	Env               variables     `arg:"env" doc:"Environment variables, as a mapping or a list of mappings."`
	CleanEnv          bool          `arg:"clean_env" doc:"Pass no variables but those in env."`
	Template          string        `arg:"template" doc:"Render the command, or the script, with this engine."`
	Rstrip            bool          `arg:"rstrip" default:"true" doc:"Trim white space from the end of the output."`
	Umask             *umask        `arg:"umask" doc:"Umask, in octal."`
	OutputEncoding    string        `arg:"output_encoding" doc:"Encoding of the output; only UTF-8 is supported."`
	OutputLoglevel    string        `arg:"output_loglevel" default:"debug" doc:"Level at which the output is logged, or quiet."`
	LogCallback       value.Value   `arg:"log_callback,unsupported" doc:"A Python function that edits log messages."`
	HideOutput        bool          `arg:"hide_output" doc:"Leave the output out of the result."`
	Timeout           time.Duration `arg:"timeout" doc:"Seconds after which the command and its children are killed."`
	ResetSystemLocale bool          `arg:"reset_system_locale" default:"true" doc:"Run in the C locale."`
	IgnoreRetcode     bool          `arg:"ignore_retcode" doc:"Do not treat a failure as the job's, nor log it."`
	Saltenv           string        `arg:"saltenv" doc:"Environment for salt:// files."`
	UseVT             bool          `arg:"use_vt" doc:"Asks for a terminal; Brine warns, and captures the output as usual."`
	RedirectStderr    *bool         `arg:"redirect_stderr" doc:"Send standard error to standard output; cmd.run and cmd.shell do by default."`
	Background        bool          `arg:"bg" doc:"Start the command and do not wait for it."`
	Password          string        `arg:"password" doc:"The runas user's password, which only Windows needs."`
	PrependPath       string        `arg:"prepend_path" doc:"Directories to put at the front of PATH."`
	SuccessRetcodes   commaList     `arg:"success_retcodes" doc:"Exit statuses that count as 0."`
	SuccessStdout     commaList     `arg:"success_stdout" doc:"Texts in standard output that mean success."`
	SuccessStderr     commaList     `arg:"success_stderr" doc:"Texts in standard error that mean success."`
	StdinRawNewlines  bool          `arg:"stdin_raw_newlines,keyword" doc:"Leave a backslash and n in stdin as they are."`
}

// Line is a command: text, or a list of words that no shell reads.
type Line struct {
	Text  string
	Words []string
}

// UnmarshalValue implements bind.Unmarshaler.
func (l *Line) UnmarshalValue(v value.Value) error {
	if items, ok := value.Sequence(v); ok {
		l.Words = texts(items)
		return nil
	}
	switch v := v.(type) {
	case *value.Dict:
		return errors.New("must be text or a list, not a mapping; put a command with ': ' in it in quotes")
	case bool: // YAML's reading of the programs true and false
		l.Text = strconv.FormatBool(v)
	default:
		l.Text = value.Str(v)
	}
	return nil
}

// String gives the command on one line.
func (l Line) String() string { return l.Text + strings.Join(l.Words, " ") }

func texts(items []value.Value) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = value.Str(item)
	}
	return words
}

// variables are environment variables, as NAME=VALUE.
type variables []string

// UnmarshalValue implements bind.Unmarshaler.
func (e *variables) UnmarshalValue(v value.Value) error {
	for _, item := range value.Listed(v) {
		pairs, ok := item.(*value.Dict)
		if !ok {
			return fmt.Errorf("must be a mapping or a list of mappings, as in '- NAME: value', and not hold %s", value.Describe(item))
		}
		for name, text := range pairs.All() {
			if text == nil {
				text = ""
			}
			*e = append(*e, value.Str(name)+"="+value.Str(text))
		}
	}
	return nil
}

type umask fs.FileMode

// UnmarshalValue implements bind.Unmarshaler.
func (u *umask) UnmarshalValue(v value.Value) error {
	n, err := strconv.ParseUint(value.Str(v), 8, 9)
	if err != nil {
		return errors.New("must be three octal digits, such as '022'")
	}
	*u = umask(n)
	return nil
}

// commaList is a list, or a text of items between commas.
type commaList []string

// UnmarshalValue implements bind.Unmarshaler.
func (l *commaList) UnmarshalValue(v value.Value) error {
	if items, ok := value.Sequence(v); ok {
		*l = texts(items)
		return nil
	}
	for item := range strings.SplitSeq(value.Str(v), ",") {
		*l = append(*l, strings.TrimSpace(item))
	}
	return nil
}
