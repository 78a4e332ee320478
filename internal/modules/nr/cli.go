package nr

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

const saltTasks = "nornir_salt.plugins.tasks."

func (m module) terminalFunctions() []*fn.Function {
	doc := fn.Docs("nr")
	cli := fn.Acting("cli", m.cli, doc("Run commands on each host, and return their output.", "cli 'show version' FB='edge*'"))
	cfg := fn.Acting("cfg", m.cfg, doc("Push configuration to each host, and return what changed.", "cfg filename=salt://ntp.j2 dry_run=True"))
	gen := fn.Acting("cfg_gen", m.cfgGen, doc("Render configuration for each host, and send nothing.", "cfg_gen filename=salt://ntp.j2"))
	forCfg := func(s *nornir.Settings) *value.Dict { return s.Cfg }
	return []*fn.Function{
		m.withDefaults(cli, func(s *nornir.Settings) *value.Dict { return s.CLI }), m.withDefaults(cfg, forCfg), m.withDefaults(gen, forCfg),
	}
}

// checkPlugin accepts the libraries whose names a command line goes by.
func checkPlugin(plugin string) error {
	if plugin == "pyats" {
		return unsupported("plugin=pyats", "use netmiko, scrapli or napalm")
	}
	return device.OneOf("plugin", plugin, "netmiko", "scrapli", "napalm")
}

func openTerminal(v *nornir.Visit) device.Opener[*terminal.Session] {
	return terminal.Opener(v.Host.Platforms())
}

// pacing tunes how the Python libraries type and poll.
type pacing struct {
	Enable      value.Value `arg:"enable,keyword" doc:"Has no effect: a session is as privileged as its secret allows."`
	Verify      value.Value `arg:"cmd_verify,keyword" doc:"Has no effect."`
	DelayFactor value.Value `arg:"delay_factor,keyword" doc:"Has no effect."`
	MaxLoops    value.Value `arg:"max_loops,keyword" doc:"Has no effect."`
	Eager       value.Value `arg:"eager,keyword" doc:"Has no effect."`

	ReadTimeout time.Duration `arg:"read_timeout,keyword" doc:"Seconds to wait for each line's answer."`
	TimeoutOps  time.Duration `arg:"timeout_ops,keyword" doc:"The same."`
	Timeout     time.Duration `arg:"timeout,keyword" doc:"The same."`
}

func (p pacing) timeout() time.Duration { return cmp.Or(p.Timeout, p.ReadTimeout, p.TimeoutOps) }

// typing says how a command is typed and its output read.
type typing struct {
	pacing
	Expect       string        `arg:"expect_string,keyword" doc:"A regular expression that ends the output in place of the prompt."`
	UseTiming    bool          `arg:"use_timing,keyword" doc:"Also end the output when the device falls silent."`
	LastRead     time.Duration `arg:"last_read,keyword" default:"2" doc:"Seconds that count as silence."`
	Promptless   bool          `arg:"use_ps,keyword" doc:"Has no effect: a prompt that changes is followed anyway."`
	StripPrompt  bool          `arg:"strip_prompt,keyword" default:"true" doc:"Leave the closing prompt out."`
	StripCommand bool          `arg:"strip_command,keyword" default:"true" doc:"Leave the command's echo out."`
	FailsWith    []string      `arg:"failed_when_contains,keyword" doc:"Texts that make an output a failure, besides the platform's."`
	DryRun       bool          `arg:"dry_run,keyword" doc:"Refuse any command that may change something."`
	parsing
}

// run types one command. Each further line of it answers whatever the device then asks.
func (t typing) run(ctx context.Context, s *terminal.Session, command string) (string, error) {
	var outputs []string
	lines := strings.Split(command, "\n")
	for i, line := range lines {
		c := terminal.Command{Text: line, Timeout: t.timeout(), KeepEcho: !t.StripCommand, KeepPrompt: !t.StripPrompt}
		last := i == len(lines)-1
		if last {
			c.Expect = t.Expect
		}
		if t.UseTiming || !last {
			c.Quiet = t.LastRead
		}
		output, err := s.Run(ctx, c)
		if err != nil {
			return "", err
		}
		outputs = append(outputs, output)
	}
	output := strings.Join(outputs, "\n")
	if slices.ContainsFunc(t.FailsWith, func(text string) bool { return strings.Contains(output, text) }) {
		return "", &device.Rejected{Request: lines[0], Answer: output}
	}
	return output, nil
}

// onlyReads tells a command that is safe to send twice. A pipe can write a file.
func onlyReads(command string) bool {
	parts := strings.Split(command, "|")
	verbs := [][]string{
		{"show", "sho", "sh", "display", "get", "dir", "more", "ping", "traceroute"},
		{"include", "inc", "i", "exclude", "ex", "begin", "section", "sec", "count", "grep", "match", "except", "display", "json", "no-more"},
	}
	for i, part := range parts {
		if verb, _, _ := strings.Cut(strings.TrimSpace(part), " "); !slices.Contains(verbs[min(i, 1)], verb) {
			return false
		}
	}
	return !strings.ContainsAny(command, "\n>;&")
}

