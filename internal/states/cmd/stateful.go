package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/modules/cmd"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// stateful is the argument of that name: True, or a list that gives test_name.
type stateful struct {
	on       bool
	testName string
}

// UnmarshalValue implements bind.Unmarshaler.
func (s *stateful) UnmarshalValue(v value.Value) error {
	s.on = value.Truthy(v)
	for _, item := range value.Listed(v) {
		if options, ok := item.(*value.Dict); ok {
			s.testName = options.Text("test_name")
		}
	}
	return nil
}

// interpret reads a stateful command's account of what it changed.
func interpret(result cmd.Result) (state.Outcome, error) {
	outcome := state.Outcome{Changes: value.NewDict(0)}
	if result.Stdout == "" {
		outcome.Comment = result.Stderr
		return outcome, nil
	}
	report, rest, err := parseReport(result.Stdout)
	if err != nil {
		return state.Outcome{Changes: result.Dict()}, err
	}
	if comment, ok := report.Delete("comment"); ok {
		outcome.Comment = value.Str(comment)
	}
	changed, said := report.Lookup("changed")
	switch word := strings.ToLower(value.Str(changed)); {
	case word == "true" || word == "yes" || word == "1":
		for key, v := range result.Dict().All() {
			if !report.Has(key) {
				report.Set(key, v)
			}
		}
		report.Set("stdout", rest)
		outcome.Changes = report
	case said && word != "false" && word != "no" && word != "0":
		return outcome, fmt.Errorf("a stateful command's 'changed' must be yes or no, not %s", value.Repr(changed))
	}
	return outcome, nil
}

// parseReport returns the report in a command's output, and the output before it.
func parseReport(output string) (report *value.Dict, rest string, err error) {
	errFormat := errors.New("a stateful command must print a JSON object, or end with a line of key=value words")
	if data, err := json.Load(output, nil); err == nil {
		if report, ok := data.(*value.Dict); ok {
			return report, "", nil
		}
		return nil, "", errFormat
	}
	cut := strings.LastIndexByte(strings.TrimRight(output, " \t\r\n"), '\n')
	words, err := proc.Split(output[cut+1:])
	if err != nil {
		return nil, "", errFormat
	}
	report = value.NewDict(len(words))
	for _, word := range words {
		key, text, ok := strings.Cut(word, "=")
		if !ok {
			return nil, "", errFormat
		}
		report.Set(key, text)
	}
	return report, output[:max(cut, 0)], nil
}
