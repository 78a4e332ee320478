package docker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func images(d *Daemon) []*fn.Function {
	return []*fn.Function{
		looking(d, "images", Session.images, "Describe the tagged images, by id.", ""),
		looking(d, "list_tags", Session.listTags, "List the images' tags.", ""),
		looking(d, "inspect_image", inspector(docker.Image), "Describe an image.", "nginx:1.27"),
		looking(d, "resolve_image_id", Session.resolveID, "Return an image's id, or false.", "nginx"),
		looking(d, "resolve_tag", Session.resolveTag, "Return an image's tag, or false.", "nginx"),
		acting(d, "pull", Session.pull, "Fetch an image from its registry.", "nginx:1.27"),
		acting(d, "push", Session.push, "Send an image to its registry.", "registry.example.com/shop:2"),
		acting(d, "login", Session.login, "Log the docker command in to the registries of docker-registries.", "hub"),
		acting(d, "build", Session.build, "Build an image by a Dockerfile.", "/srv/shop repository=shop tag=2"),
		acting(d, "import", Session.importFiles, "Make an image of an archive of files.", "salt://root.tar.gz base"),
		acting(d, "load", Session.load, "Take in an archive that docker save made.", "salt://shop.tar"),
		acting(d, "commit", Session.commit, "Make an image of a container.", "web shop snapshot"),
		acting(d, "tag", Session.tag, "Give an image a further name.", "shop:2 shop stable"),
		acting(d, "rmi", Session.removeImages, "Remove images.", "shop:1 shop:2"),
		acting(d, "dangling", Session.dangling, "List, or remove, the images that have lost their tags.", "prune=True"),
	}
}

type imagesArgs struct {
	Verbose bool `arg:"verbose" doc:"Add each one's whole description, as Info."`
	All     bool `arg:"all,keyword" doc:"Include those without a tag."`
}

func tagsOf(image *value.Dict) []value.Value {
	return slices.DeleteFunc(slices.Clone(value.Listed(image.Get("RepoTags"))), func(tag value.Value) bool { return tag == "<none>:<none>" })
}

func (s Session) images(ctx context.Context, a imagesArgs) (*value.Dict, error) {
	listed, err := s.List(ctx, "/images/json", docker.Query("all", a.All))
	if err != nil {
		return nil, err
	}
	listed = slices.DeleteFunc(listed, func(image *value.Dict) bool { return !a.All && len(tagsOf(image)) == 0 })
	for _, image := range listed {
		for _, key := range []string{"Size", "VirtualSize"} {
			if size, ok := image.Get(key).(int); ok {
				image.Set(key+"_Human", humanSize(size))
			}
		}
	}
	return s.byID(ctx, docker.Image, listed, a.Verbose)
}

func humanSize(bytes int) string {
	size, spelt := float64(bytes), fmt.Sprintf("%d bytes", bytes)
	for _, unit := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size /= 1024; size >= 1 {
			spelt = fmt.Sprintf("%.1f %s", size, unit)
		}
	}
	return spelt
}

func (s Session) listTags(ctx context.Context, _ fn.NoArgs) (tags []string, _ error) {
	listed, err := s.List(ctx, "/images/json", nil)
	for _, image := range listed {
		for _, tag := range tagsOf(image) {
			tags = append(tags, value.Str(tag))
		}
	}
	slices.Sort(tags)
	return tags, err
}

func (s Session) resolveID(ctx context.Context, a nameArgs) (value.Value, error) {
	image, err := s.Find(ctx, docker.Image, a.Name)
	return cmp.Or[value.Value](image.Get("Id"), false), err
}

type resolveTagArgs struct {
	nameArgs
	All bool `arg:"all,keyword" doc:"Return all its tags."`
}

func (s Session) resolveTag(ctx context.Context, a resolveTagArgs) (value.Value, error) {
	image, err := s.Find(ctx, docker.Image, a.Name)
	if image == nil {
		return false, err
	}
	tags := tagsOf(image)
	if len(tags) == 0 {
		tags = append(tags, image.Get("Id"))
	}
	if a.All {
		return value.NewList(tags...), nil
	}
	return tags[0], nil
}

type responseArgs struct {
	Messages bool `arg:"api_response" doc:"Add the daemon's messages, as API_Response."`
}

func (a responseArgs) result(p docker.Progress, err error) (*value.Dict, error) {
	if err == nil && a.Messages {
		p.Result.Set("API_Response", value.NewList(p.Messages...))
	}
	return p.Result, err
}

type transferArgs struct {
	Image    string `arg:"image,required" doc:"The image."`
	Insecure bool   `arg:"insecure_registry,unsupported"`
	responseArgs
	Timeout time.Duration `arg:"client_timeout" default:"60" doc:"Needs no effect: a transfer has no time limit."`
}

func (s Session) pull(ctx context.Context, a transferArgs) (*value.Dict, error) {
	return a.result(s.Pull(ctx, a.Image, ""))
}

func (s Session) push(ctx context.Context, a transferArgs) (*value.Dict, error) {
	return a.result(s.Push(ctx, a.Image))
}

type loginArgs struct {
	Registries []string `arg:",rest" doc:"The registries, with hub for Docker's own. By default, all."`
}

func (s Session) login(ctx context.Context, a loginArgs) (*value.Dict, error) {
	known, err := s.Logins(ctx)
	if len(a.Registries) == 0 {
		a.Registries = known.Names()
	}
	results, failures := value.NewDict(0), value.NewList()
	for _, registry := range a.Registries {
		failure := s.LogIn(ctx, registry)
		if results.Set(registry, failure == nil); failure != nil {
			failures.Append(failure.Error())
			s.Job.SetRetcode(1)
		}
	}
	return value.DictOf("retcode", min(len(failures.Items), 1), "Errors", failures, "Results", results), err
}

