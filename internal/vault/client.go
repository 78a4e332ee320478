package vault

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/value"
)

// Client is a Vault and a supply of tokens for it. It is safe for concurrent use.
type Client struct {
	obtain func(context.Context) (*token, error)

	mu     sync.Mutex
	held   *token
	mounts map[string]bool // whether each is version 2 of the KV engine
}

type token struct {
	*server
	text string
	uses int // that are left, or 0 for any number
}

// take returns a token, and whether it is new. Looking up a mount spends no use.
func (c *Client) take(ctx context.Context, spend bool) (t *token, fresh bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if fresh = c.held == nil; fresh {
		if c.held, err = c.obtain(ctx); err != nil {
			// Not wrapped: a failed login says nothing about a secret.
			return nil, false, errors.New("cannot get a token for Vault: " + err.Error())
		}
	}
	if t = c.held; spend && t.uses > 0 {
		if t.uses--; t.uses == 0 {
			c.held = nil
		}
	}
	return t, fresh, nil
}

const mountsPath = "sys/internal/ui/mounts/"

// call tries a new token if an old one is refused, as it may have expired.
func (c *Client) call(ctx context.Context, method, path string, body *value.Dict) (*value.Dict, error) {
	for retried := false; ; retried = true {
		t, fresh, err := c.take(ctx, !strings.HasPrefix(path, mountsPath))
		if err != nil {
			return nil, err
		}
		reply, err := t.call(ctx, t.text, method, path, body)
		if fresh || retried || !errors.Is(err, ErrDenied) {
			return reply, err
		}
		c.mu.Lock()
		if c.held == t {
			c.held = nil
		}
		c.mu.Unlock()
	}
}

// mountOf returns the mount of a path in version 2 of the KV engine, and "" for any other path.
func (c *Client) mountOf(ctx context.Context, path string) (string, error) {
	c.mu.Lock()
	for mount, versioned := range c.mounts {
		if strings.HasPrefix(path+"/", mount) {
			c.mu.Unlock()
			return mountIf(versioned, mount), nil
		}
	}
	c.mu.Unlock()
	bare, _, _ := strings.Cut(path, "?")
	reply, err := c.call(ctx, http.MethodGet, mountsPath+bare, nil)
	if errors.Is(err, ErrDenied) {
		return "", fmt.Errorf("%s in Vault: %w, or nothing is mounted there", path, ErrDenied)
	} else if err != nil {
		return "", err
	}
	data := reply.Dict("data")
	mount, versioned := data.Text("path"), data.Dict("options").Text("version") == "2"
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mounts == nil {
		c.mounts = map[string]bool{}
	}
	c.mounts[mount] = versioned
	return mountIf(versioned, mount), nil
}

func mountIf(versioned bool, mount string) string {
	if versioned {
		return mount
	}
	return ""
}

// locate gives a secret's path in the API, where version 2 has a section such as data after the mount.
func (c *Client) locate(ctx context.Context, path, section string) (_ string, versioned bool, err error) {
	path = strings.Trim(path, "/")
	mount, err := c.mountOf(ctx, path)
	if mount == "" {
		return path, false, err
	}
	rest := strings.TrimPrefix(path+"/", mount)
	if first, after, _ := strings.Cut(rest, "/"); first == "data" || first == "metadata" {
		rest = after // as Salt does, take a path that has its section already
	}
	return mount + section + "/" + strings.TrimSuffix(rest, "/"), true, nil
}

// Read returns a secret's keys and values, and the whole of Vault's data, which has metadata too in version 2.
func (c *Client) Read(ctx context.Context, path string) (secret, whole *value.Dict, err error) {
	path, versioned, err := c.locate(ctx, path, "data")
	if err != nil {
		return nil, nil, err
	}
	reply, err := c.call(ctx, http.MethodGet, path, nil)
	if whole = reply.Dict("data"); versioned {
		return whole.Dict("data").Clone(), whole, err
	}
	return whole.Clone(), whole, err
}

// Write replaces a secret, and returns the data of Vault's answer, or nil.
func (c *Client) Write(ctx context.Context, path string, secret *value.Dict) (*value.Dict, error) {
	path, versioned, err := c.locate(ctx, path, "data")
	if err != nil {
		return nil, err
	}
	if secret = secret.Clone(); versioned {
		secret = value.DictOf("data", secret)
	}
	reply, err := c.call(ctx, http.MethodPost, path, secret)
	return reply.Dict("data"), err
}

// List returns {keys: [...]} for a folder.
func (c *Client) List(ctx context.Context, path string) (*value.Dict, error) {
	path, _, err := c.locate(ctx, path, "metadata")
	if err != nil {
		return nil, err
	}
	reply, err := c.call(ctx, "LIST", path, nil)
	return reply.Dict("data"), err
}

// Delete deletes a secret, or its latest version.
func (c *Client) Delete(ctx context.Context, path string) error {
	path, _, err := c.locate(ctx, path, "data")
	if err == nil {
		_, err = c.call(ctx, http.MethodDelete, path, nil)
	}
	return err
}

// Destroy removes versions of a secret for good.
func (c *Client) Destroy(ctx context.Context, path string, versions []value.Value) error {
	path, versioned, err := c.locate(ctx, path, "destroy")
	if err != nil {
		return err
	} else if !versioned {
		return fmt.Errorf("%s in Vault has no versions to destroy: delete it", path)
	}
	_, err = c.call(ctx, http.MethodPost, path, value.DictOf("versions", value.NewList(versions...)))
	return err
}

// Deferred returns a client that becomes the one that open gives, once it is first used.
func Deferred(open func() (*Client, error)) *Client {
	opened := sync.OnceValues(open)
	return &Client{obtain: func(ctx context.Context) (*token, error) {
		c, err := opened()
		if err != nil {
			return nil, err
		}
		return c.obtain(ctx)
	}}
}
