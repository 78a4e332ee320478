package kube

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

const (
	// watchSeconds is how long one watch lasts, and so how long a dead connection can go unnoticed.
	watchSeconds = 240
	longestPause = 30 * time.Second
)

// A Follower is told of the objects that a label selector matches, from one goroutine.
type Follower struct {
	// All gives the whole set, at first and whenever changes may have been missed.
	All func([]*value.Dict)
	// One tells of a change. An object that no longer matches is gone too.
	One func(object *value.Dict, gone bool)
	// Trouble tells of a failure, after which it tries again. nil tells that the server answers.
	Trouble func(error)
}

// Follow lists and watches until ctx ends.
func (c *Client) Follow(ctx context.Context, all Ref, selector string, f Follower) {
	var version string
	for delay := time.Second; ; {
		var err error
		if version == "" {
			var objects []*value.Dict
			if objects, version, err = c.List(ctx, all, selector); err == nil {
				f.All(objects)
			}
		}
		if err == nil {
			err = c.watch(ctx, all, selector, &version, f)
		}
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			delay = time.Second
		case HasStatus(err, http.StatusGone): // the server no longer has the changes since version
			version, delay = "", time.Second
		default:
			f.Trouble(err)
			version, delay = "", min(2*delay, longestPause)
		}
		if !pause(ctx, delay) {
			return
		}
	}
}

func (c *Client) watch(ctx context.Context, all Ref, selector string, version *string, f Follower) error {
	ctx, cancel := context.WithTimeout(ctx, watchSeconds*time.Second+requestTimeout)
	defer cancel()
	response, err := c.open(ctx, request{method: http.MethodGet, path: all.collection(), query: url.Values{"watch": {"true"},
		"labelSelector": {selector}, "resourceVersion": {*version}, "allowWatchBookmarks": {"true"}, "timeoutSeconds": {strconv.Itoa(watchSeconds)}}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	f.Trouble(nil)
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		event, err := json.Load(line, nil)
		kind, object := AsDict(event).Text("type"), AsDict(event).Dict("object")
		if status, _ := object.Get("code").(int); err != nil || kind == "ERROR" {
			return cmp.Or[error](err, &Error{status, object.Text("message")})
		}
		if *version = versionOf(object); kind != "BOOKMARK" {
			f.One(object, kind == "DELETED")
		}
	}
}
