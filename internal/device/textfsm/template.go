// Package textfsm turns a command's output into rows, by a TextFSM template.
// Its patterns are Python's: the common templates for routes, neighbours and access lists look ahead, which Go's cannot.
package textfsm

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
)

// patience bounds one match of one line.
const patience = 5 * time.Second

var (
	valueSyntax  = regexp.MustCompile(`^Value +(?:([\w,]+) +)?(\w+) +(\(.*\))$`)
	stateSyntax  = regexp.MustCompile(`^\w+$`)
	ruleSyntax   = regexp.MustCompile(`^(?:(.*)\s->(.*)|(.*))$`)
	actionSyntax = regexp.MustCompile(`^(?:(Continue|Next|Error)\b\.?)?(?:(Clearall|Clear|Record|NoRecord)\b)?\s*(\w+|".*")?$`)
	placeholder  = regexp.MustCompile(`\$(?:\$|\{\w+\}|[A-Za-z_]\w*)`)
)

// A Template is compiled, and safe for concurrent use.
type Template struct {
	columns []column
	states  map[string][]rule
}

// A column is what a Value line declares.
type column struct {
	name, pattern                           string
	fillDown, fillUp, required, list, isKey bool
	// nested is set for a list whose pattern has named groups of its own.
	nested *pyre.Regexp
}

type rule struct {
	pos                    diag.Pos
	pattern                *pyre.Regexp
	onLine, onRecord, next string
}

// Compile reads a template's text. The name is for errors.
func Compile(name, text string) (*Template, error) {
	source, err := diag.NewSource(name, []byte(text))
	if err != nil {
		return nil, err
	}
	t, state, number := &Template{states: map[string][]rule{}}, "", 0
	for line := range strings.Lines(source.Text) {
		number++
		line = strings.TrimRight(line, " \t\r\n")
		pos, trimmed := source.Locate(number, 0), strings.TrimSpace(line)
		_, known := t.states[line]
		switch {
		case trimmed == "" || trimmed[0] == '#':
		case state == "" && strings.HasPrefix(line, "Value "):
			err = t.addColumn(line, pos)
		case state != "" && trimmed[0] == '^' && line != trimmed:
			err = t.addRule(state, trimmed, pos)
		case known:
			err = diag.Errorf(diag.Syntax, pos, "the state %s is there twice", line)
		case stateSyntax.MatchString(line):
			state, t.states[line] = line, nil
		default:
			err = diag.Errorf(diag.Syntax, pos, "this line of a TextFSM template is no Value, state or rule").
				WithHint("Values come first; a rule is indented under its state, and begins with ^")
		}
		if err != nil {
			return nil, err
		}
	}
	if err := t.checkStates(source); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Template) addColumn(line string, pos diag.Pos) error {
	parts := valueSyntax.FindStringSubmatch(line)
	if parts == nil {
		return diag.Errorf(diag.Syntax, pos, "this is no TextFSM Value").WithHint("write: Value [OPTION,...] NAME (PATTERN)")
	}
	c := column{name: parts[2], pattern: parts[3]}
	options := map[string]*bool{"Filldown": &c.fillDown, "Fillup": &c.fillUp, "Required": &c.required, "List": &c.list, "Key": &c.isKey}
	for option := range strings.FieldsSeq(strings.ReplaceAll(parts[1], ",", " ")) {
		if options[option] == nil {
			return diag.Errorf(diag.Syntax, pos, "a Value has no option '%s'", option).WithHint("there are Filldown, Fillup, Required, List and Key")
		}
		*options[option] = true
	}
	re, err := compile(c.pattern, pos)
	if err != nil {
		return err
	} else if t.column(c.name) >= 0 {
		return diag.Errorf(diag.Syntax, pos, "the Value %s is there twice", c.name)
	} else if c.list && strings.Contains(c.pattern, "(?P<") {
		c.nested = re
	}
	t.columns = append(t.columns, c)
	return nil
}

func (t *Template) column(name string) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })
}

func compile(pattern string, pos diag.Pos) (*pyre.Regexp, error) {
	re, err := pyre.Compile(pattern, 0, patience)
	if err != nil {
		return nil, diag.Errorf(diag.Syntax, pos, "this is not a regular expression: %w", err)
	}
	return re, nil
}

func (t *Template) addRule(state, line string, pos diag.Pos) error {
	parts := ruleSyntax.FindStringSubmatch(line)
	action := actionSyntax.FindStringSubmatch(strings.TrimSpace(parts[2]))
	if action == nil || action[1] == "Continue" && action[3] != "" {
		return diag.Errorf(diag.Syntax, pos, "'%s' is no action", strings.TrimSpace(parts[2])).
			WithHint("write, for example, Record, Continue.Record, or Next.Clear and a state")
	}
	pattern, err := t.expand(parts[1]+parts[3], pos)
	if err != nil {
		return err
	}
	re, err := compile(pattern, pos)
	t.states[state] = append(t.states[state], rule{pos: pos, pattern: re, onLine: action[1], onRecord: action[2], next: action[3]})
	return err
}

func (t *Template) expand(pattern string, pos diag.Pos) (expanded string, err error) {
	expanded = placeholder.ReplaceAllStringFunc(pattern, func(found string) string {
		name := strings.Trim(found, "${}")
		if i := t.column(name); i >= 0 {
			return "(?P<" + name + ">" + t.columns[i].pattern[1:]
		} else if name != "" {
			err = diag.Errorf(diag.Syntax, pos, "there is no Value %s", name)
		}
		return "$"
	})
	return expanded, err
}

func (t *Template) checkStates(source *diag.Source) error {
	if _, found := t.states["Start"]; !found {
		return diag.Errorf(diag.Syntax, diag.Pos{Source: source}, "the TextFSM template has no state Start")
	}
	for state, rules := range t.states {
		for _, r := range rules {
			if isLast(state) {
				return diag.Errorf(diag.Syntax, r.pos, "the state %s can have no rules", state)
			} else if _, found := t.states[r.next]; !found && r.next != "" && r.onLine != "Error" && !isLast(r.next) {
				return diag.Errorf(diag.Syntax, r.pos, "there is no state %s", r.next)
			}
		}
	}
	return nil
}

func isLast(state string) bool { return state == "End" || state == "EOF" }
