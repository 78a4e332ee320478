// Package pkgrepo edits the list of repositories of whichever package manager
// the host has. Its functions belong to the execution module pkg.
package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

// Repos is one job's view of the repositories.
type Repos struct {
	Host     *machine.View
	Packages *packages.Manager
	Sources  *source.Fetcher
}

// Definition holds the arguments that describe a repository. Those of another
// package manager do not count, so that one state can serve several systems.
type Definition struct {
	PPA       string `arg:"ppa" doc:"On Ubuntu, a personal archive, as owner/name, instead of the line."`
	Copr      string `arg:"copr" doc:"With dnf or yum, a Copr project, as owner/name."`
	AptKey    bool   `arg:"aptkey" default:"true" doc:"Trust the key for every source. When false, it goes in the file that signed-by names."`
	HumanName string `arg:"humanname,keyword" doc:"With dnf, yum or zypper, the repository's description."`
	Enabled   *bool  `arg:"enabled,keyword" doc:"Whether it is used; by default it is."`
	Disabled  *bool  `arg:"disabled,keyword" doc:"The opposite of enabled."`
	Refresh   *bool  `arg:"refresh,keyword" doc:"With apt, refresh the lists after a change, as by default. With zypper, refresh automatically."`
	RefreshDB *bool  `arg:"refresh_db,keyword" doc:"An older name for refresh, with apt."`

	Comments      []string `arg:"comments,keyword" doc:"Remarks to keep with it."`
	File          string   `arg:"file,keyword" doc:"With apt, the file for the line; by default /etc/apt/sources.list."`
	CleanFile     bool     `arg:"clean_file,keyword" doc:"When the line is written, drop all else from its file."`
	Dist          string   `arg:"dist,keyword" doc:"Replaces the line's suite."`
	Comps         []string `arg:"comps,keyword" doc:"Replaces the line's components; between commas."`
	Architectures []string `arg:"architectures,keyword" doc:"Replaces the line's architectures; between commas."`
	SignedBy      string   `arg:"signedby,keyword" doc:"Replaces the line's signed-by."`
	Consolidate   bool     `arg:"consolidate,keyword,unsupported" doc:"Merge the lines that differ only in their components."`
	PPAAuth       string   `arg:"ppa_auth,keyword,unsupported" doc:"Credentials for a private PPA; give its line and keyid instead."`

	KeyURL           string   `arg:"key_url,keyword" doc:"With apt or apk, where the signing key is."`
	KeyText          string   `arg:"key_text,keyword" doc:"With apt, the signing key itself."`
	KeyID            []string `arg:"keyid,keyword" doc:"With apt, the signing keys to get from keyserver."`
	KeyServer        string   `arg:"keyserver,keyword" doc:"The key server for keyid."`
	AllowInsecureKey bool     `arg:"allow_insecure_key,keyword" default:"true" doc:"Accept a key_url that starts with http:."`

	// Settings are the lines of a .repo file, such as baseurl and gpgcheck.
	Settings *value.Dict `arg:",extra"`
}

func (d Definition) enabled() bool {
	return (d.Enabled == nil || *d.Enabled) && (d.Disabled == nil || !*d.Disabled)
}

func (d Definition) check() error {
	switch {
	case d.Enabled != nil && d.Disabled != nil:
		return errors.New("give only one of enabled and disabled")
	case d.KeyURL != "" && d.KeyText != "":
		return errors.New("give only one of key_url and key_text")
	case !d.AllowInsecureKey && strings.HasPrefix(d.KeyURL, "http:"):
		return errors.New("key_url starts with http:, and allow_insecure_key is false")
	}
	return nil
}

// Request asks for one repository to be defined or removed.
type Request struct {
	Job     *fn.Job
	Saltenv string
	Name    string // a line of sources.list, the id of a .repo section, or apk's URL
	Definition
}

// Edit is what it takes to grant a Request.
type Edit struct {
	Name          string // as the changes give it
	Effects       machine.Effects
	Before, After *value.Dict // nil where there is no such repository
}

// format is one package manager's way to list repositories.
type format interface {
	list() (*value.Dict, error)
	define(ctx context.Context, req Request) (Edit, error)
	remove(ctx context.Context, req Request) (Edit, error)
}

func (r Repos) format() (format, error) {
	backend, err := r.Packages.Backend()
	if err != nil {
		return nil, err
	}
	switch backend.Kind() {
	case packages.Apt:
		return aptSources{r}, nil
	case packages.Apk:
		return apkList{r}, nil
	case packages.Zypper:
		return repoFiles{Repos: r, folder: "/etc/zypp/repos.d", zypper: true}, nil
	default:
		return repoFiles{Repos: r, folder: "/etc/yum.repos.d"}, nil
	}
}

// Define plans to add a repository, or to bring it in line.
func (r Repos) Define(ctx context.Context, req Request) (Edit, error) {
	return r.edit(ctx, req, format.define)
}

