package salt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/args"
)

const docFunction = "sys.doc"

// readCommand makes a job of the words that are not flags.
func (s settings) readCommand(words []string) (client.Command, error) {
	if s.Doc {
		words = withDoc(words)
	}
	if s.Hosts && len(words) == 0 {
		words = []string{"*"}
	}
	listing := s.Preview || s.Hosts
	if len(words) == 0 || len(words) == 1 && !listing {
		return client.Command{}, errors.New("give a target and a function, such as: salt '*' test.ping")
	}
	command := client.Command{
		Target:   client.Target{Expression: words[0], Type: client.TargetType(s.TargetType), Delimiter: s.Delimiter},
		Metadata: s.Metadata, ReturnerConfig: s.ReturnerConfig, ReturnerKwargs: s.ReturnerKwargs,
		Executors: s.Executors, ExecutorOpts: s.ExecutorOpts,
	}
	if s.Returners != "" {
		command.Returners = strings.Split(s.Returners, ",")
	}
	if command.Target.Type == client.IDs {
		command.Target.Expression = strings.Join(strings.Fields(strings.ReplaceAll(words[0], ",", " ")), ",")
	}
	if listing {
		return command, nil
	}
	functions := strings.Split(words[1], ",")
	groups, err := divide(words[2:], len(functions), s.Separator)
	for i, group := range groups {
		parsed := args.Parse(group, strings.Split(strings.ReplaceAll(s.NoParse, " ", ""), ","))
		command.Calls = append(command.Calls, client.Call{Function: functions[i], Args: parsed.Positional, Kwargs: parsed.Keywords})
	}
	return command, err
}

// withDoc turns the words after --doc, a target and a name that are both optional, into a call.
func withDoc(words []string) []string {
	switch {
	case len(words) == 0:
		return []string{"*", docFunction}
	case len(words) > 1 && words[1] == docFunction:
		return words
	}
	return slices.Insert(slices.Clone(words), 1, docFunction)
}

// divide shares words among n functions. When the separator stands alone n-1
// times, only those count; otherwise it also divides the words that contain it.
func divide(words []string, n int, separator string) ([][]string, error) {
	if n == 1 {
		return [][]string{words}, nil
	}
	alone := 0
	for _, word := range words {
		if word == separator {
			alone++
		}
	}
	groups, at := make([][]string, n), 0
	for _, word := range words {
		pieces := []string{word}
		if word == separator || alone != n-1 && separator != "" {
			pieces = strings.Split(word, separator)
		}
		for i, piece := range pieces {
			if at += min(i, 1); at >= n {
				return nil, fmt.Errorf("there are more lists of arguments than the %d functions: "+
					"if an argument contains '%s', choose another --args-separator", n, separator)
			}
			if piece != "" || len(pieces) == 1 {
				groups[at] = append(groups[at], piece)
			}
		}
	}
	return groups, nil
}
