package win

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// definition says how one version of a package is installed and removed.
type definition struct {
	FullName       string `arg:"full_name"`
	Installer      string `arg:"installer"`
	InstallFlags   string `arg:"install_flags"`
	Uninstaller    string `arg:"uninstaller"`
	UninstallFlags string `arg:"uninstall_flags"`
	SourceHash     string `arg:"source_hash"`
	CacheFile      string `arg:"cache_file"`
	CacheDir       bool   `arg:"cache_dir"`
	MSIExec        bool   `arg:"msiexec"`
	AllUsers       bool   `arg:"allusers" default:"true"`
	UseScheduler   bool   `arg:"use_scheduler"`
}

// catalogue holds the definitions of winrepo_source_dir, by package and version.
type catalogue struct {
	saltenv  string
	packages map[string]map[string]definition
	files    []packages.Index
}

// versions lists a package's, oldest first.
func (c *catalogue) versions(name string) []string {
	return slices.SortedFunc(maps.Keys(c.packages[name]), CompareVersions)
}

// readCatalogue passes over a faulty file, so that it keeps no other package from being managed.
func readCatalogue(ctx context.Context, job *fn.Job, sources *source.Fetcher) (*catalogue, error) {
	folder := job.Opts().Text("winrepo_source_dir")
	saltenv, prefix, ok := fileserver.ParseURL(folder, cmp.Or(job.Opts().Text("saltenv"), "base"))
	if !ok {
		return nil, fmt.Errorf("winrepo_source_dir must be a salt:// URL, not '%s'", folder)
	}
	paths, err := sources.Server.Files(ctx, saltenv, strings.TrimSuffix(prefix, "/")+"/")
	c := &catalogue{saltenv: saltenv, packages: map[string]map[string]definition{}}
	for _, path := range paths {
		if !strings.HasSuffix(path, ".sls") || strings.Contains(path, "/.") {
			continue
		}
		index := packages.Index{Name: path}
		if err := c.read(ctx, job, sources, path); err != nil {
			job.Log.WarnContext(ctx, "The package definitions in "+path+" are left out: "+err.Error())
			index.Outcome = packages.Failed
		}
		c.files = append(c.files, index)
	}
	return c, err
}

func (c *catalogue) read(ctx context.Context, job *fn.Job, sources *source.Fetcher, path string) error {
	data, err := sources.Server.Read(ctx, c.saltenv, path)
	if err != nil {
		return err
	}
	if regexp.MustCompile(`salt(\[['"]|\.)pkg\.`).Match(data) {
		return errors.New("they call pkg, which waits for them")
	}
	template, err := diag.NewSource(path, data)
	if err != nil {
		return err
	}
	text, err := sources.RenderText(ctx, job, template, c.saltenv, source.Template{Engine: "jinja"})
	if err != nil {
		return err
	}
	document, err := yaml.Load(text, nil, yaml.LimitsFrom(job.Opts()))
	if err != nil || document == nil {
		return err
	}
	return c.add(document)
}

func (c *catalogue) add(document value.Value) error {
	byName, ok := document.(*value.Dict)
	if !ok {
		return fmt.Errorf("the file holds %s, and not packages by their names", value.Describe(document))
	}
	for _, name := range byName.Names() {
		versions := map[string]definition{}
		for version, fields := range byName.Dict(name).All() {
			text, isText := version.(string)
			options, isDict := fields.(*value.Dict)
			if !isText || !isDict {
				return fmt.Errorf("the version %s of %s must be in quotes, and hold a mapping", value.Str(version), name)
			}
			var d definition
			if err := bind.Decode(options, &d); err != nil {
				return err
			}
			versions[text] = d
		}
		c.packages[name] = versions
	}
	return nil
}
