// Package openstack is the driver for OpenStack.
package openstack

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

const (
	patience = 20 * time.Minute
	interval = 3 * time.Second
)

type siteOptions struct {
	Cloud     string      `arg:"cloud"`
	Auth      *value.Dict `arg:"auth"`
	AuthType  string      `arg:"auth_type" default:"password"`
	Region    string      `arg:"region_name"`
	Interface string      `arg:"interface"`
	Verify    bool        `arg:"verify" default:"true"`
	CACert    string      `arg:"cacert"`
}

func (o *siteOptions) Check(settings *value.Dict) error {
	keys := strings.Fields(`auth_url username user_id password token project_name project_id user_domain_name user_domain_id project_domain_name
		project_domain_id domain_name domain_id application_credential_id application_credential_name application_credential_secret`)
	for _, key := range o.Auth.Names() {
		if !slices.Contains(keys, key) {
			return driver.Wrong(settings, "auth", "has the key '%s', which Brine does not support", key).Suggest(key, keys)
		}
	}
	switch {
	case o.Cloud == "" && o.Auth == nil:
		return driver.Wrong(settings, "auth", "or the option 'cloud' is missing")
	case o.Cloud != "" && o.Auth != nil:
		return driver.Wrong(settings, "auth", "does not go with the option 'cloud'")
	case !slices.Contains([]string{"password", "token", "applicationcredential"}, strings.TrimPrefix(o.AuthType, "v3")):
		return driver.Wrong(settings, "auth_type", "must be password, token or v3applicationcredential")
	}
	return nil
}

type site struct {
	provider  *gophercloud.ProviderClient
	endpoints gophercloud.EndpointOpts
	compute   *gophercloud.ServiceClient
}

// Kind returns the driver.
func Kind() driver.Kind {
	return driver.Kind{
		Name: "openstack", Site: bind.SignatureOf[siteOptions](), Machine: bind.SignatureOf[machineOptions](), Secret: []string{"auth:token"},
		UserDataLimit: base64.StdEncoding.DecodedLen(65535), Open: open,
	}
}

func open(ctx context.Context, settings *value.Dict, _ driver.Minions) (driver.Driver, error) {
	var o siteOptions
	if err := bind.Decode(settings, &o); err != nil {
		return nil, err
	}
	sources, err := o.sources()
	if err != nil {
		return nil, err
	}
	login, endpoints, security, err := clouds.Parse(sources...)
	if err != nil {
		return nil, err
	}
	s := &site{endpoints: endpoints}
	if s.provider, err = openstack.NewClient(login.IdentityEndpoint); err != nil {
		return nil, err
	}
	s.provider.HTTPClient = http.Client{Timeout: 5 * time.Minute, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: security}}
	s.provider.RetryBackoffFunc, s.provider.MaxBackoffRetries = backOff, 10
	if login.UserID != "" || login.TokenID != "" && login.Password == "" {
		// Either says who the user is. The SDK copies domain_name here even so, and then refuses it; the scope keeps its own.
		login.Username, login.DomainID, login.DomainName = "", "", ""
	}
	login.AllowReauth = login.TokenID == ""
	if err := openstack.Authenticate(ctx, s.provider, login); err != nil {
		return nil, err
	}
	s.compute, err = openstack.NewComputeV2(s.provider, endpoints)
	return s, err
}

// sources are a cloud in clouds.yaml, or else one that is made of the option auth.
func (o siteOptions) sources() ([]clouds.ParseOption, error) {
	sources := []clouds.ParseOption{clouds.WithCloudName(cmp.Or(o.Cloud, "own")), clouds.WithRegion(o.Region), clouds.WithEndpointType(o.Interface), clouds.WithCACertPath(o.CACert)}
	if !o.Verify {
		sources = append(sources, clouds.WithInsecure(true))
	}
	if o.Auth == nil {
		return sources, nil
	}
	text, err := json.Dump(value.DictOf("clouds", value.DictOf("own", value.DictOf("auth", value.From(driver.Texts(o.Auth))))), json.Style{})
	return append(sources, clouds.WithCloudsYAML(strings.NewReader(text)), clouds.WithSecureYAML(strings.NewReader("clouds: {}"))), err
}

// backOff waits after a 429, which the SDK does not retry by itself.
func backOff(ctx context.Context, refusal *gophercloud.ErrUnexpectedResponseCode, _ error, attempt uint) error {
	pause := min(time.Second<<attempt/2, time.Minute)
	if seconds, err := strconv.Atoi(refusal.ResponseHeader.Get("Retry-After")); err == nil {
		pause = time.Duration(seconds) * time.Second
	}
	return driver.Sleep(ctx, pause)
}

