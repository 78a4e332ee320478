// Package debconf holds the states that answer the questions of Debian's packages.
package debconf

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/debconf"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	host    *machine.View
	sources *source.Fetcher
}

// New returns the module's states.
func New(host *machine.View, sources *source.Fetcher) []*state.Function {
	m := module{host, sources}
	return []*state.Function{
		state.Declare("set", m.planSet, fn.Doc{
			Summary: "Answer a package's questions.",
			Example: "postfix:\n  debconf.set:\n    - data:\n        postfix/mailname: {type: string, value: example.com}",
		}),
		state.Declare("set_file", m.planFile, fn.Doc{Summary: "Give the answers in a file.", Example: "mail:\n  debconf.set_file:\n    - source: salt://mail/answers"}),
	}
}

type setArgs struct {
	Name  string      `arg:"name,required" doc:"The package."`
	Data  *value.Dict `arg:"data,required" doc:"Each question, with its type and value."`
	Extra *value.Dict `arg:",extra"`
}

func (m module) planSet(ctx context.Context, _ *state.Run, a setArgs) (state.Plan, error) {
	var answers []debconf.Answer
	for _, question := range a.Data.Names() {
		about := a.Data.Dict(question)
		if !about.Has("type") || !about.Has("value") {
			return state.Plan{}, fmt.Errorf("the question %s needs a type and a value", question)
		}
		answer := debconf.Answer{Package: a.Name, Question: question, Type: about.Text("type")}
		switch given := about.Get("value"); {
		case answer.Type == "boolean":
			answer.Value = strconv.FormatBool(value.Truthy(given) && !strings.EqualFold(value.Str(given), "false"))
		case given != nil:
			answer.Value = strings.TrimSpace(value.Str(given))
		}
		answers = append(answers, answer)
	}
	return m.planAnswers(ctx, answers)
}

type fileArgs struct {
	Name   string `arg:"name,required" doc:"Only a label."`
	Source string `arg:"source,required" doc:"The file, in the format of debconf-set-selections."`
	debconf.Templating
	Extra *value.Dict `arg:",extra"`
}

func (m module) planFile(ctx context.Context, run *state.Run, a fileArgs) (state.Plan, error) {
	answers, err := a.Read(ctx, run.Job, m.sources, a.Source, run.Saltenv)
	if err != nil {
		return state.Plan{}, err
	}
	return m.planAnswers(ctx, answers)
}

func (m module) planAnswers(ctx context.Context, answers []debconf.Answer) (state.Plan, error) {
	unmet, err := debconf.Unmet(ctx, m.host, answers)
	plan := state.Settled("All the answers are set")
	for _, answer := range unmet {
		shown := answer.Value
		if answer.Type == "password" {
			shown = "(password hidden)"
		}
		plan.Steps = append(plan.Steps, state.Step{
			Would: "Would answer " + answer.Question, Did: "Answered " + answer.Question, Effect: answer.Set(m.host),
			Changes: value.DictOf(answer.Question, shown), Preview: value.DictOf(answer.Question, "New value: "+shown),
		})
	}
	return plan, err
}
