// Package evaluator is the inside of brine-policy, and the only package that imports OPA.
package evaluator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/brine-project/brine/internal/policy"
)

// Serve answers a policy.Setup and then policy.Questions, until in ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	messages, answers := json.NewDecoder(in), json.NewEncoder(out)
	messages.UseNumber()
	var setup policy.Setup
	if err := messages.Decode(&setup); err != nil {
		return err
	}
	rules, err := compile(ctx, setup)
	if err != nil {
		return answers.Encode(policy.Answer{Error: err.Error()})
	}
	for answer := (policy.Answer{Subjects: slices.Sorted(maps.Keys(rules))}); ; {
		if err := answers.Encode(answer); err != nil {
			return err
		}
		var question policy.Question
		if err := messages.Decode(&question); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		reasons, err := rules.judge(ctx, question)
		if answer = (policy.Answer{Reasons: reasons}); err != nil {
			answer.Error = err.Error()
		}
	}
}

// queries has the set deny of each subject that has rules.
type queries map[string]rego.PreparedEvalQuery

func (q queries) judge(ctx context.Context, question policy.Question) ([][]string, error) {
	query, covered := q[question.Subject]
	if !covered {
		return nil, fmt.Errorf("there are no rules for '%s'", question.Subject)
	}
	shared, err := objectOf(question.Shared)
	if err != nil {
		return nil, err
	}
	all := make([][]string, len(question.Inputs))
	for i, fields := range question.Inputs {
		input, err := objectOf(fields)
		if err != nil {
			return nil, err
		}
		shared.Foreach(input.Insert)
		if all[i], err = reasonsAgainst(ctx, query, input); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func objectOf(fields map[string]any) (ast.Object, error) {
	converted, err := ast.InterfaceToValue(fields)
	object, _ := converted.(ast.Object)
	return object, err
}

func reasonsAgainst(ctx context.Context, query rego.PreparedEvalQuery, input ast.Object) (reasons []string, _ error) {
	// The index passes over a rule whose function would fail, which would be a yes.
	results, err := query.Eval(ctx, rego.EvalParsedInput(input), rego.EvalRuleIndexing(false))
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		reason := result.Bindings[reasonVariable]
		text, isText := reason.(string)
		if !isText {
			encoded, _ := json.Marshal(reason) // it is JSON's own data
			text = string(encoded)
		}
		reasons = append(reasons, text)
	}
	slices.Sort(reasons)
	return reasons, nil
}
