package reactor

import (
	"os"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
	"github.com/brine-project/brine/internal/yaml"
)

// A Rule names the files to render for the events whose tags match.
type Rule struct {
	Glob  string
	Files []string
}

// Rules are in the order that their reactions run.
type Rules []Rule

// ReadRules reads the option reactor: a list, or the path of a file that holds one.
func ReadRules(opts *value.Dict) (Rules, error) {
	listed, pos := opts.Get("reactor"), opts.Pos("reactor")
	if path, ok := listed.(string); ok {
		source, err := readSource(path)
		if err == nil {
			listed, err = yaml.LoadPlain(source.Text, source, yaml.LimitsFrom(opts))
		}
		if err != nil {
			return nil, diag.At(diag.Config, pos, err)
		}
	}
	return RulesOf(listed, pos)
}

// RulesOf undoes Value.
func RulesOf(listed value.Value, pos diag.Pos) (Rules, error) {
	var rules Rules
	for item, pos := range value.Placed(listed, pos) {
		byGlob, ok := item.(*value.Dict)
		if !ok {
			return nil, diag.Errorf(diag.Config, pos, "each item of reactor maps a tag to files, and this is %s", value.Describe(item)).
				WithHint("write - 'salt/minion/*/start': [/srv/reactor/start.sls]")
		}
		for glob, files := range byGlob.All() {
			rules = append(rules, Rule{value.Str(glob), wire.Texts(value.NewList(value.Listed(files)...))})
		}
	}
	return rules, nil
}

// Value returns the rules as the option has them.
func (rules Rules) Value() *value.List {
	listed := value.NewList()
	for _, rule := range rules {
		listed.Append(value.DictOf(rule.Glob, value.Strings(rule.Files)))
	}
	return listed
}

// ownTags begins the tags that Salt does not have. A rule gets them only if it names that much.
const ownTags = "brine/"

// For returns the files for an event.
func (rules Rules) For(tag string) (files []string) {
	own := strings.HasPrefix(tag, ownTags)
	for _, rule := range rules {
		if (!own || strings.HasPrefix(rule.Glob, ownTags)) && pyre.Fnmatch(rule.Glob, tag) {
			files = append(files, rule.Files...)
		}
	}
	return files
}

func readSource(path string) (*diag.Source, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return diag.NewSource(path, data)
}
