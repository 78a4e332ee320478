package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

func (m module) version(ctx context.Context, _ *fn.Job, a inFamily) (string, error) {
	table, err := Open(ctx, m.host, a.Family, "filter")
	if err != nil {
		return "", err
	}
	out, err := proc.Tool(table.program, "--version").Output(ctx)
	return append(strings.Fields(out), "", "")[1], err
}

type buildArgs struct {
	inChain
	Command  string `arg:"command" doc:"The option that says what to do, such as A or insert, for full."`
	Position int    `arg:"position" doc:"The rule's number, for full."`
	Full     bool   `arg:"full" doc:"Give the whole command line."`
	inFamily
	Match   value.Value `arg:"match,keyword" doc:"The match extensions to load."`
	Options *value.Dict `arg:",extra" doc:"The rule, as the states take it."`
}

func buildRule(_ context.Context, _ *fn.Job, a buildArgs) (string, error) {
	a.Options.Delete("save") // so that a state's arguments can be passed whole
	words, err := Rule(a.Match, a.Options)
	if err != nil || !a.Full {
		return shellLine(words), err
	}
	if a.Chain == "" || a.Command == "" {
		return "", errors.New("full needs chain and command")
	}
	program, err := programOf(a.Family)
	return Table{program: program, name: a.Table}.Describe(Edit{Verb(flagFor(a.Command)), a.Chain, a.Position, words}), err
}

func (m module) getRules(ctx context.Context, _ *fn.Job, a inFamily) (*value.Dict, error) {
	table, err := Open(ctx, m.host, a.Family, "filter")
	if err != nil {
		return nil, err
	}
	lines, err := Store{table: table}.dump(ctx)
	tables, parseErr := parseDump(lines)
	return tables, cmp.Or(err, parseErr)
}

type savedArgs struct {
	File string `arg:"conf_file" doc:"The file, if not the distribution's usual one."`
	inFamily
}

func (m module) getSavedRules(ctx context.Context, job *fn.Job, a savedArgs) (*value.Dict, error) {
	program, err := programOf(a.Family)
	store, storeErr := Table{program: program}.Store(ctx, job, a.File)
	if err = cmp.Or(err, storeErr); err != nil {
		return nil, err
	}
	data, err := m.host.FS.Read(store.Path)
	tables, parseErr := parseDump(strings.Split(string(data), "\n"))
	return tables, cmp.Or(err, parseErr)
}

type savedPolicyArgs struct {
	inChain
	savedArgs
}

func (m module) getSavedPolicy(ctx context.Context, job *fn.Job, a savedPolicyArgs) (value.Value, error) {
	tables, err := m.getSavedRules(ctx, job, a.savedArgs)
	return tables.Dict(a.Table).Dict(a.Chain).Get("policy"), err
}

// parseDump reads what iptables-save writes, as chains within tables.
func parseDump(lines []string) (*value.Dict, error) {
	tables, table := &value.Dict{}, &value.Dict{}
	for number, line := range lines {
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "*"):
			table = &value.Dict{}
			tables.Set(words[0][1:], table)
		case strings.HasPrefix(line, ":") && len(words) > 1:
			packets, bytes, _ := strings.Cut(strings.Trim(append(words, "[0:0]")[2], "[]"), ":")
			table.Set(words[0][1:], value.DictOf("policy", words[1], "packet count", packets, "byte count", bytes, "rules", value.NewList(), "rules_comment", &value.Dict{}))
		case strings.HasPrefix(line, "-A "):
			words, err := proc.Split(line)
			if err != nil || len(words) < 2 || !table.Has(words[1]) {
				return nil, fmt.Errorf("line %d is not a rule of a chain that was declared: %s", number+1, line)
			}
			chain, rule := table.Dict(words[1]), parseRule(words[2:])
			chain.Get("rules").(*value.List).Append(rule)
			if comments := value.Listed(rule.Get("comment")); len(comments) > 0 {
				chain.Dict("rules_comment").Set(comments[0], rule)
			}
		}
	}
	return tables, nil
}

// parseRule gives each option the list of its values, under Salt's name for it.
func parseRule(words []string) *value.Dict {
	names := map[string]string{
		"p": "protocol", "s": "source", "d": "destination", "j": "jump", "g": "goto", "i": "in-interface", "o": "out-interface", "f": "fragment",
		"m": "match", "sport": "source_port", "dport": "destination_port", "sports": "source-ports", "dports": "destination-ports",
	}
	rule := &value.Dict{}
	for len(words) > 0 {
		var negation []string
		if words[0] == "!" && len(words) > 1 {
			negation, words = []string{"!"}, words[1:]
		}
		name, rest := strings.TrimLeft(words[0], "-"), words[1:]
		end := slices.IndexFunc(rest, func(word string) bool { return word == "!" || strings.HasPrefix(word, "-") })
		if name == "comment" || strings.HasSuffix(name, "log-prefix") {
			end = min(1, len(rest))
		} else if end < 0 {
			end = len(rest)
		}
		name, words = cmp.Or(names[name], name), rest[end:]
		rule.Set(name, value.NewList(append(value.Listed(rule.Get(name)), strings.Join(append(negation, rest[:end]...), " "))...))
	}
	return rule
}
