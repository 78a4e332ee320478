package gce_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// An engine follows Compute Engine's REST API. Its pages hold one item, and its operations end only when they are polled.
type engine struct {
	sync.Mutex
	mux        http.ServeMux
	instances  map[string]*computepb.Instance
	addresses  map[string]*computepb.Address
	operations []func() (code string)
	throttled  map[string]bool // the kinds of request that have been refused once
	exhausted  bool
}

const (
	project = "/compute/v1/projects/lab"
	zone    = project + "/zones/europe-west1-b"
	region  = project + "/regions/europe-west1"
)

func newEngine() *engine {
	e := &engine{instances: map[string]*computepb.Instance{}, addresses: map[string]*computepb.Address{}, throttled: map[string]bool{}}
	for pattern, serve := range map[string]func(*http.Request) proto.Message{
		"GET " + project + "/aggregated/instances": e.list,
		"POST " + zone + "/instances":              e.insert,
		"GET " + zone + "/instances/{name}":        func(r *http.Request) proto.Message { return e.instances[r.PathValue("name")] },
		"DELETE " + zone + "/instances/{name}": func(r *http.Request) proto.Message {
			return e.begin(func() string { delete(e.instances, r.PathValue("name")); return "" })
		},
		"POST " + zone + "/instances/{name}/{action}": e.power,
		"GET " + zone + "/operations/{n}":             e.poll,
		"GET " + region + "/operations/{n}":           e.poll,
		"POST " + region + "/addresses":               e.reserve,
		"GET " + region + "/addresses/{name}":         func(r *http.Request) proto.Message { return e.addresses[r.PathValue("name")] },
		"GET " + region + "/addresses": func(*http.Request) proto.Message {
			return &computepb.AddressList{Items: slices.Collect(maps.Values(e.addresses))}
		},
		"GET /compute/v1/projects/debian-cloud/global/images/family/debian-12": func(*http.Request) proto.Message {
			return &computepb.Image{SelfLink: new("projects/debian-cloud/global/images/debian-12-v1")}
		},
		"GET /compute/v1/projects/{project}/global/images": func(r *http.Request) proto.Message {
			return &computepb.ImageList{Items: []*computepb.Image{{Name: new("of-" + r.PathValue("project"))}}}
		},
		"GET " + project + "/aggregated/machineTypes": func(*http.Request) proto.Message {
			return &computepb.MachineTypeAggregatedList{Items: map[string]*computepb.MachineTypesScopedList{"zones/a": {MachineTypes: []*computepb.MachineType{{Name: new("e2-small")}}}}}
		},
		"GET " + project + "/zones": func(*http.Request) proto.Message {
			return &computepb.ZoneList{Items: []*computepb.Zone{{Name: new("europe-west1-b")}}}
		},
	} {
		e.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { e.answer(w, r, serve) })
	}
	e.mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token": "dummy", "token_type": "Bearer", "expires_in": 3600}`)
	})
	e.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "notFound") })
	return e
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error": {"code": %d, "message": %q, "errors": [{"reason": %[2]q}]}}`, status, reason)
}

func (e *engine) answer(w http.ResponseWriter, r *http.Request, serve func(*http.Request) proto.Message) {
	e.Lock()
	defer e.Unlock()
	if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
		refuse(w, http.StatusUnauthorized, "required")
	} else if r.Method != http.MethodGet && r.URL.Query().Get("requestId") == "" {
		refuse(w, http.StatusBadRequest, "this test wants a requestId")
	} else if !e.throttled[r.Pattern] {
		e.throttled[r.Pattern] = true
		refuse(w, http.StatusForbidden, "rateLimitExceeded")
	} else if message := serve(r); !message.ProtoReflect().IsValid() {
		refuse(w, http.StatusNotFound, "notFound")
	} else {
		fmt.Fprint(w, protojson.Format(message))
	}
}

func read[M proto.Message](r *http.Request, into M) M {
	body, _ := io.ReadAll(r.Body)
	_ = protojson.Unmarshal(body, into)
	return into
}

func (e *engine) list(r *http.Request) proto.Message {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(e.instances)), func(name string) bool {
		filter := r.URL.Query().Get("filter")
		return name <= r.URL.Query().Get("pageToken") || filter != "" && filter != `name = "`+name+`"`
	})
	page := &computepb.InstanceAggregatedList{Items: map[string]*computepb.InstancesScopedList{"zones/empty": {}}}
	if len(names) > 0 {
		page.Items["zones/europe-west1-b"] = &computepb.InstancesScopedList{Instances: []*computepb.Instance{e.instances[names[0]]}}
	}
	if len(names) > 1 {
		page.NextPageToken = &names[0]
	}
	return page
}

func (e *engine) begin(work func() (code string)) proto.Message {
	e.operations = append(e.operations, sync.OnceValue(work))
	return &computepb.Operation{Name: new(strconv.Itoa(len(e.operations) - 1)), Status: computepb.Operation_RUNNING.Enum()}
}

func (e *engine) poll(r *http.Request) proto.Message {
	n, _ := strconv.Atoi(r.PathValue("n"))
	done := &computepb.Operation{Name: new(r.PathValue("n")), Status: computepb.Operation_DONE.Enum()}
	if code := e.operations[n](); code != "" {
		done.HttpErrorStatusCode, done.Error = new(int32(503)), &computepb.Error{Errors: []*computepb.Errors{{Code: &code, Message: new("No.")}}}
	}
	return done
}

func (e *engine) insert(r *http.Request) proto.Message {
	i := read(r, &computepb.Instance{})
	i.Id, i.Zone, i.Status, i.SelfLink = new(uint64(1000+len(e.operations))), new(zone), new("RUNNING"), new(zone+"/instances/"+i.GetName())
	i.Disks[0].Source, i.NetworkInterfaces[0].NetworkIP = new(zone+"/disks/"+i.GetName()), new("10.0.0.2")
	return e.begin(func() string {
		if e.exhausted {
			return "ZONE_RESOURCE_POOL_EXHAUSTED"
		}
		e.instances[i.GetName()] = i
		for _, address := range e.addresses {
			address.Users = []string{i.GetSelfLink()}
		}
		return ""
	})
}

func (e *engine) reserve(r *http.Request) proto.Message {
	address := read(r, &computepb.Address{})
	address.Address = new(fmt.Sprint("203.0.113.", len(e.operations)+1))
	return e.begin(func() string { e.addresses[address.GetName()] = address; return "" })
}

func (e *engine) power(r *http.Request) proto.Message {
	return e.begin(func() string {
		e.instances[r.PathValue("name")].Status = new(map[string]string{"start": "RUNNING", "reset": "RUNNING", "stop": "TERMINATED"}[r.PathValue("action")])
		return ""
	})
}
