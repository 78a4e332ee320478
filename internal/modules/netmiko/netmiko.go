// Package netmiko is Salt's module of that name, for a proxy's command line.
package netmiko

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/device/textfsm"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/net"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	device  *napalm.Device
	sources *source.Fetcher
}

// New returns the module's functions.
func New(d *napalm.Device, sources *source.Fetcher) []*fn.Function {
	m, doc := module{d, sources}, fn.Docs("netmiko")
	return []*fn.Function{
		fn.Acting("send_command", m.sendCommand, doc("Run a command, and return its output.", "send_command 'show version'")),
		fn.Acting("send_command_timing", m.sendCommandTiming, doc("Run a command that may end at a question.", "send_command_timing 'clear counters'")),
		fn.Acting("send_config", m.sendConfig, doc("Send configuration, and return the dialogue.", "send_config config_commands='ntp server 192.0.2.1' commit=True")),
		fn.Acting("commit", m.commit, doc("Commit what was sent.", "commit")),
		fn.Acting("enter_config_mode", m.enterConfigMode, doc("Go into configuration mode.", "enter_config_mode")),
		fn.Acting("exit_config_mode", m.exitConfigMode, doc("Leave configuration mode.", "exit_config_mode")),
		fn.Acting("call", m.call, doc("Call one of Netmiko's methods.", "call find_prompt")),
	}
}

// talk returns the device's words even if they are a rejection, as Netmiko does, but fails the job.
func (m module) talk(ctx context.Context, job *fn.Job, task func(context.Context, *terminal.Session) (string, error)) (output string, err error) {
	err = m.device.Use(ctx, func(ctx context.Context, s *terminal.Session) (err error) {
		output, err = task(ctx, s)
		return err
	})
	if rejected, ok := errors.AsType[*device.Rejected](err); ok && strings.Contains(output, strings.SplitN(rejected.Answer, "\n", 2)[0]) {
		job.SetRetcode(1)
		return output, nil
	}
	return output, err
}

// pacing tunes how Netmiko waits and polls, which Brine has no need of.
type pacing struct {
	DelayFactor value.Value `arg:"delay_factor,keyword" doc:"Not needed."`
	MaxLoops    value.Value `arg:"max_loops,keyword" doc:"Not needed."`
	CmdVerify   value.Value `arg:"cmd_verify,keyword" doc:"Not needed."`
}

type sendArgs struct {
	Command      string        `arg:"command_string,required" doc:"The command."`
	ReadTimeout  time.Duration `arg:"read_timeout,keyword" doc:"Seconds to wait; by default the connection's timeout."`
	StripPrompt  bool          `arg:"strip_prompt,keyword" default:"true" doc:"Leave out the closing prompt."`
	StripCommand bool          `arg:"strip_command,keyword" default:"true" doc:"Leave out the command's echo."`
	UseTextFSM   bool          `arg:"use_textfsm,keyword" doc:"Turn the output into rows, by the index that NET_TEXTFSM names."`
	Template     string        `arg:"textfsm_template,keyword" doc:"A TextFSM template to use instead."`
	UseTTP       bool          `arg:"use_ttp,keyword,unsupported"`
	UseGenie     bool          `arg:"use_genie,keyword,unsupported"`
	Normalize    bool          `arg:"normalize,keyword" default:"true" doc:"Must be True: a command is ended with Enter."`
	pacing
}

type sendCommandArgs struct {
	sendArgs
	Expect         string      `arg:"expect_string,keyword" doc:"A regular expression that ends the output, in place of the prompt."`
	AutoFindPrompt value.Value `arg:"auto_find_prompt,keyword" doc:"Not needed."`
}

func (m module) sendCommand(ctx context.Context, job *fn.Job, a sendCommandArgs) (value.Value, error) {
	return m.send(ctx, job, a.sendArgs, terminal.Command{Expect: a.Expect})
}

type sendTimingArgs struct {
	sendArgs
	LastRead time.Duration `arg:"last_read,keyword" default:"2.0" doc:"Seconds of silence that end the output."`
}

func (m module) sendCommandTiming(ctx context.Context, job *fn.Job, a sendTimingArgs) (value.Value, error) {
	return m.send(ctx, job, a.sendArgs, terminal.Command{Quiet: a.LastRead})
}

func (m module) send(ctx context.Context, job *fn.Job, a sendArgs, c terminal.Command) (value.Value, error) {
	if !a.Normalize {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "Brine does not support normalize=False")
	}
	c.Text, c.Timeout, c.KeepEcho, c.KeepPrompt = a.Command, a.ReadTimeout, !a.StripCommand, !a.StripPrompt
	family := ""
	output, err := m.talk(ctx, job, func(ctx context.Context, s *terminal.Session) (string, error) {
		family = s.Platform().Family
		return s.Run(ctx, c)
	})
	if err != nil || !a.UseTextFSM && a.Template == "" {
		return output, err
	}
	rows, err := m.parse(ctx, job, a, output, family)
	if errors.Is(err, textfsm.ErrNoTemplate) || err == nil && len(rows.Items) == 0 {
		return output, nil
	}
	return rows, err
}

func (m module) parse(ctx context.Context, job *fn.Job, a sendArgs, output, family string) (*value.List, error) {
	if a.Template != "" {
		return net.ParseBy(ctx, job, m.sources, source.Ref{URL: a.Template, Saltenv: "base"}, output)
	}
	index, err := textfsm.OpenIndex("")
	if err != nil {
		return nil, err
	}
	return index.Parse(a.Command, output, m.device.Login.Platform, family)
}

type callArgs struct {
	Method   string        `arg:"method,required" doc:"Its name, such as save_config."`
	Args     []value.Value `arg:",rest" doc:"Its arguments."`
	Keywords *value.Dict   `arg:",extra" doc:"Its keyword arguments."`
}

func (m module) call(ctx context.Context, job *fn.Job, a callArgs) (value.Value, error) {
	methods := m.methods()
	if method := methods[a.Method]; method != nil {
		return method.Call(ctx, job, bind.Args{Positional: a.Args, Keywords: a.Keywords})
	}
	return nil, diag.Errorf(diag.Argument, diag.Pos{}, "Brine does not have Netmiko's method '%s'", a.Method).
		WithHint("it has %s", strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
}

func (m module) methods() map[string]*fn.Function {
	methods := map[string]*fn.Function{}
	for _, f := range []*fn.Function{
		fn.Acting("send_command", m.sendCommand, fn.Doc{}),
		fn.Acting("send_command_timing", m.sendCommandTiming, fn.Doc{}),
		fn.Acting("send_config_set", m.sendConfigSet, fn.Doc{}),
		fn.Acting("commit", m.commit, fn.Doc{}),
		fn.Acting("config_mode", m.enterConfigMode, fn.Doc{}),
		fn.Acting("exit_config_mode", m.exitConfigMode, fn.Doc{}),
		fn.Acting("find_prompt", m.findPrompt, fn.Doc{}),
		fn.Acting("save_config", m.saveConfig, fn.Doc{}),
	} {
		methods[f.Name] = f
	}
	return methods
}

func (m module) findPrompt(ctx context.Context, job *fn.Job, _ pacing) (string, error) {
	return m.talk(ctx, job, func(_ context.Context, s *terminal.Session) (string, error) { return s.Prompt(), nil })
}

func (m module) saveConfig(ctx context.Context, job *fn.Job, _ fn.NoArgs) (string, error) {
	return m.talk(ctx, job, func(ctx context.Context, s *terminal.Session) (string, error) { return s.Save(ctx) })
}
