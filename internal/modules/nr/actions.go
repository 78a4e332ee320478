package nr

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// deepestActions stops an action that runs itself.
const deepestActions = 16

type actionDepth struct{}

func (m module) actionFunctions() []*fn.Function {
	doc := fn.Docs("nr")
	return []*fn.Function{
		fn.Acting("do", m.do, doc("Run the steps that the pillar nornir:actions, or a file, has under some names.", "do backup FG=dc1")),
		fn.Acting("learn", m.learn, doc("Run actions, and save their results under their names.", "learn interfaces")),
		fn.Acting("diff", m.diff, doc("Run actions and compare with what learn saved, or compare two saved versions.", "diff interfaces last=1,2")),
	}
}

type doArgs struct {
	Actions     []string    `arg:",rest" doc:"Their names; or dir or dir_list, and a glob."`
	StopOnError bool        `arg:"stop_on_error" default:"true" doc:"Run nothing after a step that could not be run."`
	File        string      `arg:"filepath" doc:"A file of actions, in place of the pillar's."`
	Pipeline    string      `arg:"default_renderer" default:"jinja|yaml" doc:"How that file is rendered."`
	Describe    bool        `arg:"describe" doc:"Return the steps, and run none."`
	Save        value.Value `arg:"tf" doc:"Save results under this name; True means the action's."`
	Diff        value.Value `arg:"diff" doc:"Compare with what is saved under this name; True means the action's."`
	Keywords    *value.Dict `arg:",extra" doc:"Given to every step, over its own."`
}

type actionStep struct {
	Function    string        `arg:"function,required"`
	Args        []value.Value `arg:"args"`
	Keywords    *value.Dict   `arg:"kwargs"`
	Description string        `arg:"description"`
}

func (m module) do(ctx context.Context, job *fn.Job, a doArgs) (*value.Dict, error) {
	depth, _ := ctx.Value(actionDepth{}).(int)
	if len(a.Actions) == 0 {
		return nil, mistake("nr.do needs the name of an action").WithHint("nr.do dir lists them")
	} else if depth >= deepestActions {
		return nil, mistake("actions run each other more than %d deep", deepestActions)
	}
	actions, err := m.actions(ctx, job, a)
	if err != nil {
		return nil, err
	}
	if a.Actions[0] == "dir" || a.Actions[0] == "dir_list" {
		return value.DictOf("failed", false, "result", listActions(actions, append(a.Actions, "*")[1], a.Actions[0] == "dir")), nil
	}
	earlier := job.Retcode()
	job.SetRetcode(0)
	results := value.NewList()
	for _, name := range a.Actions {
		if err := a.perform(context.WithValue(ctx, actionDepth{}, depth+1), job, actions, name, results); err != nil {
			results.Append(value.DictOf(name, err.Error()))
			if job.SetRetcode(1); a.StopOnError {
				break
			}
		}
	}
	failed := job.Retcode() != 0
	job.SetRetcode(max(earlier, job.Retcode()))
	return value.DictOf("failed", failed, "result", results), nil
}

func (m module) actions(ctx context.Context, job *fn.Job, a doArgs) (*value.Dict, error) {
	if a.File == "" {
		pillar, err := job.Pillar(ctx)
		return pillar.Dict("nornir").Dict("actions"), err
	}
	content, err := m.loadData(ctx, job, a.File, "base", a.Pipeline)
	actions, ok := content.(*value.Dict)
	if err == nil && !ok {
		return nil, mistake("%s must hold a mapping of names to steps, not %s", a.File, value.Describe(content))
	}
	return actions, err
}

func listActions(actions *value.Dict, glob string, asTable bool) value.Value {
	var rows []*value.Dict
	for name, steps := range actions.All() {
		var descriptions []string
		for _, step := range value.Listed(steps) {
			fields, _ := step.(*value.Dict)
			descriptions = append(descriptions, fields.Text("description"))
		}
		if pyre.Fnmatch(glob, value.Str(name)) {
			rows = append(rows, value.DictOf("action name", name, "description", strings.TrimSpace(strings.Join(descriptions, "\n"))))
		}
	}
	if !asTable {
		return value.From(rows)
	}
	var table nornir.Table
	table.Usually(value.DictOf("tablefmt", "grid"))
	return table.Of(rows)
}

// perform checks all the steps of an action before it runs the first.
func (a doArgs) perform(ctx context.Context, job *fn.Job, actions *value.Dict, name string, results *value.List) error {
	written := actions.Get(name)
	if !value.Truthy(written) {
		return mistake("there is no action '%s'", name).Suggest(name, actions.Names())
	} else if a.Describe {
		results.Append(value.DictOf(name, written))
		return nil
	}
	steps := make([]actionStep, len(value.Listed(written)))
	for i, item := range value.Listed(written) {
		fields, _ := item.(*value.Dict)
		if err := device.ReadOptions("step "+value.Str(i+1)+" of the action '"+name+"'", fields, &steps[i]); err != nil {
			return err
		}
		steps[i].Function = "nr." + strings.TrimPrefix(steps[i].Function, "nr.")
		if _, err := job.Functions.Lookup(steps[i].Function); err != nil {
			return err
		}
	}
	for _, step := range steps {
		result, err := job.Call(ctx, step.Function, bind.Args{Positional: step.Args, Keywords: a.keywordsFor(name, step)})
		if err != nil {
			return err
		}
		results.Append(value.DictOf(name, result))
	}
	return nil
}

func (a doArgs) keywordsFor(action string, step actionStep) *value.Dict {
	keywords := step.Keywords.Copy()
	keywords.Update(a.Keywords)
	for key, given := range value.DictOf("tf", a.Save, "diff", a.Diff).All() {
		if value.Equal(given, true) {
			given = action
		}
		if value.Truthy(given) && !keywords.Has(key) {
			keywords.Set(key, given)
		}
	}
	return keywords
}

type learnArgs struct {
	Args     []value.Value `arg:",rest" doc:"Actions, or the arguments of fun."`
	Function string        `arg:"fun" default:"do" doc:"Another function of nr to run, with tf naming its results."`
	Keywords *value.Dict   `arg:",extra" doc:"Given to the function."`
}

func (module) learn(ctx context.Context, job *fn.Job, a learnArgs) (value.Value, error) {
	keywords := value.DictOf("tf_skip_failed", true)
	if a.Function == "do" {
		keywords.Set("tf", true)
	}
	if keywords.Update(a.Keywords); !value.Truthy(keywords.Get("tf")) {
		return nil, mistake("nr.learn with fun needs tf, the name to save the results under")
	}
	return job.Call(ctx, "nr."+a.Function, bind.Args{Positional: a.Args, Keywords: keywords})
}

type diffArgs struct {
	Actions  []value.Value `arg:",rest" doc:"The actions, whose names their results were saved under."`
	Last     value.Value   `arg:"last" default:"1" doc:"The version to compare the devices with, or two versions."`
	Keywords *value.Dict   `arg:",extra" doc:"Given to nr.do, or with two versions to nr.file."`
}

func (module) diff(ctx context.Context, job *fn.Job, a diffArgs) (value.Value, error) {
	keywords := a.Keywords.Clone()
	keywords.Set("last", a.Last)
	if _, live := a.Last.(int); live {
		keywords.Set("diff", true)
		return job.Call(ctx, "nr.do", bind.Args{Positional: a.Actions, Keywords: keywords})
	}
	groups, _ := keywords.Delete("diff")
	return job.Call(ctx, "nr.file", bind.Args{Positional: append(append([]value.Value{"diff"}, a.Actions...), value.Listed(groups)...), Keywords: keywords})
}
