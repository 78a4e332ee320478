// Package debconf is the execution module for the answers that Debian's packages are configured by.
package debconf

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

// Answer is one line for debconf-set-selections.
type Answer struct{ Package, Question, Type, Value string }

// Parse reads such lines, and skips comments.
func Parse(text string) (answers []Answer) {
	joined := strings.NewReplacer("\\\n", "", "\\\r\n", "").Replace(strings.TrimPrefix(text, "\ufeff"))
	for line := range strings.Lines(joined) {
		words := strings.Fields(line)
		if len(words) < 3 || words[0][0] == '#' {
			continue
		}
		for _, word := range words[:3] {
			_, line, _ = strings.Cut(line, word)
		}
		answers = append(answers, Answer{words[0], words[1], words[2], strings.TrimSpace(line)})
	}
	return answers
}

// Unmet returns those answers that debconf does not have. It asks through
// debconf-communicate, which unlike debconf-get-selections is always installed.
func Unmet(ctx context.Context, host *machine.View, answers []Answer) (unmet []Answer, err error) {
	ask := proc.Tool("debconf-communicate")
	for _, a := range answers {
		if err := errors.Join(machine.Word("a package", a.Package), machine.Word("a question", a.Question), machine.Word("a type", a.Type)); err != nil {
			return nil, err
		}
		if strings.ContainsAny(a.Value, "\r\n") || strings.HasSuffix(a.Value, `\`) {
			return nil, errors.New("the answer to " + a.Question + " must be one line, which does not end in a backslash")
		}
		if a.Type == "seen" {
			ask.Stdin += "FGET " + a.Question + " seen\n"
		} else {
			ask.Stdin += "GET " + a.Question + "\n"
		}
	}
	result, err := ask.Run(ctx) // its exit status is that of the last question
	replies := machine.Lines(result.Stdout)
	if err == nil && len(replies) != len(answers) {
		err = &proc.ExitError{Program: "debconf-communicate", Result: proc.Result{Code: result.Code, Stderr: result.Stderr}}
	}
	if err != nil {
		return nil, err
	}
	for i, a := range answers {
		code, has, _ := strings.Cut(replies[i], " ")
		if assumed, ok := machine.Assumed[string](host, a.key()); ok {
			code, has = "0", assumed
		}
		if code != "0" || has != a.Value {
			unmet = append(unmet, a)
		}
	}
	return unmet, nil
}

func (a Answer) key() string { return "debconf " + a.Question + " " + a.Type }

// Set is the effect of giving an answer.
func (a Answer) Set(host *machine.View) machine.Effect {
	set := proc.Tool("debconf-set-selections")
	set.Stdin = strings.Join([]string{a.Package, a.Question, a.Type, a.Value}, " ") + "\n"
	return host.Change(a.key(), a.Value, set.Do)
}

// Templating holds the arguments that render a file of answers.
type Templating struct {
	Template string      `arg:"template" doc:"The engine to render it with, such as jinja."`
	Context  *value.Dict `arg:"context" doc:"Variables for the template."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables that context overrides."`
}

// Read returns the answers in a file.
func (t Templating) Read(ctx context.Context, job *fn.Job, sources *source.Fetcher, url, saltenv string) ([]Answer, error) {
	ref := source.Ref{URL: url, Saltenv: saltenv, SkipVerify: true}
	if t.Template == "" {
		data, err := sources.Read(ctx, job, ref)
		return Parse(string(data)), err
	}
	variables := value.NewDict(0)
	variables.Update(t.Defaults)
	variables.Update(t.Context)
	text, err := sources.Render(ctx, job, ref, source.Template{Engine: t.Template, Variables: variables})
	return Parse(text), err
}

type module struct {
	host    *machine.View
	sources *source.Fetcher
}

// New returns the module's functions.
func New(host *machine.View, sources *source.Fetcher) []*fn.Function {
	m := module{host, sources}
	doc := fn.Docs("debconf")
	return []*fn.Function{
		fn.ReadOnly("get_selections", getSelections, doc("Map each package to its questions, their types and answers. It needs debconf-utils.", "get_selections")),
		fn.ReadOnly("show", show, doc("List one package's questions, their types and answers. It needs debconf-utils.", "show tzdata")),
		fn.Acting("set", m.set, doc("Answer a question.", "set tzdata tzdata/Areas select Europe")),
		fn.Acting("set_file", m.setFile, doc("Give the answers in a file.", "set_file salt://mail/answers")),
		fn.Acting("set_template", m.setFile, doc("Give the answers in a template.", "set_template salt://mail/answers jinja")),
	}
}

type selectionsArgs struct {
	FetchEmpty bool `arg:"fetchempty" default:"true" doc:"Include the questions that have no answer."`
}

func getSelections(ctx context.Context, _ *fn.Job, a selectionsArgs) (*value.Dict, error) {
	out, err := proc.Tool("debconf-get-selections").Output(ctx)
	byPackage := value.NewDict(0)
	for _, answer := range Parse(out) {
		if a.FetchEmpty || answer.Value != "" {
			earlier, _ := value.Sequence(byPackage.Get(answer.Package))
			byPackage.Set(answer.Package, value.NewList(append(earlier, value.NewList(answer.Question, answer.Type, answer.Value))...))
		}
	}
	return byPackage, err
}

type showArgs struct {
	Name string `arg:"name,required" doc:"The package."`
}

func show(ctx context.Context, job *fn.Job, a showArgs) (value.Value, error) {
	byPackage, err := getSelections(ctx, job, selectionsArgs{FetchEmpty: true})
	return byPackage.Get(a.Name), err
}

type setArgs struct {
	Package  string   `arg:"package,required" doc:"The package that asks."`
	Question string   `arg:"question,required" doc:"The question's name."`
	Type     string   `arg:"type,required" doc:"Its type, such as string, boolean or select."`
	Value    string   `arg:"value,required" doc:"The answer."`
	More     []string `arg:"extra,rest" doc:"Further words of the answer."`
}

func (m module) set(ctx context.Context, _ *fn.Job, a setArgs) (bool, error) {
	if a.Type == "boolean" {
		a.Value = strings.ToLower(a.Value)
	}
	return m.give(ctx, []Answer{{a.Package, a.Question, a.Type, strings.Join(append([]string{a.Value}, a.More...), " ")}})
}

type fileArgs struct {
	Path string `arg:"path,required" doc:"The file, in the format of debconf-set-selections."`
	Templating
	Saltenv string      `arg:"saltenv" default:"base" doc:"Environment for a salt:// file."`
	Extra   *value.Dict `arg:",extra"`
}

func (m module) setFile(ctx context.Context, job *fn.Job, a fileArgs) (bool, error) {
	answers, err := a.Read(ctx, job, m.sources, a.Path, a.Saltenv)
	if err != nil {
		return false, err
	}
	return m.give(ctx, answers)
}

func (m module) give(ctx context.Context, answers []Answer) (bool, error) {
	unmet, err := Unmet(ctx, m.host, answers)
	for i := 0; i < len(unmet) && err == nil; i++ {
		err = unmet[i].Set(m.host).Apply(ctx)
	}
	return err == nil, err
}
