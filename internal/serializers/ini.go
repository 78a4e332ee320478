package serializers

import (
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// iniDefaults is the section whose keys every other one inherits.
const iniDefaults = "DEFAULT"

// iniOptions are those of Python's configparser. Values are taken literally: %(name)s is not expanded.
type iniOptions struct {
	AllowNoValue bool `arg:"allow_no_value"`
}

func (o iniOptions) write(v value.Value) (string, error) {
	given, ok := v.(*value.Dict)
	if !ok {
		return "", fmt.Errorf("configparser writes a mapping of sections, not %s", value.Describe(v))
	}
	sections := &value.Dict{}
	if given.Has(iniDefaults) {
		sections.Set(iniDefaults, nil) // it goes first
	}
	sections.Update(given)
	var b strings.Builder
	for name, section := range sections.All() {
		keys, ok := section.(*value.Dict)
		if !ok {
			return "", fmt.Errorf("the section '%s' must be a mapping, not %s", value.Str(name), value.Describe(section))
		}
		b.WriteString("[" + value.Str(name) + "]\n")
		for key, setting := range keys.All() {
			b.WriteString(strings.ToLower(value.Str(key)))
			if setting != nil {
				b.WriteString(" = " + strings.ReplaceAll(value.Str(setting), "\n", "\n\t"))
			} else if !o.AllowNoValue {
				return "", fmt.Errorf("the key '%s' has no value; give allow_no_value=True to write it bare", value.Str(key))
			}
			b.WriteByte('\n')
		}
		b.WriteByte('\n')
	}
	return b.String(), nil
}

func (o iniOptions) read(source *diag.Source) (value.Value, error) {
	sections := &value.Dict{}
	var section *value.Dict
	var key, blanks string
	number, keyIndent := 0, 0
	for line := range strings.Lines(source.Text) {
		number++
		text, indent := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " \t"))
		split := strings.IndexAny(text, "=:")
		switch {
		case text == "":
			blanks += "\n"
			continue
		case text[0] == '#' || text[0] == ';':
			continue
		case key != "" && indent > keyIndent:
			section.Set(key, section.Text(key)+blanks+"\n"+text)
		case text[0] == '[' && strings.Contains(text, "]"):
			name := text[1:strings.LastIndex(text, "]")]
			section, key = sections.Dict(name).Clone(), ""
			sections.Set(name, section)
		case section != nil && split > 0:
			key, keyIndent = strings.ToLower(strings.TrimSpace(text[:split])), indent
			section.Set(key, strings.TrimSpace(text[split+1:]))
		case section != nil && o.AllowNoValue:
			key = ""
			section.Set(strings.ToLower(text), nil)
		default:
			return nil, diag.Errorf(diag.Syntax, source.Locate(number, 0), "this line is neither a [section] nor a 'key = value' inside one")
		}
		blanks = ""
	}
	return inheritDefaults(sections), nil
}

func inheritDefaults(sections *value.Dict) *value.Dict {
	defaults := sections.Dict(iniDefaults)
	sections.Delete(iniDefaults)
	for _, name := range sections.Names() {
		all := defaults.Clone()
		all.Update(sections.Dict(name))
		sections.Set(name, all)
	}
	return sections
}

type keyValueOptions struct {
	Separator  string `arg:"separator" default:"="`
	LineEnding string `arg:"line_ending" default:"\n"`
	Quoting    *bool  `arg:"quoting"`
}

func (o keyValueOptions) write(v value.Value) (string, error) {
	d, _ := v.(*value.Dict)
	var pairs []value.Value
	for key, setting := range d.All() {
		pairs = append(pairs, value.Tuple{key, setting})
	}
	if d == nil {
		pairs = value.Listed(v)
	}
	lines := make([]string, len(pairs))
	for i, item := range pairs {
		pair, _ := value.Sequence(item)
		if len(pair) != 2 {
			return "", fmt.Errorf("keyvalue writes a mapping or a list of pairs, but found %s", value.Describe(item))
		}
		text := value.Str(pair[1])
		if o.Quoting != nil && *o.Quoting {
			text = proc.Quote(text)
		}
		lines[i] = value.Str(pair[0]) + o.Separator + text
	}
	return strings.Join(lines, o.LineEnding), nil
}

func (o keyValueOptions) read(source *diag.Source) (value.Value, error) {
	settings, number := &value.Dict{}, 0
	for line := range strings.Lines(source.Text) {
		number++
		key, text, ok := strings.Cut(strings.TrimRight(line, "\r\n"), o.Separator)
		if !ok {
			return nil, diag.Errorf(diag.Syntax, source.Locate(number, 0), "this line has no '%s'", o.Separator)
		}
		if last := len(text) - 1; o.Quoting != nil && !*o.Quoting && last > 0 && text[0] == text[last] && strings.Contains(`"'`, text[:1]) {
			text = text[1:last]
		}
		settings.Set(key, text)
	}
	return settings, nil
}
