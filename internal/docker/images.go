package docker

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// Progress is the messages of a long request, with the result that Salt makes of them.
type Progress struct {
	Result   *value.Dict
	Messages []value.Value
}

// follow reads a reply that is a message a line. A failure comes as one of those, after a status of success.
func (c *Client) follow(ctx context.Context, r Request, heed func(message, result *value.Dict)) (Progress, error) {
	began, p := time.Now(), Progress{Result: value.NewDict(0)}
	r.Method = http.MethodPost
	body, err := c.Open(ctx, r)
	if err != nil {
		return p, err
	}
	defer body.Close()
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if strings.TrimSpace(line) == "" && errors.Is(err, io.EOF) {
			p.Result.Set("Time_Elapsed", time.Since(began).Seconds())
			return p, nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return p, err
		}
		parsed, err := json.Load(line, nil)
		message := AsDict(parsed)
		if failure := cmp.Or(message.Dict("errorDetail").Text("message"), message.Text("error")); err != nil || failure != "" {
			return p, cmp.Or(err, errors.New(failure))
		}
		if message.Dict("progressDetail").Len() == 0 {
			p.Messages = append(p.Messages, message)
			heed(message, p.Result)
		}
	}
}

func noteLayers(message, result *value.Dict) {
	status := message.Text("status")
	if summary, ok := strings.CutPrefix(status, "Status: "); ok {
		result.Set("Status", summary)
	}
	fates := map[string]string{"Already exists": "Already_Pulled", "Pull complete": "Pulled", "Layer already exists": "Already_Pushed", "Pushed": "Pushed"}
	if fate := fates[status]; fate != "" {
		layers := result.Dict("Layers").Clone()
		layers.Set(fate, value.NewList(append(value.Listed(layers.Get(fate)), message.Get("id"))...))
		result.Set("Layers", layers)
	}
}

// splitTag parts a reference. It always gives a tag or a digest, as without one the daemon would take every tag.
func splitTag(image string) (repository, tag string) {
	if repository, digest, ok := strings.Cut(image, "@"); ok {
		repository, _ = splitTag(repository)
		return repository, digest
	}
	if repository, tag := cutLast(image); repository != "" && !strings.Contains(tag, "/") {
		return repository, tag
	}
	return image, "latest"
}

// Pull fetches an image, with the login of its registry if there is one. platform is "" for the host's.
func (c *Client) Pull(ctx context.Context, image, platform string) (Progress, error) {
	repository, tag := splitTag(image)
	return c.transfer(ctx, "pull", image, Request{Path: "/images/create", Query: Query("fromImage", repository, "tag", tag, "platform", platform)})
}

// Push sends an image to its registry: every tag of it, if none is named.
func (c *Client) Push(ctx context.Context, image string) (Progress, error) {
	repository, tag := splitTag(image)
	if repository == image {
		tag = ""
	}
	return c.transfer(ctx, "push", image, Request{Path: Image.Path(repository, "/push"), Query: Query("tag", tag)})
}

func (c *Client) transfer(ctx context.Context, verb, image string, r Request) (Progress, error) {
	login, err := c.loginFor(ctx, registryOf(image))
	if err != nil {
		return Progress{}, err
	}
	r.Header = http.Header{"X-Registry-Auth": {authHeader(login)}}
	p, err := c.follow(ctx, r, noteLayers)
	if err != nil {
		return p, fmt.Errorf("cannot %s %s: %w", verb, image, err)
	}
	p.Result.Set("retcode", 0)
	return p, nil
}

// EnsureImage pulls a container's image unless the host has it.
func (c *Client) EnsureImage(ctx context.Context, s *Spec) error {
	found, err := c.Find(ctx, Image, s.Image)
	if err == nil && found == nil {
		_, err = c.Pull(ctx, s.Image, s.Platform)
	}
	return err
}

// Import makes an image of an archive of files.
func (c *Client) Import(ctx context.Context, archive io.Reader, repository, tag string) (Progress, error) {
	r := Request{Path: "/images/create", Query: Query("fromSrc", "-", "repo", repository, "tag", tag), Archive: archive}
	return c.follow(ctx, r, func(message, result *value.Dict) {
		if id := message.Text("status"); strings.HasPrefix(id, "sha256:") {
			result.Update(value.DictOf("Image", repository+":"+tag, "Id", id))
		}
	})
}

// Load takes in an archive that docker save made, and gives the image in it a further name unless repository is "".
func (c *Client) Load(ctx context.Context, archive io.Reader, repository, tag string) (*value.Dict, error) {
	var names []string
	p, err := c.follow(ctx, Request{Path: "/images/load", Query: Query("quiet", true), Archive: archive}, func(message, _ *value.Dict) {
		if heading, name, _ := strings.Cut(message.Text("stream"), ": "); strings.HasPrefix(heading, "Loaded image") {
			names = append(names, strings.TrimSpace(name))
		}
	})
	ids := value.NewSet()
	for _, name := range names {
		image, failure := c.Inspect(ctx, Image, name)
		ids.Add(image.Text("Id"))
		err = cmp.Or(err, failure)
	}
	p.Result.Set("Layers", value.NewList(ids.Items()...))
	switch {
	case err != nil || repository == "":
		return p.Result, err
	case ids.Len() != 1:
		return p.Result, fmt.Errorf("the archive holds %d images, so none was tagged %s:%s", ids.Len(), repository, tag)
	}
	p.Result.Set("Image", repository+":"+tag)
	return p.Result, c.Tag(ctx, names[0], repository, tag)
}

// Tag gives an image a further name.
func (c *Client) Tag(ctx context.Context, image, repository, tag string) error {
	_, err := c.Post(ctx, Image.Path(image, "/tag"), Query("repo", repository, "tag", tag), nil)
	return err
}

// RemoveImages returns {Layers, Tags} for what is gone, even with an error. A name that is one of several only loses its tag.
func (c *Client) RemoveImages(ctx context.Context, names []string, force, keepParents bool) (_ *value.Dict, failures error) {
	layers, tags := value.NewList(), value.NewList()
	for _, name := range names {
		reply, err := c.Delete(ctx, Image, name, Query("force", force, "noprune", keepParents))
		failures = errors.Join(failures, err)
		for _, item := range value.Listed(reply) {
			if id := AsDict(item).Text("Deleted"); id != "" {
				layers.Append(id)
			} else if tag := AsDict(item).Text("Untagged"); !strings.Contains(tag, "@") {
				tags.Append(tag)
			}
		}
	}
	return value.DictOf("Layers", layers, "Tags", tags), failures
}

// FullName adds the tag latest to a name that has none.
func FullName(image string) string {
	if repository, tag := splitTag(image); repository == image {
		return repository + ":" + tag
	}
	return image
}
