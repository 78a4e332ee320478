package nr

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

type cfgArgs struct {
	BatchSize  int         `arg:"host_batch" doc:"Hosts at a time; 0 is all."`
	FirstBatch int         `arg:"first_batch" default:"1" doc:"The batch to begin with."`
	Folder     string      `arg:"fromdir" doc:"A folder of the master with a file for each host, named after it."`
	Configs    *value.Dict `arg:"fromdict" doc:"A configuration for each host."`
	reach
	gathering
	Interactive bool        `arg:"interactive,keyword" default:"true" doc:"Must be False for a push: Brine does not prompt."`
	DryRun      bool        `arg:"dry_run,keyword" doc:"Return the rendered configurations, and send nothing."`
	Keywords    *value.Dict `arg:",extra" doc:"Arguments of nr.cfg, with the filters."`
}

func cfg(ctx context.Context, job *fn.Job, a cfgArgs) (value.Value, error) {
	function := "nr.cfg"
	if a.DryRun {
		function = "nr.cfg_gen"
	} else if a.Interactive {
		return nil, mistake("Brine does not ask before each batch").WithHint("look with dry_run=True, and push with interactive=False")
	}
	all, shapeErr := a.newResults()
	configs, err := a.configs()
	if err := cmp.Or(shapeErr, err); err != nil {
		return nil, err
	}
	owners, err := a.ownersOf(ctx, job, configs.Names())
	if err != nil {
		return nil, err
	}
	batches := slices.Collect(slices.Chunk(slices.Sorted(maps.Keys(owners)), cmp.Or(max(a.BatchSize, 0), len(owners))))
	if a.FirstBatch < 1 || a.FirstBatch > len(batches) {
		return nil, mistake("first_batch must be from 1 to %d", len(batches))
	}
	proxies := owners.proxies()
	for _, batch := range batches[a.FirstBatch-1:] {
		for _, proxy := range proxies {
			own := slices.DeleteFunc(slices.Clone(batch), func(host string) bool { return !slices.Contains(owners[host], proxy) })
			if len(own) == 0 {
				continue
			}
			returns, err := a.send(ctx, job, listed(proxy), function, a.argsFor(own, configs))
			if err != nil {
				returns = []client.Return{{Minion: proxy, Outcome: client.Returned, Value: err.Error()}}
				job.SetRetcode(1)
			}
			all.add(returns)
		}
	}
	return all.value(), nil
}

// argsFor holds the configurations of one proxy's hosts alone, as they may have secrets.
func (a cfgArgs) argsFor(hosts []string, configs *value.Dict) bind.Args {
	keywords, own := a.Keywords.Clone(), value.NewDict(len(hosts))
	for _, name := range bind.SignatureOf[nornir.Filters]().Names() {
		keywords.Delete(name)
	}
	for _, host := range hosts {
		own.Set(host, configs.Get(host))
	}
	keywords.Update(value.DictOf("config", own, "FL", value.Strings(hosts), "to_dict", false))
	return bind.Args{Keywords: keywords}
}

func (a cfgArgs) configs() (*value.Dict, error) {
	configs := a.Configs.Clone()
	if strings.Contains(a.Folder, "://") {
		return nil, mistake("fromdir must be a folder of the master, not a URL")
	} else if a.Folder != "" {
		if err := readFolder(a.Folder, configs); err != nil {
			return nil, err
		}
	}
	if configs.Len() == 0 {
		return nil, mistake("nr.cfg needs fromdir or fromdict, with a configuration for at least one host")
	}
	return configs, nil
}

func readFolder(folder string, into *value.Dict) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path, host := filepath.Join(folder, entry.Name()), strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		} else if into.Has(host) {
			return mistake("%s is a second configuration for %s", path, host)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		file, err := diag.NewSource(path, data)
		if err != nil {
			return err
		}
		into.Set(host, file.Text)
	}
	return err
}

// ownersOf refuses a host that no proxy has, and then leaves out those that the filters do.
func (a cfgArgs) ownersOf(ctx context.Context, job *fn.Job, hosts []string) (owners, error) {
	known, err := a.owners(ctx, job, value.DictOf("FL", value.Strings(hosts)))
	if err != nil {
		return nil, err
	}
	if unknown := slices.DeleteFunc(hosts, func(host string) bool { return known[host] != nil }); len(unknown) > 0 {
		return nil, mistake("no proxy has these hosts: %s", strings.Join(unknown, ", "))
	}
	chosen, err := a.owners(ctx, job, a.Keywords)
	if maps.DeleteFunc(chosen, func(host string, _ []string) bool { return known[host] == nil }); err == nil && len(chosen) == 0 {
		err = mistake("the filters leave none of the hosts")
	}
	return chosen, err
}
