package docker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// An apiVersion is the number after "1.".
type apiVersion int

const (
	// usualAPI is the latest version whose replies have all that Salt's functions return.
	usualAPI apiVersion = 44
	// endpointsOnlyAPI is the first that passes over a container's own MacAddress.
	endpointsOnlyAPI apiVersion = 52
)

func (v apiVersion) String() string { return "1." + strconv.Itoa(int(v)) }

func parseVersion(text string) (apiVersion, error) {
	digits, ok := strings.CutPrefix(text, "1.")
	n, err := strconv.Atoi(digits)
	if !ok || err != nil {
		return 0, fmt.Errorf("'%s' is no version of Docker's API: set docker.version to auto, or in quotes to one such as '1.40'", text)
	}
	return apiVersion(n), nil
}

// agree settles the versions to speak, by the setting docker.version.
func (c *Client) agree(ctx context.Context, fixed string) (err error) {
	if fixed != "" && fixed != "auto" {
		c.version, err = parseVersion(fixed)
		c.newest = c.version
		return err
	}
	about, err := c.Get(ctx, "/version", nil)
	if err != nil {
		return err
	}
	oldest, _ := parseVersion(about.Text("MinAPIVersion")) // not every daemon tells
	c.newest, err = parseVersion(about.Text("ApiVersion"))
	c.version = min(c.newest, max(usualAPI, oldest))
	return err
}

// A need is a setting that older versions lack. Most of them pass over it without a word.
type need struct {
	setting string
	since   apiVersion
	used    bool
}

// meeting returns a client that speaks a version with all the settings that are used.
func (c *Client) meeting(needs ...need) (*Client, error) {
	other := *c
	for _, n := range needs {
		if n.used && n.since > c.newest {
			return nil, fmt.Errorf("%s needs Docker's API %v, and the daemon or docker.version stops at %v: raise that, or drop the setting", n.setting, n.since, c.newest)
		} else if n.used {
			other.version = max(other.version, n.since)
		}
	}
	return &other, nil
}

func (s *Spec) needs() []need {
	inMounts := func(field string) bool {
		return slices.ContainsFunc(value.Listed(s.fields.Get("HostConfig.Mounts")), func(mount value.Value) bool { return value.Truthy(at(AsDict(mount), field)) })
	}
	ofImage := func(mount value.Value) bool { return AsDict(mount).Text("Type") == "image" }
	return []need{
		{"platform", 41, s.Platform != ""},
		{"cgroupns", 41, s.fields.Has("HostConfig.CgroupnsMode")},
		{"a mount's CreateMountpoint", 42, inMounts("BindOptions.CreateMountpoint")},
		{"Annotations", 43, value.Truthy(s.fields.Get("HostConfig.Annotations"))},
		{"a healthcheck's start_interval", 44, value.Truthy(s.fields.Dict("Config.Healthcheck").Get("StartInterval"))},
		{"a mount's ReadOnlyForceRecursive", 44, inMounts("BindOptions.ReadOnlyForceRecursive")},
		{"a mount's Subpath", 45, inMounts("VolumeOptions.Subpath")},
		{"a mount's TmpfsOptions.Options", 46, inMounts("TmpfsOptions.Options")},
		{"a mount of an image", 48, slices.ContainsFunc(value.Listed(s.fields.Get("HostConfig.Mounts")), ofImage)},
	}
}

func endpointNeed(endpoint *value.Dict) need {
	return need{"mac_address on a network", 54, endpoint.Text("MacAddress") != ""}
}

// moveMACAddress gives a new container's address to its first endpoint.
func moveMACAddress(body *value.Dict) {
	if address, given := body.Delete("MacAddress"); given {
		network := cmp.Or(body.Dict("HostConfig").Text("NetworkMode"), "default")
		body.Set("NetworkingConfig", value.DictOf("EndpointsConfig", value.DictOf(network, value.DictOf("MacAddress", address))))
	}
}