type buildArgs struct {
	Path       string `arg:"path,required" doc:"The folder to build in, or a URL."`
	Repository string `arg:"repository" doc:"The image's name."`
	Tag        string `arg:"tag" default:"latest" doc:"Its tag."`
	Cache      bool   `arg:"cache" default:"true" doc:"Use the layers of earlier builds."`
	Remove     bool   `arg:"rm" default:"true" doc:"Remove the build's containers."`
	responseArgs
	File       value.Value `arg:"fileobj,unsupported"`
	Dockerfile string      `arg:"dockerfile" doc:"The Dockerfile's path in the folder."`
	Args       *value.Dict `arg:"buildargs" doc:"Values for its ARG lines."`
}

func (s Session) build(ctx context.Context, a buildArgs) (*value.Dict, error) {
	b := docker.Build{Path: a.Path, Dockerfile: a.Dockerfile, Cache: a.Cache, RemoveContainers: a.Remove, Args: a.Args}
	if a.Repository != "" {
		b.Image = a.Repository + ":" + a.Tag
	}
	return a.result(s.Build(ctx, b))
}

type tagArgs struct {
	Repository string `arg:"repository,required" doc:"The image's new name."`
	Tag        string `arg:"tag" default:"latest" doc:"Its tag."`
}

type importArgs struct {
	Source string `arg:"source,required" doc:"A tar archive: a path, or a salt:// or web address."`
	tagArgs
	responseArgs
}

func (s Session) importFiles(ctx context.Context, a importArgs) (result *value.Dict, _ error) {
	err := s.Reading(ctx, a.Source, "", func(archive *io.SectionReader) (err error) {
		result, err = a.result(s.Import(ctx, archive, a.Repository, a.Tag))
		return err
	})
	return result, err
}

type loadArgs struct {
	Path       string `arg:"path,required" doc:"The archive: a path, or a salt:// or web address."`
	Repository string `arg:"repository" doc:"A further name for the image in it."`
	Tag        string `arg:"tag" default:"latest" doc:"The tag of that name."`
}

func (s Session) load(ctx context.Context, a loadArgs) (*value.Dict, error) {
	return s.LoadFrom(ctx, a.Path, "", a.Repository, a.Tag)
}

// LoadFrom is Load for an archive that has to be fetched.
func (s Session) LoadFrom(ctx context.Context, url, saltenv, repository, tag string) (result *value.Dict, _ error) {
	err := s.Reading(ctx, url, saltenv, func(archive *io.SectionReader) (err error) {
		result, err = s.Load(ctx, archive, repository, tag)
		result.Set("Path", url)
		return err
	})
	return result, err
}

type commitArgs struct {
	nameArgs
	tagArgs
	Message string `arg:"message" doc:"A comment for the image's history."`
	Author  string `arg:"author" doc:"Its author."`
}

func (s Session) commit(ctx context.Context, a commitArgs) (*value.Dict, error) {
	began := time.Now()
	made, err := s.Await(ctx, docker.Request{Method: "POST", Path: "/commit", JSON: value.NewDict(0),
		Query: docker.Query("container", a.Name, "repo", a.Repository, "tag", a.Tag, "comment", a.Message, "author", a.Author)})
	return value.DictOf("Time_Elapsed", time.Since(began).Seconds(), "Id", docker.AsDict(made).Get("Id")), err
}

type retagArgs struct {
	nameArgs
	tagArgs
	Force bool `arg:"force" doc:"Needs no effect: Docker always moves a tag."`
}

func (s Session) tag(ctx context.Context, a retagArgs) (bool, error) {
	return true, s.Tag(ctx, a.Name, a.Repository, a.Tag)
}

type removeImagesArgs struct {
	Names []string `arg:",rest" doc:"The images."`
	Force bool     `arg:"force,keyword" doc:"Even if a stopped container uses one."`
	Prune bool     `arg:"prune,keyword" default:"true" doc:"Also remove their parents that have no tag."`
}

func (s Session) removeImages(ctx context.Context, a removeImagesArgs) (*value.Dict, error) {
	result, err := s.RemoveImages(ctx, a.Names, a.Force, !a.Prune)
	if result.Set("retcode", 0); err != nil {
		failures := value.NewList()
		for _, failure := range diag.Split(err) {
			failures.Append(failure.Error())
		}
		result.Update(value.DictOf("retcode", 1, "Errors", failures))
		s.Job.SetRetcode(1)
	}
	return result, nil
}

type danglingArgs struct {
	Prune bool `arg:"prune" doc:"Remove them."`
	Force bool `arg:"force" doc:"Even if a stopped container uses one."`
}

func (s Session) dangling(ctx context.Context, a danglingArgs) (value.Value, error) {
	listed, err := s.List(ctx, "/images/json", docker.Query("filters", docker.Filters(value.DictOf("dangling", true))))
	ids, fates := value.NewList(), value.NewDict(0)
	for _, image := range listed {
		if ids.Append(image.Get("Id")); !a.Prune {
			continue
		}
		removed, failure := s.RemoveImages(ctx, []string{image.Text("Id")}, a.Force, false)
		if fates.Set(image.Get("Id"), value.DictOf("Removed", removed)); failure != nil {
			fates.Set(image.Get("Id"), value.DictOf("Removed", false, "Comment", failure.Error()))
		}
	}
	if a.Prune {
		return fates, err
	}
	return ids, err
}
