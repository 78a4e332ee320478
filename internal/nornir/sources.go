package nornir

import (
	"fmt"
	"os"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

type dictInventory struct {
	Hosts    value.Value `arg:"hosts"`
	Groups   value.Value `arg:"groups"`
	Defaults value.Value `arg:"defaults"`
}

type simpleInventory struct {
	Hosts    string `arg:"host_file" default:"hosts.yaml"`
	Groups   string `arg:"group_file" default:"groups.yaml"`
	Defaults string `arg:"defaults_file" default:"defaults.yaml"`
	Encoding string `arg:"encoding,unsupported" default:"utf-8"`
}

// findInventory returns hosts, groups and defaults as they are written where the settings say.
func findInventory(proxy, data *value.Dict) (*value.Dict, error) {
	if faults := data.Get(pillar.ErrorsKey); faults != nil && !proxy.Has("inventory") { // some hosts may be missing
		return nil, fmt.Errorf("the pillar has errors: %s", value.Str(faults))
	}
	p := place{path: "proxy"}.at(proxy, "inventory")
	source, err := formOf[plugin]().read(p, proxy.Get("inventory"))
	if err != nil {
		return nil, err
	}
	options := place{p.path + ":options", p.pos}
	switch source.Name {
	case "", "DictInventory":
		if _, err := formOf[dictInventory]().read(options, source.Options); err != nil || source.Options != nil {
			return source.Options, err
		}
		if !data.Has("hosts") {
			return nil, diag.Errorf(diag.Config, diag.Pos{}, "the pillar has no key 'hosts'").WithHint("hosts, groups and defaults stand beside proxy, not inside it")
		}
		return value.DictOf("hosts", data.Get("hosts"), "groups", data.Get("groups"), "defaults", data.Get("defaults")), nil
	case "SimpleInventory":
		files, err := formOf[simpleInventory]().read(options, source.Options)
		if err != nil {
			return nil, err
		}
		return files.read(source.Options)
	}
	return nil, p.errorf("Brine has no plugin '%s'", source.Name).WithHint("use SimpleInventory, or put hosts in the pillar, from an ext_pillar if need be")
}

// read does without the groups or the defaults only where given does not name their file.
func (s simpleInventory) read(given *value.Dict) (*value.Dict, error) {
	written := &value.Dict{}
	for _, part := range []struct{ key, option, path string }{
		{"hosts", "host_file", s.Hosts}, {"groups", "group_file", s.Groups}, {"defaults", "defaults_file", s.Defaults},
	} {
		data, err := os.ReadFile(part.path)
		if os.IsNotExist(err) && part.key != "hosts" && !given.Has(part.option) {
			continue
		} else if err != nil {
			return nil, place{path: "proxy:inventory:options"}.at(given, part.option).errorf("%v", err)
		}
		source, err := diag.NewSource(part.path, data)
		if err != nil {
			return nil, err
		}
		content, err := yaml.Load(source.Text, source, yaml.Limits{})
		if err != nil {
			return nil, err
		} else if content == nil && part.key == "hosts" {
			return nil, diag.Errorf(diag.Config, diag.Pos{Source: source}, "the file is empty").WithHint("write {} if there are to be no hosts")
		}
		written.Put(value.Entry{Key: part.key, Value: content, Pos: diag.Pos{Source: source}})
	}
	return written, nil
}
