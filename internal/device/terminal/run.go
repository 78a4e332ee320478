package terminal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
)

// A Command is one line to type.
type Command struct {
	Text string
	// Timeout is 0 for the connection's.
	Timeout time.Duration
	// Expect is a Python regular expression that ends the output in place of the prompt. The next Command may answer it.
	Expect string
	// Quiet also ends the output once the device has been silent for so long, as Netmiko's send_command_timing does.
	Quiet time.Duration
	// Answers are given in order, each when its question shows. Those not asked for are left out.
	Answers []Answer
	// Hidden is for a password: the device does not echo it, and no error names it.
	Hidden bool
	// KeepEcho and KeepPrompt leave the command and the closing prompt in the output.
	KeepEcho, KeepPrompt bool
}

// An Answer is typed when Question, a Python regular expression, is found in the line at which the device waits.
type Answer struct{ Question, Text string }

// Run types a command and returns its output, which it does with a device.Rejected too.
func (s *Session) Run(ctx context.Context, c Command) (string, error) {
	r, err := c.request()
	if err != nil {
		return "", err
	}
	if !c.Hidden && !strings.HasSuffix(r.text, "?") { // at the end, help is what is meant
		r.text = s.quoted(r.text)
	}
	got, err := s.exchange(ctx, r)
	if err != nil {
		return "", err
	}
	if c.Hidden {
		c.Text = "the hidden input"
	}
	err = s.rejection(c.Text, opening(got.output))
	if !c.KeepEcho {
		got.echo = ""
	}
	if !c.KeepPrompt {
		got.prompt = ""
	}
	return got.String(), err
}

// Show is Run for a plain command.
func (s *Session) Show(ctx context.Context, command string) (string, error) {
	return s.Run(ctx, Command{Text: command})
}

func (c Command) request() (r request, err error) {
	r = request{text: strings.TrimRight(c.Text, "\r\n"), hidden: c.Hidden, timeout: c.Timeout, quiet: c.Quiet}
	if err := typable(r.text, "a command"); err != nil {
		return r, err
	}
	if c.Expect != "" {
		if r.expect, err = finder(c.Expect); err != nil {
			return r, err
		}
	}
	questions := make([]func(string) bool, len(c.Answers))
	for i, a := range c.Answers {
		if err := typable(a.Text, "an answer"); err != nil {
			return r, err
		}
		if questions[i], err = finder(a.Question); err != nil {
			return r, err
		}
	}
	next := 0
	r.answer = func(line string) (string, bool) {
		i := slices.IndexFunc(questions[next:], func(asks func(string) bool) bool { return asks(line) || asks(line+" ") })
		if i < 0 || line == "" {
			return "", false
		}
		next += i + 1
		return c.Answers[next-1].Text, true
	}
	return r, nil
}

func finder(pattern string) (func(string) bool, error) {
	const patience = 5 * time.Second
	re, err := pyre.Compile(pattern, 0, patience)
	if err != nil {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "the pattern '%s' is not a regular expression: %w", pattern, err)
	}
	return func(text string) bool {
		match, _ := re.Search(text) // a search that takes too long ends in the command's time-out
		return match != nil
	}, nil
}

// quoted keeps a question mark from asking for help, which would drop it from the line.
func (s *Session) quoted(text string) string {
	if !s.platform.QuoteHelpKey {
		return text
	}
	return strings.ReplaceAll(text, "?", quoteKey+"?")
}

// typable refuses keys that would end or edit the line, and so run something else than was meant.
func typable(text, what string) error {
	if !utf8.ValidString(text) {
		return diag.Errorf(diag.Argument, diag.Pos{}, "%s is not UTF-8", what).WithHint("save the file as UTF-8")
	}
	for _, c := range text {
		if c == '\n' || c == '\r' {
			return diag.Errorf(diag.Argument, diag.Pos{}, "%s has a line break in it", what).WithHint("give each command apart")
		} else if unicode.IsControl(c) {
			return diag.Errorf(diag.Argument, diag.Pos{}, "%s has the control character %U in it", what, c).WithHint("a device would take it for a key: remove it")
		}
	}
	return nil
}

