package openstack_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/brine-project/brine/internal/cli/cloud/cloudtest"
)

type object = map[string]any

const hiddenImage = "0f6f5a52-6b0c-4c0e-9d55-3f1f3c1b7a10"

// A stack follows the APIs of Keystone, Nova, Glance and Neutron. Its pages hold one item, and a server changes only when it is polled.
type stack struct {
	sync.Mutex
	mux       http.ServeMux
	servers   []object
	addresses []object
	goals     map[any]string  // the status that each server is on its way to
	throttled map[string]bool // the kinds of request that have been refused once
	made      int

	noHosts, noAddresses bool
}

func newStack() *stack {
	s := &stack{goals: map[any]string{}, throttled: map[string]bool{}}
	fixed := func(key string, items ...object) func(*http.Request) (int, any) {
		return func(r *http.Request) (int, any) { return 200, page(r, key, items) }
	}
	for pattern, serve := range map[string]func(*http.Request) (int, any){
		"POST /identity/v3/auth/tokens": login,
		"GET /{service}/{$}": func(*http.Request) (int, any) {
			return 200, object{"versions": []object{{"id": "v2.0", "status": "CURRENT"}}}
		},
		"GET /compute/v2.1/servers/detail":       s.list,
		"POST /compute/v2.1/servers":             s.create,
		"GET /compute/v2.1/servers/{id}":         s.poll,
		"DELETE /compute/v2.1/servers/{id}":      func(r *http.Request) (int, any) { s.aim(r, "DELETED"); return 204, nil },
		"POST /compute/v2.1/servers/{id}/action": s.act,
		"GET /compute/v2.1/flavors/detail":       fixed("flavors", object{"id": "1", "name": "m1.tiny"}, object{"id": "2", "name": "m1.small"}),
		"GET /compute/v2.1/os-availability-zone": fixed("availabilityZoneInfo", object{"zoneName": "nova"}),
		"GET /image/v2/images":                   fixed("images", object{"id": "a", "name": "Twin"}, object{"id": "b", "name": "Twin"}, object{"id": "c", "name": "Debian 12"}),
		"GET /image/v2/images/" + hiddenImage:    func(*http.Request) (int, any) { return 200, object{"id": hiddenImage, "os_hidden": true} },
		"GET /network/v2.0/networks":             fixed("networks", object{"id": "n1", "name": "inner"}, object{"id": "n2", "name": "public"}),
		"GET /network/v2.0/ports": func(r *http.Request) (int, any) {
			return 200, page(r, "ports", []object{{"id": r.FormValue("device_id")}})
		},
		"GET /network/v2.0/floatingips":  func(r *http.Request) (int, any) { return 200, page(r, "floatingips", s.addresses) },
		"POST /network/v2.0/floatingips": s.float,
		"DELETE /network/v2.0/floatingips/{id}": func(r *http.Request) (int, any) {
			s.addresses = slices.DeleteFunc(s.addresses, hasID(r.PathValue("id")))
			return 204, nil
		},
	} {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, serve) })
	}
	return s
}

func (s *stack) answer(w http.ResponseWriter, r *http.Request, serve func(*http.Request) (int, any)) {
	s.Lock()
	defer s.Unlock()
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Subject-Token", "dummy")
	if r.Header.Get("X-Auth-Token") != "" && !s.throttled[r.Pattern] {
		s.throttled[r.Pattern] = true
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	status, body := serve(r)
	if w.WriteHeader(status); body != nil {
		_ = json.NewEncoder(w).Encode(body)
	}
}

func read(r *http.Request) (body map[string]object) {
	_ = json.NewDecoder(r.Body).Decode(&body)
	return body
}

func hasID(id any) func(object) bool { return func(o object) bool { return o["id"] == id } }

func page(r *http.Request, key string, items []object) object {
	query := r.URL.Query()
	from, _ := strconv.Atoi(query.Get("marker"))
	body := object{key: append([]object{}, items[from:min(from+1, len(items))]...)}
	if query.Set("marker", strconv.Itoa(from+1)); from+1 < len(items) {
		body[key+"_links"] = []object{{"rel": "next", "href": "http://" + r.Host + r.URL.Path + "?" + query.Encode()}}
		body["next"] = "/v2/images?" + query.Encode() // Glance's way
	}
	return body
}

func login(r *http.Request) (int, any) {
	if !regexp.MustCompile(`(password:|token:map\[id:)` + cloudtest.Secret).MatchString(fmt.Sprint(read(r))) {
		return 401, object{"error": object{"message": "The request you have made requires authentication."}}
	}
	var catalog []object
	for kind, path := range map[string]string{"compute": "/compute/v2.1", "image": "/image", "network": "/network"} {
		catalog = append(catalog, object{"type": kind, "endpoints": []object{{"interface": "public", "region": "One", "url": "http://" + r.Host + path}}})
	}
	return 201, object{"token": object{"catalog": catalog}}
}

func (s *stack) list(r *http.Request) (int, any) {
	name := regexp.MustCompile(r.FormValue("name"))
	return 200, page(r, "servers", slices.DeleteFunc(slices.Clone(s.servers), func(o object) bool { return !name.MatchString(o["name"].(string)) }))
}

func (s *stack) create(r *http.Request) (int, any) {
	server := read(r)["server"]
	s.made++
	server["id"], server["status"], server["addresses"] = fmt.Sprint("s", s.made), "BUILD", object{"inner": []object{{"addr": "10.0.0.2", "OS-EXT-IPS:type": "fixed"}}}
	if s.servers, s.goals[server["id"]] = append(s.servers, server), "ACTIVE"; s.noHosts {
		s.goals[server["id"]], server["fault"] = "ERROR", object{"message": "No valid host was found."}
	}
	return 202, object{"server": object{"id": server["id"]}}
}

func (s *stack) aim(r *http.Request, status string) {
	s.goals[r.PathValue("id")] = status
	s.servers[slices.IndexFunc(s.servers, hasID(r.PathValue("id")))]["OS-EXT-STS:task_state"] = "busy"
}

func (s *stack) act(r *http.Request) (int, any) {
	for action := range read(r) {
		s.aim(r, map[string]string{"os-start": "ACTIVE", "reboot": "ACTIVE", "os-stop": "SHUTOFF"}[action])
	}
	return 202, nil
}

// poll shows a server as it was, and then lets it reach its goal.
func (s *stack) poll(r *http.Request) (int, any) {
	id := r.PathValue("id")
	i := slices.IndexFunc(s.servers, hasID(id))
	if i < 0 {
		return 404, object{"itemNotFound": object{"code": 404}}
	}
	before, _ := json.Marshal(object{"server": s.servers[i]})
	if s.servers[i]["status"], s.servers[i]["OS-EXT-STS:task_state"] = s.goals[id], nil; s.goals[id] == "DELETED" {
		s.servers = slices.Delete(s.servers, i, i+1)
		for _, address := range s.addresses {
			if address["port_id"] == id {
				address["port_id"] = nil
			}
		}
	}
	return 200, json.RawMessage(before)
}

func (s *stack) float(r *http.Request) (int, any) {
	if s.noAddresses {
		return 409, object{"NeutronError": object{"type": "OverQuota"}}
	}
	address := read(r)["floatingip"]
	address["id"], address["floating_ip_address"] = "f1", "203.0.113.1"
	s.addresses = append(s.addresses, address)
	s.servers[slices.IndexFunc(s.servers, hasID(address["port_id"]))]["addresses"].(object)["outer"] = []object{{"addr": "203.0.113.1", "OS-EXT-IPS:type": "floating"}}
	return 201, object{"floatingip": address}
}