// all returns the items of every page.
func all[T any](ctx context.Context, pages pagination.Pager, extract func(pagination.Page) ([]T, error)) (items []T, _ error) {
	err := pages.EachPage(ctx, func(_ context.Context, page pagination.Page) (bool, error) {
		more, err := extract(page)
		items = append(items, more...)
		return true, err
	})
	return items, err
}

func (s *site) Machines(ctx context.Context, name string) (machines []driver.Machine, _ error) {
	found, err := all(ctx, servers.List(s.compute, servers.ListOpts{Name: regexp.QuoteMeta(name)}), servers.ExtractServers)
	for _, server := range found {
		machines = append(machines, machine(server))
	}
	return machines, err
}

func machine(server servers.Server) driver.Machine {
	image, _ := server.Image["id"].(string)
	flavor, _ := server.Flavor["id"].(string)
	m := driver.Machine{
		Name: server.Name, ID: server.ID, Image: image, Size: flavor, State: server.Status,
		Phase:   map[string]driver.Phase{"ACTIVE": driver.Running, "SHUTOFF": driver.Stopped, "ERROR": driver.Broken}[server.Status],
		Details: value.DictOf("metadata", value.From(server.Metadata), "key_name", server.KeyName, "availability_zone", server.AvailabilityZone, "fault", server.Fault.Message),
	}
	for _, network := range slices.Sorted(maps.Keys(server.Addresses)) {
		items, _ := server.Addresses[network].([]any)
		for _, item := range items {
			entry, _ := item.(map[string]any)
			if address, _ := entry["addr"].(string); entry["OS-EXT-IPS:type"] == "floating" {
				m.Public, m.Parts = append(m.Public, address), append(m.Parts, "address "+address)
			} else {
				m.AddAddress(address)
			}
		}
	}
	for _, volume := range server.AttachedVolumes {
		m.Parts = append(m.Parts, "volume "+volume.ID)
	}
	return m
}

// await polls a server, as Nova has no operations to wait for. A server that has gone has the status DELETED.
func (s *site) await(ctx context.Context, id, status string) error {
	return driver.Await(ctx, patience, interval, func() (bool, error) {
		server, err := servers.Get(ctx, s.compute, id).Extract()
		switch {
		case gophercloud.ResponseCodeIs(err, http.StatusNotFound) && status == "DELETED":
			return true, nil
		case err != nil:
			return false, err
		case server.Status == "ERROR" && server.TaskState == "":
			return false, fmt.Errorf("its status is ERROR: %s", server.Fault.Message)
		}
		return strings.TrimPrefix(server.Status, "SOFT_") == status && server.TaskState == "", nil
	})
}

func (s *site) Destroy(ctx context.Context, m driver.Machine) ([]string, error) {
	gone, err := s.passingVolumes(ctx, m.ID)
	if err == nil {
		err = servers.Delete(ctx, s.compute, m.ID).ExtractErr()
	}
	if err == nil {
		err = s.await(ctx, m.ID, "DELETED")
	}
	if err != nil {
		return nil, err
	}
	gone = append(gone, s.releaseAddresses(ctx, m)...)
	return slices.DeleteFunc(slices.Clone(m.Parts), func(part string) bool { return slices.Contains(gone, part) }), nil
}

// passingVolumes returns those that Nova deletes with a server.
func (s *site) passingVolumes(ctx context.Context, id string) (parts []string, _ error) {
	var server struct {
		Volumes []struct {
			ID   string `json:"id"`
			Goes bool   `json:"delete_on_termination"`
		} `json:"os-extended-volumes:volumes_attached"`
	}
	newer := *s.compute
	newer.Microversion = "2.3" // the first that says
	err := servers.Get(ctx, &newer, id).ExtractInto(&server)
	for _, volume := range server.Volumes {
		if volume.Goes {
			parts = append(parts, "volume "+volume.ID)
		}
	}
	return parts, err
}

func (s *site) Power(ctx context.Context, m driver.Machine, action driver.Action) (err error) {
	status := "ACTIVE"
	switch action {
	case driver.Start:
		err = servers.Start(ctx, s.compute, m.ID).ExtractErr()
	case driver.Stop:
		status, err = "SHUTOFF", servers.Stop(ctx, s.compute, m.ID).ExtractErr()
	case driver.Reboot:
		err = servers.Reboot(ctx, s.compute, m.ID, servers.RebootOpts{Type: servers.SoftReboot}).ExtractErr()
	}
	if err != nil {
		return err
	}
	return s.await(ctx, m.ID, status)
}
