package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/device/textfsm"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

type cliArgs struct {
	Commands      []string    `arg:",rest" doc:"The commands."`
	Parse         bool        `arg:"textfsm_parse" doc:"Turn each output into rows."`
	Path          string      `arg:"textfsm_path" doc:"A folder of templates, with their index."`
	Template      string      `arg:"textfsm_template" doc:"The template for every command."`
	Templates     *value.Dict `arg:"textfsm_template_dict" doc:"A template for each command."`
	PlatformGrain string      `arg:"platform_grain_name" doc:"The grain to look up in the index; by default os."`
	Saltenv       string      `arg:"saltenv" default:"base" doc:"The environment of the templates."`
	Column        string      `arg:"platform_column_name,unsupported" default:"Platform"`
	IndexFile     string      `arg:"index_file,unsupported" default:"index"`
	IncludeEmpty  bool        `arg:"include_empty,unsupported"`
	IncludePat    string      `arg:"include_pat,unsupported"`
	ExcludePat    string      `arg:"exclude_pat,unsupported"`
}

// cliDefaults are the options, or keys of the pillar, that stand in for arguments.
type cliDefaults struct {
	Parse         bool        `arg:"napalm_cli_textfsm_parse"`
	Path          string      `arg:"textfsm_path"`
	Templates     *value.Dict `arg:"napalm_cli_textfsm_template_dict"`
	PlatformGrain string      `arg:"textfsm_platform_grain" default:"os"`
}

func (a *cliArgs) takeDefaults(ctx context.Context, job *fn.Job) error {
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return err
	}
	both := pillar.Clone()
	both.Update(job.Opts())
	var d cliDefaults
	err = bind.Decode(both, &d)
	a.Parse, a.Templates, a.PlatformGrain = a.Parse || d.Parse, cmp.Or(a.Templates, d.Templates), cmp.Or(a.PlatformGrain, d.PlatformGrain)
	if a.Template == "" {
		a.Path = cmp.Or(a.Path, d.Path)
	}
	return err
}

func (m module) cli(ctx context.Context, job *fn.Job, a cliArgs) (*value.Dict, error) {
	if err := a.takeDefaults(ctx, job); err != nil {
		return nil, err
	}
	outputs, family := &value.Dict{}, ""
	err := m.device.Use(ctx, func(ctx context.Context, s *terminal.Session) error {
		family = s.Platform().Family
		for _, command := range a.Commands {
			output, err := s.Show(ctx, command)
			if err != nil {
				return err
			}
			outputs.Set(command, output)
		}
		return nil
	})
	reply := m.device.Reply(job, "cli", outputs, err)
	if err == nil && a.Parse {
		reply.Set("comment", m.parseAll(ctx, job, a, outputs, family))
	}
	return reply, nil
}

// parseAll leaves an output that it cannot parse as text, as Salt does, and says why.
func (m module) parseAll(ctx context.Context, job *fn.Job, a cliArgs, outputs *value.Dict, family string) (comment string) {
	var faults []string
	for _, command := range outputs.Names() {
		var rows *value.List
		err := errors.New("give textfsm_path, textfsm_template or textfsm_template_dict")
		if template := cmp.Or(a.Templates.Text(command), a.Template); template != "" {
			rows, err = ParseBy(ctx, job, m.sources, source.Ref{URL: template, Saltenv: a.Saltenv}, outputs.Text(command))
		} else if a.Path != "" {
			var index *textfsm.Index
			if index, err = openIndex(ctx, job, a.Path, a.Saltenv); err == nil {
				rows, err = index.Parse(command, outputs.Text(command), job.Grains().Text(a.PlatformGrain), family)
			}
		}
		if err != nil {
			faults = append(faults, fmt.Sprintf("Unable to process the output from %s: %v", command, err))
		} else if len(rows.Items) > 0 {
			outputs.Set(command, rows)
		}
	}
	return strings.Join(faults, "\n")
}

// ParseBy fetches a TextFSM template, and turns output into rows.
func ParseBy(ctx context.Context, job *fn.Job, sources *source.Fetcher, ref source.Ref, output string) (*value.List, error) {
	file, err := Fetch(ctx, job, sources, ref)
	if err != nil {
		return nil, err
	}
	template, err := textfsm.Compile(file.Name, file.Text)
	if err != nil {
		return nil, err
	}
	return template.Parse(output)
}

// Fetch reads a text file that needs no digest.
func Fetch(ctx context.Context, job *fn.Job, sources *source.Fetcher, ref source.Ref) (*diag.Source, error) {
	ref.SkipVerify = true
	data, err := sources.Read(ctx, job, ref)
	if err != nil {
		return nil, err
	}
	return diag.NewSource(ref.String(), data)
}

func openIndex(ctx context.Context, job *fn.Job, folder, saltenv string) (*textfsm.Index, error) {
	if !strings.HasPrefix(folder, "salt://") {
		return textfsm.OpenIndex(folder)
	}
	cached, err := job.Call(ctx, "cp.cache_dir", bind.Positional(folder, saltenv))
	if err != nil {
		return nil, err
	}
	for _, file := range value.Listed(cached) {
		if name := value.Str(file); filepath.Base(name) == "index" {
			return textfsm.OpenIndex(filepath.Dir(name))
		}
	}
	return nil, fmt.Errorf("%s has no file called index", folder)
}