// opening returns the lines in which a device would complain. Further on, the same words are a log's or a banner's.
func opening(output string) string {
	const lines = 4
	parts := strings.SplitN(output, "\n", lines+1)
	return strings.Join(parts[:min(lines, len(parts))], "\n")
}

func (s *Session) rejection(command, output string) error {
	for line := range strings.Lines(output) {
		if s.platform.IsError(strings.TrimSpace(line)) {
			return &device.Rejected{Request: command, Answer: s.complaint(output)}
		}
	}
	return nil
}

// complaint leaves out the caret, which means nothing apart from the prompt and the command.
func (s *Session) complaint(output string) string {
	var lines []string
	for line := range strings.Lines(s.withoutNoise(output)) {
		if line = strings.TrimSpace(line); line != "" && line != "^" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (s *Session) withoutNoise(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if !s.platform.Noise.Matches(strings.TrimSpace(line)) {
			kept.WriteString(line)
		}
	}
	return strings.Trim(kept.String(), "\n")
}

// Running returns the running configuration, without the lines that change by themselves, such as times.
func (s *Session) Running(ctx context.Context) (string, error) {
	return s.configuration(ctx, s.platform.Running, "running")
}

// Startup is Running for the saved configuration. Where every change is saved, the two are one.
func (s *Session) Startup(ctx context.Context) (string, error) {
	if s.platform.Startup == "" && s.platform.Save == "" {
		return s.Running(ctx)
	}
	return s.configuration(ctx, s.platform.Startup, "startup")
}

func (s *Session) configuration(ctx context.Context, command, kind string) (string, error) {
	if command == "" {
		return "", s.lacks("a " + kind + " configuration")
	} else if err := s.ready(ctx, command); err != nil {
		return "", err
	}
	output, err := s.Show(ctx, command)
	if err != nil {
		return "", err
	}
	return s.withoutNoise(output) + "\n", nil
}

// Save makes the running configuration the startup one, and returns the device's words. Where every change is saved, it sends nothing.
func (s *Session) Save(ctx context.Context) (string, error) {
	if s.platform.Running == "" && s.platform.Save == "" {
		return "", s.lacks("a configuration to save")
	} else if s.platform.Save == "" {
		return "", nil
	} else if err := s.ready(ctx, s.platform.Save); err != nil {
		return "", err
	}
	got, err := s.order(ctx, request{text: s.platform.Save, timeout: s.settings.commitTimeout()})
	return got.output, err
}

// order answers the platform's usual questions, and takes an error anywhere in the output for a rejection.
func (s *Session) order(ctx context.Context, r request) (reply, error) {
	r.answer = s.platform.Questions.For
	got, err := s.exchange(ctx, r)
	if err != nil {
		return got, err
	}
	return got, s.rejection(strings.ReplaceAll(r.text, quoteKey, ""), got.output)
}

// ready brings the session to the privileged prompt, from wherever a user's commands have left it.
func (s *Session) ready(ctx context.Context, command string) error {
	if s.prompt == "" { // an expected pattern may have come just before it
		if _, err := s.exchange(ctx, request{listening: true, quiet: settleTime}); err != nil {
			return err
		}
	}
	if s.prompt == "" {
		s.Close()
		return errors.New("the device still waited for the answer to an earlier command")
	}
	if _, low := s.platform.Escalate.For(s.prompt); low && s.settings.secret() != "" {
		return s.escalate(ctx)
	} else if low {
		return &device.Rejected{Request: command, Answer: "the login has no privilege at the prompt " + s.prompt + "; give the connection's option secret"}
	}
	return s.leave(ctx, s.platform.Leave)
}

func (s *Session) lacks(what string) *diag.Error {
	return diag.Errorf(diag.Argument, diag.Pos{}, "the platform %s does not have %s", s.platform.Name, what)
}
