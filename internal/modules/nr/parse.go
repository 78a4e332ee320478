package nr

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/device/textfsm"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// parsing holds Netmiko's arguments for turning output into data.
type parsing struct {
	UseTextFSM bool        `arg:"use_textfsm,keyword" doc:"Parse each output that the TextFSM index has a template for."`
	Template   string      `arg:"textfsm_template,keyword" doc:"A TextFSM template to use instead."`
	UseGenie   value.Value `arg:"use_genie,keyword,unsupported"`
	UseTTP     value.Value `arg:"use_ttp,keyword,unsupported"`
}

// A parser turns a command's output into rows. A nil one leaves it as text.
type parser func(host nornir.Host, command, output string) (*value.List, error)

func (m module) newParser(ctx context.Context, job *fn.Job, p parsing, saltenv string) (parser, error) {
	if p.Template == "" && p.UseTextFSM {
		return indexedParser()
	} else if p.Template == "" {
		return nil, nil
	}
	file, err := m.fetch(ctx, job, p.Template, saltenv)
	if err != nil {
		return nil, err
	}
	template, err := textfsm.Compile(file.Name, file.Text)
	return func(_ nornir.Host, _, output string) (*value.List, error) { return template.Parse(output) }, err
}

func indexedParser() (parser, error) {
	index, err := textfsm.OpenIndex("")
	return func(host nornir.Host, command, output string) (*value.List, error) {
		names := []string{host.Login("netmiko").Platform}
		if known, err := host.Platforms().Find(names[0]); err == nil {
			names = append(names, known.Family)
		}
		return index.Parse(command, output, names...)
	}, err
}

// result is a command's, with its error if it had one. As in Netmiko, output stays text without a template or rows.
func (p parser) result(host nornir.Host, name, command, output string, err error) nornir.Result {
	if err != nil {
		return nornir.Result{Name: name, Err: err}
	} else if p == nil {
		return nornir.Result{Name: name, Value: output}
	}
	switch rows, err := p(host, command, output); {
	case errors.Is(err, textfsm.ErrNoTemplate), err == nil && len(rows.Items) == 0:
		return nornir.Result{Name: name, Value: output}
	case err != nil:
		return nornir.Result{Name: name, Err: err}
	default:
		return nornir.Result{Name: name, Value: rows}
	}
}

// newParsingStep is ntfsm, which takes a result's name for its command, and fails without a template.
func newParsingStep(name string, arguments *value.Dict) (step, error) {
	if arguments.Len() > 0 {
		return nil, mistake("%s takes no arguments", name)
	}
	parse, err := indexedParser()
	return func(host nornir.Host, r nornir.Result) (value.Value, error) {
		return parse(host, r.Name, value.Str(r.Value))
	}, err
}