// session runs a task that types these commands, and tries it again only if they all just read.
func (t typing) session(ctx context.Context, v *nornir.Visit, plugin string, commands []string, task func(context.Context, *terminal.Session) error) error {
	shell := terminal.IsShell(v.Host.Login(plugin), v.Host.Platforms()) // where sh runs a script, and any word may hold a command
	acting := slices.IndexFunc(commands, func(command string) bool { return shell || !onlyReads(command) })
	switch {
	case acting < 0:
		return nornir.Read(ctx, v, plugin, openTerminal(v), task)
	case t.DryRun:
		return mistake("'%s' may change the device, %w", commands[acting], device.ErrNoDryRun)
	}
	return nornir.Change(ctx, v, plugin, openTerminal(v), task)
}

type cliArgs struct {
	Args           []string      `arg:",rest" doc:"The commands."`
	Commands       []string      `arg:"commands" doc:"The same."`
	Filename       string        `arg:"filename" doc:"A file of commands."`
	Plugin         string        `arg:"plugin" default:"netmiko" doc:"Whose connection_options to use: netmiko, scrapli or napalm."`
	SplitLines     bool          `arg:"split_lines" default:"true" doc:"Take each line for a command."`
	NewLine        string        `arg:"new_line_char" default:"_br_" doc:"What stands for Enter within a command."`
	Interval       time.Duration `arg:"interval" doc:"Seconds between commands."`
	Repeat         int           `arg:"repeat" default:"1" doc:"How many times to run them all."`
	RepeatInterval time.Duration `arg:"repeat_interval" default:"1" doc:"Seconds between rounds."`
	StopPattern    string        `arg:"stop_pattern" doc:"Stop repeating once an output matches this glob."`
	ReturnLast     int           `arg:"return_last" doc:"Return only so many rounds."`
	typing
	common
}

func (m module) cli(ctx context.Context, job *fn.Job, a cliArgs) (value.Value, error) {
	w, err := m.cliWork(ctx, job, a)
	if err != nil {
		return nil, err
	}
	return m.run(ctx, job, a.common, w)
}

// cliWork's template commands is a list, and filename a text.
func (m module) cliWork(ctx context.Context, job *fn.Job, a cliArgs) (work, error) {
	commands := slices.Concat(a.Args, a.Commands)
	if len(commands) == 0 && a.Filename == "" {
		return work{}, mistake("nr.cli needs commands, or a filename")
	} else if a.Repeat < 1 {
		return work{}, mistake("repeat must be at least 1")
	}
	parse, err := m.newParser(ctx, job, a.parsing, a.Saltenv)
	w := work{path: saltTasks + a.Plugin + "_send_commands", templates: value.DictOf("commands", value.Strings(commands), "filename", a.Filename)}
	w.do = func(ctx context.Context, v *nornir.Visit, rendered *value.Dict) error {
		return a.send(ctx, v, a.split(append(value.Listed(rendered.Get("commands")), rendered.Get("filename"))), parse)
	}
	return w, cmp.Or(checkPlugin(a.Plugin), err)
}

func (a cliArgs) split(texts []value.Value) (commands []string) {
	for _, text := range texts {
		lines := splitLines(value.Str(text))
		if !a.SplitLines {
			lines = []string{strings.Join(lines, "\n")}
		}
		for _, line := range lines {
			if strings.TrimSpace(line) == "" {
				continue
			} else if a.NewLine != "" {
				line = strings.ReplaceAll(line, a.NewLine, "\n")
			}
			commands = append(commands, line)
		}
	}
	return commands
}

// send goes on after a command that is rejected. When the connection fails, the command under way has the blame.
func (a cliArgs) send(ctx context.Context, v *nornir.Visit, commands []string, parse parser) error {
	if len(commands) == 0 {
		return nil
	}
	var name string
	err := a.session(ctx, v, a.Plugin, commands, func(ctx context.Context, s *terminal.Session) error {
		for round, done := 1, false; round <= a.Repeat && !done; round++ {
			for i, command := range commands {
				name = a.resultName(command, round)
				output, err := a.run(ctx, s, command)
				if err != nil && !device.IsAnswer(err) {
					return err
				}
				v.Add(parse.result(v.Host, name, command, output, err))
				done = done || a.StopPattern != "" && pyre.Fnmatch(a.StopPattern, output)
				if err := pause(ctx, a.restAfter(i == len(commands)-1, done || round == a.Repeat)); err != nil {
					return err
				}
			}
			if surplus := len(v.Results) - a.ReturnLast*len(commands); a.ReturnLast > 0 && surplus > 0 {
				v.Results = v.Results[surplus:]
			}
		}
		return nil
	})
	if err != nil && name != "" {
		v.Add(nornir.Result{Name: name, Err: err})
		return nil
	}
	return err
}

func (a cliArgs) resultName(command string, round int) string {
	name, _, _ := strings.Cut(strings.TrimSpace(command), "\n")
	if a.Repeat > 1 {
		return value.Str(round) + ":" + name
	}
	return name
}

func (a cliArgs) restAfter(lastCommand, lastRound bool) time.Duration {
	switch {
	case !lastCommand:
		return a.Interval
	case !lastRound:
		return a.RepeatInterval
	}
	return 0
}

func pause(ctx context.Context, length time.Duration) error {
	if length <= 0 {
		return nil
	}
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
