package top

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// External asks the job's master_tops which SLS files a minion gets, as {saltenv: [name]}.
func External(ctx context.Context, job *fn.Job, id string) (*value.Dict, error) {
	tops := &value.Dict{}
	for e := range job.Opts().Dict("master_tops").Entries() {
		var more value.Value
		var err error
		switch name := value.Str(e.Key); {
		case job.Plugins.Provides("tops", name):
			opts := job.Opts().Clone()
			opts.Set("id", id)
			more, err = job.Plugins.Call(ctx, job, fn.PluginCall{Kind: "tops", Name: name + ".top", Offered: value.DictOf("opts", opts, "grains", job.Grains())})
		case name == "ext_nodes":
			more, err = classesOf(ctx, job, value.Str(e.Value), id)
		default:
			err = diag.Errorf(diag.Config, e.Pos, "Brine has no such source").WithHint("it has ext_nodes, and those that were synced from the tree's _tops")
		}
		if err != nil {
			return nil, fmt.Errorf("master_tops %s: %w", value.Str(e.Key), err)
		}
		byEnv, _ := more.(*value.Dict)
		tops.Merge(byEnv, true)
	}
	return tops, nil
}

func classesOf(ctx context.Context, job *fn.Job, command, id string) (value.Value, error) {
	node, err := Classify(ctx, job, command, id)
	classes := value.Listed(node.Get("classes"))
	if named := node.Dict("classes"); named != nil {
		classes = named.Keys()
	}
	if len(classes) == 0 {
		return nil, err
	}
	return value.DictOf(cmp.Or(node.Text("environment"), "base"), value.NewList(classes...)), nil
}

// Classify runs a Puppet-style node classifier, which takes an id and prints YAML.
func Classify(ctx context.Context, job *fn.Job, command, id string) (*value.Dict, error) {
	output, err := Ask(ctx, job, command+" %s", id)
	if err != nil {
		return nil, err
	}
	data, err := yaml.Load(output, nil, yaml.LimitsFrom(job.Opts()))
	node, ok := data.(*value.Dict)
	if err == nil && !ok && data != nil {
		err = fmt.Errorf("the classifier printed %s, not a mapping", value.Describe(data))
	}
	return node, err
}

// plainID reports whether an id means nothing to a shell, and is no option.
func plainID(id string) bool {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.@:+,", r)
	}
	return !strings.HasPrefix(id, "-") && !strings.ContainsFunc(id, special)
}

// Ask runs a shell command from the configuration, with a minion's id for each
// %s, and returns what it printed if it succeeds. A minion chooses its id and we
// cannot know how the command quotes it, so only a plain one is put in.
func Ask(ctx context.Context, job *fn.Job, command, id string) (string, error) {
	if strings.Contains(command, "%s") && !plainID(id) {
		return "", errors.New("the minion's id has characters that are not safe in a command")
	}
	command = strings.ReplaceAll(command, "%s", id)
	settings := value.DictOf("python_shell", true, "ignore_retcode", true, "output_loglevel", "quiet")
	result, err := job.Call(ctx, "cmd.run_all", bind.Args{Positional: []value.Value{command}, Keywords: settings})
	if err != nil {
		return "", err
	}
	ended, _ := result.(*value.Dict)
	if status := ended.Get("retcode"); status != 0 {
		return "", fmt.Errorf("`%s` ended with status %s: %s", command, value.Str(status), ended.Text("stderr"))
	}
	return ended.Text("stdout"), nil
}
