// Package serializers writes and reads data in the formats that
// slsutil.serialize and file.serialize name, with Python's options for each.
package serializers

import (
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/output"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Serialize writes v in a format. An option that the format lacks is an error.
func Serialize(format string, v value.Value, options *value.Dict) (string, error) {
	switch format {
	case "yaml":
		return with(format, options, func(o yamlOptions) (string, error) { return o.write(v) })
	case "json":
		return with(format, options, func(o jsonOptions) (string, error) { return o.write(v) })
	case "configparser":
		return with(format, options, func(o iniOptions) (string, error) { return o.write(v) })
	case "keyvalue":
		return with(format, options, func(o keyValueOptions) (string, error) { return o.write(v) })
	case "python":
		return with(format, options, func(o pythonOptions) (string, error) { return o.write(v) })
	}
	return "", unknown(format, "yaml", "json", "configparser", "keyvalue", "python")
}

// Deserialize reads a text in a format.
func Deserialize(format string, source *diag.Source, options *value.Dict) (value.Value, error) {
	switch format {
	case "yaml":
		return with(format, options, func(struct{}) (value.Value, error) { return yaml.LoadStandard(source.Text, source, yaml.Limits{}) })
	case "json":
		return with(format, options, func(struct{}) (value.Value, error) { return json.Load(source.Text, source) })
	case "configparser":
		return with(format, options, func(o iniOptions) (value.Value, error) { return o.read(source) })
	case "keyvalue":
		return with(format, options, func(o keyValueOptions) (value.Value, error) { return o.read(source) })
	}
	return nil, unknown(format, "yaml", "json", "configparser", "keyvalue")
}

func with[O, R any](format string, options *value.Dict, use func(O) (R, error)) (result R, _ error) {
	var bound O
	if err := bind.SignatureOf[O]().Bind("the "+format+" serializer", bind.Args{Keywords: options}, &bound); err != nil {
		return result, err
	}
	return use(bound)
}

func unknown(format string, known ...string) error {
	return diag.Errorf(diag.Argument, diag.Pos{}, "Brine has no serializer '%s' for this", format).
		WithHint("use one of %s", strings.Join(known, ", ")).Suggest(format, known)
}

type yamlOptions struct {
	Flow          value.Value `arg:"default_flow_style"`
	Quote         string      `arg:"default_style"`
	Indent        int         `arg:"indent"`
	Width         float64     `arg:"width"`
	AllowUnicode  bool        `arg:"allow_unicode"`
	SortKeys      bool        `arg:"sort_keys" default:"true"`
	ExplicitStart bool        `arg:"explicit_start"`
	ExplicitEnd   bool        `arg:"explicit_end"`
}

func (o yamlOptions) write(v value.Value) (string, error) {
	const unlimited = 1 << 30 // for width=.inf
	style := yaml.Style{
		Flow: yaml.FlowOf(o.Flow), Sort: yaml.SortNone, Indent: o.Indent, Width: int(min(o.Width, unlimited)),
		AllowUnicode: o.AllowUnicode, ExplicitStart: o.ExplicitStart, ExplicitEnd: o.ExplicitEnd,
	}
	if o.SortKeys {
		style.Sort = yaml.SortAll
	}
	if o.Quote != "" {
		if len(o.Quote) > 1 || !strings.Contains(`'"|>`, o.Quote) {
			return "", fmt.Errorf(`default_style must be one of ' " | >, not %s`, o.Quote)
		}
		style.Quote = o.Quote[0]
	}
	text, err := yaml.Dump(v, style)
	if body, ok := strings.CutSuffix(text, "\n...\n"); ok {
		return body, err
	}
	return strings.TrimSuffix(text, "\n"), err
}

type jsonOptions struct {
	Indent     *int     `arg:"indent"`
	SortKeys   bool     `arg:"sort_keys"`
	ASCII      bool     `arg:"ensure_ascii"`
	Separators []string `arg:"separators"`
}

func (o jsonOptions) write(v value.Value) (string, error) {
	style := json.Style{Indent: o.Indent, SortKeys: o.SortKeys, ASCII: o.ASCII}
	if len(o.Separators) == 2 {
		style.ItemSeparator, style.KeySeparator = o.Separators[0], o.Separators[1]
	} else if o.Separators != nil {
		return "", fmt.Errorf("separators must be two texts, such as [',', ':'], not %d", len(o.Separators))
	}
	return json.Dump(v, style)
}

type pythonOptions struct {
	Indent int `arg:"indent" default:"1"`
}

// write goes through JSON, as Salt does, so that only plain literals remain.
func (o pythonOptions) write(v value.Value) (string, error) {
	text, err := json.Dump(v, json.Style{})
	if err == nil {
		v, err = json.Load(text, nil)
	}
	if err != nil {
		return "", err
	}
	return output.Format("pprint", v, value.DictOf("output_indent", o.Indent))
}
