package pillar

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

type netboxArgs struct {
	URL       string `arg:"api_url,required" doc:"Such as https://netbox.example.com/api/."`
	Token     string `arg:"api_token,required" doc:"A token that may read."`
	Devices   bool   `arg:"devices" default:"true" doc:"Look among devices."`
	Machines  bool   `arg:"virtual_machines" doc:"Look among virtual machines."`
	Ports     bool   `arg:"interfaces" doc:"Add the interfaces."`
	Addresses bool   `arg:"interface_ips" doc:"Add each interface's addresses."`
	Site      bool   `arg:"site_details" default:"true" doc:"Add all that is known of the site."`
	Prefixes  bool   `arg:"site_prefixes" default:"true" doc:"Add the site's prefixes."`
	Connected bool   `arg:"connected_devices" doc:"Add the devices at the other end of the interfaces."`
	Proxy     bool   `arg:"proxy_return" default:"true" doc:"Add the key proxy, if the platform has a NAPALM driver."`
	ProxyUser string `arg:"proxy_username" doc:"The user name under proxy."`
	PageSize  int    `arg:"api_query_result_limit" doc:"How many objects to ask for at once."`
}

// netbox asks about one minion.
type netbox struct {
	netboxArgs
	build *build
}

// A nodeKind is a device or a virtual machine, by NetBox's names.
type nodeKind struct{ name, app, field string }

func (b *build) netbox(ctx context.Context, a netboxArgs, _ *value.Dict) (value.Value, error) {
	if a.Ports = a.Ports || a.Connected; a.Addresses && !a.Ports {
		return nil, errors.New("interface_ips needs interfaces")
	} else if !a.Devices && !a.Machines {
		return nil, errors.New("it needs devices or virtual_machines")
	}
	ctx, cancel := context.WithTimeout(ctx, httpPatience)
	defer cancel()
	n := netbox{a, b}
	node, kind, err := n.find(ctx, b.req.ID)
	if node == nil {
		return nil, err
	}
	pillar := value.DictOf("netbox", node)
	return pillar, errors.Join(n.addInterfaces(ctx, node, kind), n.addSite(ctx, node), n.addProxy(ctx, node, pillar))
}

func (n netbox) get(ctx context.Context, path string) (*value.Dict, error) {
	scheme := "Token "
	if strings.HasPrefix(n.Token, "nbt_") { // version 2
		scheme = "Bearer "
	}
	header := http.Header{"Authorization": {scheme + n.Token}, "Accept": {"application/json"}}
	reply, err := n.build.getJSON(ctx, http.DefaultClient, strings.TrimRight(n.URL, "/")+"/"+path, header)
	object, ok := reply.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("%s gave %s, not an object", path, value.TypeName(reply))
	}
	return object, err
}

func (n netbox) details(ctx context.Context, endpoint string, brief *value.Dict) (*value.Dict, error) {
	return n.get(ctx, endpoint+"/"+escape(value.Str(brief.Get("id")))+"/")
}

// list reads every page. Of the link to the next it takes only the query, so that the token goes to api_url alone.
func (n netbox) list(ctx context.Context, endpoint, filter string, wanted value.Value) ([]*value.Dict, error) {
	query := filter + "=" + escape(value.Str(wanted))
	if n.PageSize > 0 {
		query += "&limit=" + strconv.Itoa(n.PageSize)
	}
	var all []*value.Dict
	for seen := map[string]bool{}; query != ""; {
		page, err := n.get(ctx, endpoint+"/?"+query)
		if err != nil {
			return nil, err
		}
		next, err := url.Parse(page.Text("next"))
		if err != nil || seen[query] || !page.Has("results") {
			return nil, fmt.Errorf("%s is not paged as NetBox's lists are: check api_url", endpoint)
		}
		for _, item := range value.Listed(page.Get("results")) {
			object, _ := item.(*value.Dict)
			all = append(all, object.Clone())
		}
		seen[query], query = true, next.RawQuery
	}
	return all, nil
}

