package saved

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/value"
)

const (
	maxInputs   = 50
	maxTextSize = 64 << 10
)

// An InputType says what an input takes.
type InputType string

// Values returns all.
func (InputType) Values() []string { return []string{"text", "number", "boolean", "choice"} }

// An Input is a value that is asked for at each run. It becomes one whole keyword argument, or one key of the
// keyword pillar, and is never put into a text.
type Input struct {
	Name     string      `arg:"name,required" json:"name"`
	Label    string      `arg:"label" json:"label,omitempty"`
	Type     InputType   `arg:"type" default:"text" json:"type"`
	Choices  []string    `arg:"choices" json:"choices,omitempty"`
	Default  value.Value `arg:"default" json:"default"`
	Required bool        `arg:"required" json:"required,omitempty"`
	Pillar   bool        `arg:"pillar" json:"pillar,omitempty"`
}

// UnmarshalValue implements bind.Unmarshaler.
func (in *Input) UnmarshalValue(v value.Value) (err error) {
	fields, ok := v.(*value.Dict)
	if !ok {
		return errors.New("must be a mapping with name and type")
	}
	type plain Input
	if err := bind.Decode(fields, (*plain)(in)); err != nil {
		return err
	}
	switch {
	case !regexp.MustCompile(`^[A-Za-z]\w{0,99}$`).MatchString(in.Name):
		return fmt.Errorf("must have a name of letters, digits and _, not %.80q", in.Name)
	case !slices.Contains(in.Type.Values(), string(in.Type)):
		return errors.New("must have a type among " + strings.Join(in.Type.Values(), ", "))
	case (in.Type == "choice") != (len(in.Choices) > 0):
		return errors.New("must have choices if its type is choice, and only then")
	case in.Default != nil:
		_, err = in.take(in.Default)
	}
	return err
}

// take returns a value if it is of the input's type.
func (in Input) take(given value.Value) (value.Value, error) {
	fits := false
	switch v := given.(type) {
	case string:
		fits = in.Type == "text" && len(v) <= maxTextSize || slices.Contains(in.Choices, v)
	case bool:
		fits = in.Type == "boolean"
	case int:
		fits = in.Type == "number"
	case float64:
		if fits = in.Type == "number"; v == math.Trunc(v) && math.Abs(v) <= 1<<53 { // a default is stored as JSON
			given = int(v)
		}
	}
	if !fits {
		wanted := map[InputType]string{"text": "text of up to 64 KiB", "number": "a number", "boolean": "true or false", "choice": "one of " + strings.Join(in.Choices, ", ")}
		return nil, fault.Invalid.Errorf("the input %s must be %s", in.Name, wanted[in.Type])
	}
	return given, nil
}

func checkInputs(inputs []Input, keywords *value.Dict) error {
	if len(inputs) > maxInputs {
		return fault.Invalid.Errorf("a job is limited to %d inputs", maxInputs)
	}
	for i, in := range inputs {
		if slices.ContainsFunc(inputs[:i], func(other Input) bool { return other.Name == in.Name }) {
			return fault.Invalid.Errorf("two inputs have the name %s", in.Name)
		}
		if in.Name == "pillar" || in.Pillar && keywords.Has("pillar") && keywords.Dict("pillar") == nil {
			return fault.Invalid.Errorf("the keyword pillar must be a mapping").WithHint("an input with pillar: true becomes one of its keys")
		}
	}
	return nil
}

// filled returns keywords with the values of the inputs.
func filled(keywords *value.Dict, inputs []Input, given *value.Dict) (*value.Dict, error) {
	for _, name := range given.Names() {
		if !slices.ContainsFunc(inputs, func(in Input) bool { return in.Name == name }) {
			return nil, fault.Invalid.Errorf("the job has no input %.80q", name)
		}
	}
	all, pillar := value.NewDict(0), value.NewDict(0)
	all.Update(keywords)
	pillar.Update(keywords.Dict("pillar"))
	for _, in := range inputs {
		v := given.Get(in.Name)
		if v == nil {
			v = in.Default
		}
		if v == nil && !in.Required {
			continue
		}
		v, err := in.take(v)
		switch {
		case err != nil:
			return nil, err
		case in.Pillar:
			pillar.Set(in.Name, v)
			all.Set("pillar", pillar)
		default:
			all.Set(in.Name, v)
		}
	}
	return all, nil
}
