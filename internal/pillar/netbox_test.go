package pillar

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

func TestNetBox(t *testing.T) {
	page := func(next, results string) string { return `{"next": ` + next + `, "results": [` + results + `]}` }
	replies := map[string]string{
		"dcim/devices/?name=r%261":              page("null", `{"id": 1, "name": "r&1", "site": {"id": 2}, "platform": {"id": 3}, "primary_ip": {"address": "192.0.2.1/24"}}`),
		"dcim/devices/?name=unknown":            page("null", ""),
		"dcim/devices/?name=twin":               page("null", `{"name": "twin"}, {"name": "twin"}`),
		"dcim/interfaces/?device_id=1":          page(`"https://proxied.invalid/api/dcim/interfaces/?device_id=1&offset=1"`, `{"id": 4, "device": {}}`),
		"dcim/interfaces/?device_id=1&offset=1": page("null", `{"id": 5, "connected_endpoints": [{"device": {"id": 6}}]}`),
		"ipam/ip-addresses/?device_id=1":        page("null", `{"address": "a", "assigned_object_id": 4}`),
		"ipam/prefixes/?site_id=2":              page("null", `{"prefix": "p", "site": {}}`),
		"dcim/devices/6/":                       `{"name": "peer"}`,
		"dcim/sites/2/":                         `{"id": 2, "slug": "s"}`,
		"dcim/platforms/3/":                     `{"napalm_driver": "eos"}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, ok := replies[strings.TrimPrefix(r.RequestURI, "/api/")]
		if !ok || r.Header.Get("Authorization") != "Token t" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, reply)
	}))
	defer server.Close()
	for id, want := range map[string]string{
		"r&1": "{'netbox': {'id': 1, 'name': 'r&1', 'site': {'id': 2, 'slug': 's', 'prefixes': [{'prefix': 'p'}]}, 'platform': {'id': 3}, " +
			"'primary_ip': {'address': '192.0.2.1/24'}, 'node_type': 'device', 'interfaces': [{'id': 4, 'ip_addresses': [{'address': 'a'}]}, " +
			"{'id': 5, 'connected_endpoints': [{'device': {'id': 6}}], 'ip_addresses': []}], 'connected_devices': {6: {'name': 'peer'}}}, " +
			"'proxy': {'host': '192.0.2.1', 'driver': 'eos', 'proxytype': 'napalm'}}",
		"unknown": "None", "twin": "more than one", "denied": "403",
	} {
		b := &build{Compiler: &Compiler{}, req: Request{ID: id}}
		settings := value.DictOf("api_url", server.URL+"/api/", "api_token", "t", "connected_devices", true, "interface_ips", true)
		data, err := bound("netbox", b.netbox)(t.Context(), bind.Args{Keywords: settings}, nil)
		got := value.Repr(data)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", id, got, want)
		}
	}
}
