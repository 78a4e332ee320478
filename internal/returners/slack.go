package returners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

type slack struct {
	Webhook      string `arg:"webhook"`
	SuccessTitle string `arg:"success_title" default:"{id} | Succeeded"`
	FailureTitle string `arg:"failure_title" default:"{id} | Failed"`
	AuthorIcon   string `arg:"author_icon"`
	ShowTasks    bool   `arg:"show_tasks"`

	grains *value.Dict
}

func openSlack(_ context.Context, job *fn.Job, options *value.Dict) (Sink, error) {
	s := &slack{grains: job.Grains()}
	if err := bind.Decode(options, s); err != nil {
		return Sink{}, err
	}
	address, err := (&url.URL{Scheme: "https", Host: "hooks.slack.com", Path: "/services/"}).Parse(s.Webhook)
	if s.Webhook == "" || err != nil {
		return Sink{}, errors.New("set the option slack_webhook.webhook to the webhook's URL, or to what follows /services/ in it")
	}
	return oneByOne(func(ctx context.Context, r Record) error { return s.post(ctx, address.String(), r) }), nil
}

func (s *slack) post(ctx context.Context, address string, r Record) error {
	ret := r.Data
	if r.Kind == Event {
		if ret = ret.Dict("data"); !ret.Has("fun") || ret.Get("fun") == "saltutil.find_job" {
			return nil // as in Salt, only the events of jobs are posted
		}
	}
	payload, err := JSON(value.DictOf("attachments", s.attachments(ret)))
	if err != nil {
		return err
	}
	answer, err := exchange(ctx, http.DefaultClient, http.MethodPost, address, "application/json", payload)
	switch {
	case err != nil || answer.status == http.StatusOK:
		return err
	case answer.status == http.StatusBadRequest || answer.status == http.StatusRequestEntityTooLarge:
		return Refusal{answer.failure()}
	}
	return answer.failure()
}

func (s *slack) attachments(ret *value.Dict) *value.List {
	succeeded := ret.Has("retcode") && jobs.Retcode(ret) == 0
	title, color := s.FailureTitle, "danger"
	if succeeded {
		title, color = s.SuccessTitle, "good"
	}
	text := "Function: " + jobs.FunctionNames(ret) + "\n"
	var args []string
	for _, arg := range value.Listed(ret.Get("fun_args")) {
		args = append(args, value.Str(arg))
	}
	if len(args) > 0 {
		text += "Function Args: " + value.Str(value.Strings(args)) + "\n"
	}
	text += "JID: " + ret.Text("jid") + "\n"
	totals, details := s.states(ret.Dict("return"))
	if details == nil {
		details = []value.Value{value.DictOf("color", color, "title", slackText("Return: "+shown(ret.Get("return"))))}
	}
	heading := value.DictOf(
		"fallback", slackText(s.withGrains(title)), "color", "#272727", "author_name", slackText(ret.Text("id")), "author_link", s.withGrains("{localhost}"),
		"author_icon", s.AuthorIcon, "title", "Success: "+value.Str(succeeded), "text", slackText(text+totals),
	)
	return value.NewList(append([]value.Value{heading}, details...)...)
}

func shown(result value.Value) string {
	if mapping, ok := result.(*value.Dict); ok {
		if text, err := yaml.Dump(mapping, yaml.Style{Flow: yaml.FlowLeaves, AllowUnicode: true}); err == nil {
			return "\n" + text
		}
	}
	return value.Str(result)
}

// states sums up a state run, and returns nothing for any other result.
func (s *slack) states(results *value.Dict) (totals string, attachments []value.Value) {
	var states []*value.Dict
	for _, key := range results.Names() {
		if state := results.Dict(key); state.Has("__id__") {
			states = append(states, state)
		}
	}
	if len(states) == 0 {
		return "", nil
	}
	slices.SortStableFunc(states, func(a, b *value.Dict) int {
		return cmp.Compare(number(a.Get("__run_num__")), number(b.Get("__run_num__")))
	})
	var changed, failed []value.Value
	var milliseconds float64
	for _, state := range states {
		task := value.DictOf("value", slackText(value.Str(state.Get("__sls__"))+".sls | "+value.Str(state.Get("__id__"))), "short", false)
		if value.Truthy(state.Get("changes")) {
			changed = append(changed, task)
		}
		if !value.Truthy(state.Get("result")) {
			failed = append(failed, task)
		}
		milliseconds += number(state.Get("duration"))
	}
	return fmt.Sprintf("Total: %d\nDuration: %.2f secs", len(states), milliseconds/1000), []value.Value{
		value.DictOf("color", "good", "title", fmt.Sprint("Unchanged: ", max(0, len(states)-len(changed)-len(failed)))),
		s.tally("warning", "Changed: ", changed), s.tally("danger", "Failed: ", failed),
	}
}

func (s *slack) tally(color, title string, tasks []value.Value) *value.Dict {
	attachment := value.DictOf("color", color, "title", fmt.Sprint(title, len(tasks)))
	if s.ShowTasks && len(tasks) > 0 {
		attachment.Set("fields", value.NewList(tasks...))
	}
	return attachment
}

func number(v value.Value) float64 {
	whole, _ := v.(int)
	fraction, _ := v.(float64)
	return float64(whole) + fraction
}

// withGrains fills in each {name}.
func (s *slack) withGrains(text string) string {
	return regexp.MustCompile(`\{[^{}]*\}`).ReplaceAllStringFunc(text, func(field string) string {
		if grain, ok := s.grains.Lookup(strings.Trim(field, "{}")); ok {
			return value.Str(grain)
		}
		return ""
	})
}

// slackText keeps a result from being read as a mention or a link, and within what Slack shows.
func slackText(text string) string {
	const longest = 7000 // characters
	if cut := fmt.Sprintf("%.*s", longest, text); len(cut) < len(text) {
		text = cut + "…"
	}
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}