// find returns nil for a minion that NetBox does not know.
func (n netbox) find(ctx context.Context, id string) (node *value.Dict, kind nodeKind, err error) {
	var kinds []nodeKind
	if n.Devices {
		kinds = append(kinds, nodeKind{"device", "dcim", "device"})
	}
	if n.Machines {
		kinds = append(kinds, nodeKind{"virtual-machine", "virtualization", "virtual_machine"})
	}
	for _, k := range kinds {
		found, err := n.list(ctx, k.app+"/"+k.name+"s", "name", id)
		if err != nil {
			return nil, kind, err
		}
		for _, each := range found {
			if !strings.EqualFold(each.Text("name"), id) {
				continue // NetBox drops a filter that it finds blank, and trims one with spaces
			} else if node != nil {
				return nil, kind, fmt.Errorf("NetBox has more than one device or virtual machine named %s", id)
			}
			node, kind = each, k
			node.Set("node_type", k.name)
		}
	}
	return node, kind, nil
}

func (n netbox) addInterfaces(ctx context.Context, node *value.Dict, kind nodeKind) error {
	if !n.Ports {
		return nil
	}
	ports, err := n.list(ctx, kind.app+"/interfaces", kind.field+"_id", node.Get("id"))
	var addresses []*value.Dict
	if err == nil && n.Addresses {
		addresses, err = n.list(ctx, "ipam/ip-addresses", kind.field+"_id", node.Get("id"))
	}
	if err != nil {
		return err
	}
	byPort := map[string][]*value.Dict{}
	for _, address := range addresses {
		port := value.Str(address.Get("assigned_object_id"))
		byPort[port] = append(byPort[port], address)
	}
	for _, port := range ports {
		if len(addresses) > 0 {
			port.Set("ip_addresses", without(byPort[value.Str(port.Get("id"))], "assigned_object_type", "assigned_object_id", "assigned_object"))
		}
	}
	node.Set("interfaces", without(ports, kind.field))
	return n.addConnected(ctx, node, ports)
}

func (n netbox) addConnected(ctx context.Context, node *value.Dict, ports []*value.Dict) error {
	if !n.Connected {
		return nil
	}
	connected := &value.Dict{}
	for _, port := range ports {
		for _, item := range value.Listed(port.Get("connected_endpoints")) {
			end, _ := item.(*value.Dict)
			if peer := end.Dict("device"); peer != nil && !connected.Has(peer.Get("id")) {
				device, err := n.details(ctx, "dcim/devices", peer)
				if err != nil {
					return err
				}
				connected.Set(peer.Get("id"), device)
			}
		}
	}
	node.Set("connected_devices", connected)
	return nil
}

func (n netbox) addSite(ctx context.Context, node *value.Dict) (err error) {
	site := node.Dict("site")
	if site != nil && n.Site {
		if site, err = n.details(ctx, "dcim/sites", site); err != nil {
			return err
		}
		node.Set("site", site)
	}
	if site != nil && n.Prefixes {
		var prefixes []*value.Dict
		prefixes, err = n.list(ctx, "ipam/prefixes", "site_id", site.Get("id"))
		site.Set("prefixes", without(prefixes, "site"))
	}
	return err
}

func (n netbox) addProxy(ctx context.Context, node, pillar *value.Dict) error {
	if !n.Proxy || node.Dict("platform") == nil || node.Dict("primary_ip") == nil {
		return nil
	}
	platform, err := n.details(ctx, "dcim/platforms", node.Dict("platform"))
	if platform.Text("napalm_driver") == "" {
		return err
	}
	host, _, _ := strings.Cut(node.Dict("primary_ip").Text("address"), "/")
	proxy := value.DictOf("host", host, "driver", platform.Get("napalm_driver"), "proxytype", "napalm")
	if n.ProxyUser != "" {
		proxy.Set("username", n.ProxyUser)
	}
	pillar.Set("proxy", proxy)
	return nil
}

// without lists objects, less the keys that only repeat what they are listed under.
func without(objects []*value.Dict, keys ...string) *value.List {
	list := value.NewList()
	for _, object := range objects {
		for _, key := range keys {
			object.Delete(key)
		}
		list.Items = append(list.Items, object)
	}
	return list
}
