// Package config is the wheel module for the master's own options.
package config

import (
	"context"
	"path/filepath"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wheel/roots"
	"github.com/brine-project/brine/internal/yaml"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.WheelDocs("config")
	values := func(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) { return job.Opts(), nil }
	return []*fn.Function{
		fn.ReadOnly("values", values, doc("Return the master's options.", "values")),
		fn.Acting("update_config", update, doc("Write a file of options, for the master's next start.", "update_config gui '{timeout: 20}'")),
	}
}

type updateArgs struct {
	Name    string      `arg:"file_name,required" doc:"Its name in master.d, without .conf."`
	Options *value.Dict `arg:"yaml_contents,required" doc:"The options."`
}

func update(_ context.Context, job *fn.Job, a updateArgs) (string, error) {
	text, err := yaml.Dump(a.Options, yaml.Style{Flow: yaml.FlowNever})
	if err != nil {
		return "", err
	}
	opts := job.Opts()
	folder := filepath.Dir(opts.Text("default_include"))
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(filepath.Dir(opts.Text("conf_file")), folder)
	}
	return "Wrote " + a.Name + ".conf", roots.WriteInside(folder, a.Name+".conf", text)
}