// Remove plans to take a repository away.
func (r Repos) Remove(ctx context.Context, req Request) (Edit, error) {
	return r.edit(ctx, req, format.remove)
}

func (r Repos) edit(ctx context.Context, req Request, plan func(format, context.Context, Request) (Edit, error)) (Edit, error) {
	f, err := r.format()
	if err = errors.Join(err, req.check(), machine.OneLine(append(req.Comments, req.Name)...)); err != nil {
		return Edit{}, err
	}
	edit, err := plan(f, ctx, req)
	if len(edit.Effects) == 0 {
		return edit, err
	}
	_, apt := f.(aptSources)
	now := apt && (req.RefreshDB != nil && *req.RefreshDB || req.RefreshDB == nil && (req.Refresh == nil || *req.Refresh))
	edit.Effects = append(edit.Effects, r.Host.Change("repositories", true, func(ctx context.Context) error {
		if r.Packages.ReposChanged(); now {
			return r.Packages.Refresh(ctx, false, 0)
		}
		return nil
	}))
	return edit, err
}

// read returns the files of a folder that have one extension.
func (r Repos) read(folder, extension string) ([]*machine.File, error) {
	dir, err := r.Host.FS.Stat(r.Host.Path(folder))
	if err != nil || dir.Kind != files.Dir {
		return nil, err
	}
	entries, err := r.Host.FS.List(dir)
	var found []*machine.File
	for _, entry := range entries {
		if filepath.Ext(entry.Path) == extension {
			file, err := r.Host.Read(entry.Path)
			if err != nil {
				return nil, err
			}
			found = append(found, file)
		}
	}
	return found, err
}

// saveOrDelete stores a file's edits, and deletes it if they left it blank.
func (r Repos) saveOrDelete(file *machine.File) machine.Effects {
	save := file.Save()
	if len(save) > 0 && strings.TrimSpace(machine.Text(file.Lines)) == "" && strings.HasSuffix(filepath.Dir(file.Path), ".d") {
		return machine.Effects{files.Remove{FS: r.Host.FS, Path: file.Path}}
	}
	return save
}

// Functions returns the functions for the module pkg.
func (r Repos) Functions() []*fn.Function {
	const line = " 'deb http://deb.example.com/debian stable main'"
	return []*fn.Function{
		fn.ReadOnly("list_repos", r.listRepos, fn.Doc{Summary: "Describe every repository.", Example: "salt '*' pkg.list_repos"}),
		fn.ReadOnly("get_repo", r.getRepo, fn.Doc{Summary: "Describe one repository, or return an empty mapping.", Example: "salt '*' pkg.get_repo" + line}),
		fn.Acting("mod_repo", r.modRepo, fn.Doc{Summary: "Add a repository or change it, and describe it.", Example: "salt '*' pkg.mod_repo" + line}),
		fn.Acting("del_repo", r.delRepo, fn.Doc{Summary: "Remove a repository.", Example: "salt '*' pkg.del_repo" + line}),
	}
}

type listArgs struct {
	Extra *value.Dict `arg:",extra"`
}

func (r Repos) listRepos(context.Context, *fn.Job, listArgs) (*value.Dict, error) {
	f, err := r.format()
	if err != nil {
		return nil, err
	}
	return f.list()
}

type repoArgs struct {
	Repo    string `arg:"repo,required" doc:"A line of sources.list, the id of a dnf, yum or zypper repository, or apk's URL."`
	Saltenv string `arg:"saltenv" default:"base" doc:"Environment for a salt:// key."`
	Definition
}

func (a repoArgs) request(job *fn.Job) Request {
	return Request{Job: job, Saltenv: a.Saltenv, Name: a.Repo, Definition: a.Definition}
}

func (r Repos) getRepo(ctx context.Context, job *fn.Job, a repoArgs) (*value.Dict, error) {
	edit, err := r.Remove(ctx, a.request(job)) // only planned
	if edit.Before == nil {
		return value.NewDict(0), err
	}
	return edit.Before, err
}

func (r Repos) modRepo(ctx context.Context, job *fn.Job, a repoArgs) (*value.Dict, error) {
	edit, err := r.Define(ctx, a.request(job))
	if err == nil && a.Enabled == nil && a.Disabled == nil && asSwitch(value.Str(edit.Before.Get("enabled"))) == "0" {
		a.Enabled = new(false) // unlike the state, this changes only what it is asked to
		edit, err = r.Define(ctx, a.request(job))
	}
	if err != nil {
		return nil, err
	}
	return value.DictOf(a.Repo, edit.After), edit.Effects.Apply(ctx)
}

func (r Repos) delRepo(ctx context.Context, job *fn.Job, a repoArgs) (string, error) {
	edit, err := r.Remove(ctx, a.request(job))
	if err != nil {
		return "", err
	}
	if edit.Before == nil {
		return "", fmt.Errorf("there is no repository '%s'", a.Repo)
	}
	return fmt.Sprintf("Repo '%s' has been removed", a.Repo), edit.Effects.Apply(ctx)
}
