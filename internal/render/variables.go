package render

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// variables are the names that Salt gives a template. The costly ones are fetched only when read.
type variables struct {
	host  *host
	given *value.Dict // the request's Context, which may replace any but those of place
	place *value.Dict // sls, tpldir and their kin
}

// Lookup implements jinja.Variables.
func (v *variables) Lookup(name string) (value.Value, bool, error) {
	for _, layer := range [...]*value.Dict{v.place, v.given} {
		if found := layer.Get(name); found != nil || layer.Has(name) {
			return found, true, nil
		}
	}
	switch job := v.host.job; name {
	case "salt":
		return functions{job: job}, true, nil
	case "grains":
		return job.Grains(), true, nil
	case "opts":
		return job.Opts(), true, nil
	case "saltenv":
		return v.host.saltenv, true, nil
	case "pillar":
		pillar, err := job.Pillar(v.host.ctx)
		return pillar, true, err
	}
	return nil, false, nil
}

// Names implements jinja.Variables.
func (v *variables) Names() []string {
	return slices.Concat([]string{"salt", "grains", "opts", "pillar", "saltenv"}, v.given.Names(), v.place.Names())
}

func (v *variables) text(name string) string {
	if v.place.Has(name) {
		return v.place.Text(name)
	}
	return v.given.Text(name)
}

// placeOf returns the variables that say where a file is. A file template has
// none, unless it is told which SLS it belongs to.
func placeOf(req Request, isData bool, opts *value.Dict, saltenv string) *value.Dict {
	sls := req.SLS
	if req.Context.Has("sls") {
		sls = req.Context.Text("sls")
	} else if sls == "" && !isData {
		return nil
	}
	place, folder := value.DictOf("sls", sls), strings.ReplaceAll(sls, ".", "/")
	if isData {
		file := filepath.ToSlash(req.Source.Name)
		if sls == "" {
			file = path.Base(file)
		}
		folder = path.Dir(file)
		place.Update(value.DictOf("tplpath", cmp.Or(req.Path, localPath(req.Source.Name, opts, saltenv)), "tplfile", file, "tpldir", folder, "tpldot", dotted(folder)))
	}
	if folder == "." {
		folder = ""
	}
	place.Update(value.DictOf(
		"slspath", folder, "slsdotpath", dotted(folder),
		"slscolonpath", strings.ReplaceAll(folder, "/", ":"), "sls_path", strings.ReplaceAll(folder, "/", "_"),
	))
	return place
}

func dotted(folder string) string {
	if folder == "." {
		return ""
	}
	return strings.ReplaceAll(folder, "/", ".")
}

// localPath is where Salt would keep its copy of a file.
func localPath(name string, opts *value.Dict, saltenv string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(opts.Text("cachedir"), "files", saltenv, name)
}
