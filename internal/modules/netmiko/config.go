package netmiko

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/net"
	"github.com/brine-project/brine/internal/value"
)

// needsCommit is false for EOS, whose candidates are sessions that Netmiko does not use.
func needsCommit(s *terminal.Session) bool {
	return s.Platform().HasCandidate() && !strings.Contains(s.Platform().Configure, "{session}")
}

func configuring(s *terminal.Session) bool {
	return s.Platform().ConfigPrompt.Matches(s.Prompt()) || strings.Contains(s.Prompt(), "(config")
}

type sending struct {
	ReadTimeout time.Duration `arg:"read_timeout,keyword" doc:"Seconds to wait for each line."`
	Exit        value.Value   `arg:"exit_config_mode,keyword" doc:"Not needed: the mode is left, and what is not committed is held for netmiko.commit."`
	ModeCommand string        `arg:"config_mode_command,keyword,unsupported"`
	ErrorText   string        `arg:"error_pattern,keyword,unsupported"`
	pacing
}

type sendConfigArgs struct {
	File     string      `arg:"config_file" doc:"A path on the proxy's host, or a URL."`
	Commands []string    `arg:"config_commands" doc:"The lines, if there is no file."`
	Engine   *string     `arg:"template_engine" default:"jinja" doc:"The language to render them in, or None."`
	Commit   bool        `arg:"commit" doc:"Commit too, on a platform that needs it."`
	Context  *value.Dict `arg:"context" doc:"Variables for the template."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables that context outranks."`
	Saltenv  string      `arg:"saltenv" default:"base" doc:"The environment of the file."`
	sending
}

func (m module) sendConfig(ctx context.Context, job *fn.Job, a sendConfigArgs) (text string, err error) {
	file := &diag.Source{Name: "config_commands", Text: strings.Join(a.Commands, "\n")}
	if a.File != "" {
		if file, err = net.Fetch(ctx, job, m.sources, source.Ref{URL: a.File, Saltenv: a.Saltenv}); err != nil {
			return "", err
		}
	} else if file.Text == "" {
		return "", diag.Errorf(diag.Argument, diag.Pos{}, "netmiko.send_config needs config_file or config_commands")
	}
	if text = file.Text; a.Engine != nil && *a.Engine != "" {
		how := source.Template{Engine: *a.Engine, Variables: a.Defaults.Clone()}
		how.Variables.Update(a.Context)
		if text, err = m.sources.RenderText(ctx, job, file, a.Saltenv, how); err != nil {
			return "", err
		}
	}
	return m.push(ctx, job, text, a.Commit, a.sending)
}

type configSetArgs struct {
	Commands []string `arg:"config_commands,required" doc:"The lines."`
	sending
}

func (m module) sendConfigSet(ctx context.Context, job *fn.Job, a configSetArgs) (string, error) {
	return m.push(ctx, job, strings.Join(a.Commands, "\n"), false, a.sending)
}

func (m module) push(ctx context.Context, job *fn.Job, text string, commit bool, how sending) (string, error) {
	return m.talk(ctx, job, func(ctx context.Context, s *terminal.Session) (string, error) {
		result, err := s.Push(ctx, terminal.Change{Text: text, Hold: !commit && needsCommit(s), Timeout: how.ReadTimeout})
		return result.Output, err
	})
}

type commitArgs struct {
	Comment      string `arg:"comment,keyword" doc:"A comment for the device's log of commits."`
	Confirm      bool   `arg:"confirm,keyword,unsupported"`
	ConfirmDelay int    `arg:"confirm_delay,keyword,unsupported"`
	Check        bool   `arg:"check,keyword,unsupported"`
	Label        string `arg:"label,keyword,unsupported"`
	AndQuit      bool   `arg:"and_quit,keyword" doc:"Leave a configuration mode that was entered by hand."`
	pacing
}

func (m module) commit(ctx context.Context, job *fn.Job, a commitArgs) (string, error) {
	return m.talk(ctx, job, func(ctx context.Context, s *terminal.Session) (string, error) {
		options := terminal.CommitOptions{Comment: a.Comment}
		if !needsCommit(s) || !configuring(s) {
			result, err := s.Commit(ctx, options)
			return result.Output, err
		} else if err := s.CheckCommit(options); err != nil {
			return "", err
		}
		command := s.Platform().Commit // of lines that were typed one by one
		if a.Comment != "" {
			command += strings.ReplaceAll(s.Platform().CommitComment, "{comment}", a.Comment)
		}
		output, err := s.Run(ctx, shown(command))
		if err == nil && a.AndQuit {
			_, err = s.Show(ctx, s.Platform().Leave)
		}
		return output, err
	})
}

func shown(command string) terminal.Command {
	return terminal.Command{Text: command, KeepEcho: true, KeepPrompt: true}
}

type enterArgs struct {
	Command string `arg:"config_command,keyword" doc:"The command, in place of the platform's."`
}

func (m module) enterConfigMode(ctx context.Context, job *fn.Job, a enterArgs) (string, error) {
	return m.talk(ctx, job, func(ctx context.Context, s *terminal.Session) (string, error) {
		usual := strings.Replace(s.Platform().Configure, "session {session}", "terminal", 1)
		if command := cmp.Or(a.Command, usual); command != "" && !configuring(s) {
			return s.Run(ctx, shown(command))
		}
		return "", nil
	})
}

type exitArgs struct {
	Command string `arg:"exit_config,keyword" doc:"The command, in place of the platform's."`
}

func (m module) exitConfigMode(ctx context.Context, job *fn.Job, a exitArgs) (string, error) {
	return m.talk(ctx, job, func(ctx context.Context, s *terminal.Session) (string, error) {
		if !configuring(s) {
			return "", nil
		}
		leave := shown(cmp.Or(a.Command, s.Platform().Leave))
		leave.Answers = []terminal.Answer{{Question: "Exit with uncommitted changes", Text: "yes"}, {Question: "Uncommitted changes found", Text: "no"}}
		return s.Run(ctx, leave)
	})
}
